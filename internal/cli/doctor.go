package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/doctor"
	"belay/internal/exit"
	"belay/internal/text"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		GroupID: groupSetup,
		Short:   "Say what is missing here, and how to mend it",
		Long: `Doctor looks at git, your settings, each agent, what "belay init" installs, the
checks that would run, and any unfinished run. Each finding comes with its remedy.

It changes nothing and runs no check. It exits 1 if something would stop a run.`,
		Example: `  belay doctor
  belay doctor --json`,
		Args: cobra.NoArgs,
		RunE: runDoctor,
	}
}

func runDoctor(cmd *cobra.Command, _ []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	findings := doctor.Examine(cmd.Context(), dir)
	if err := cmd.Context().Err(); err != nil {
		return err
	}

	var b strings.Builder
	counts := map[doctor.Level]int{}
	under := "\n" + strings.Repeat(" ", len("warning  settings  "))
	for _, f := range findings {
		counts[f.Level]++
		body := f.Message
		if f.Remedy != "" {
			body += "\n-> " + f.Remedy
		}
		fmt.Fprintf(&b, "%-7s  %-8s  %s\n", f.Level, f.Subject, strings.ReplaceAll(body, "\n", under))
	}
	fmt.Fprintf(&b, "\n%s, %s.", text.Count(counts[doctor.Problem], "problem"), text.Count(counts[doctor.Warning], "warning"))

	report := struct {
		Findings []doctor.Finding `json:"findings"`
	}{findings}
	if err := show(cmd, report, b.String()); err != nil || counts[doctor.Problem] == 0 {
		return err
	}
	return exit.Failed.Silent()
}
