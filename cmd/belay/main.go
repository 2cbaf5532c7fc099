// Belay gets a coding agent through a Markdown plan, one verified commit per
// phase. The agent does the work; belay picks the step, runs the checks, marks
// the plan and makes the commit.
package main

import (
	"os"

	"belay/internal/cli"
)

func main() { os.Exit(cli.Main()) }
