package planfile

import (
	"errors"
	"fmt"
	"strings"

	"belay/internal/plan/markdown"
)

var (
	dashboard = markdown.Pattern(`(?i)^format:\s*["']?dashboard["']?\s*$`)
	hashMark  = markdown.Pattern(`^(?:[-*+] )?` + "`?" + `\[#\]`)
)

// declined returns an error for a relative of the status table that would be
// misread.
func declined(doc *markdown.Doc) error {
	for _, l := range doc.Lines[:doc.Body()] {
		if dashboard().MatchString(markdown.Start(l.Raw)) {
			return errors.New("it is a dashboard, whose tasks are kept in a file for each phase; give belay those files, one at a time")
		}
	}
	for i, l := range doc.Lines {
		if l.Kind == markdown.Prose && strings.Contains(l.Raw, "[#]") && hashMark().MatchString(markdown.Start(l.Text())) {
			return fmt.Errorf("line %d has the mark [#], of plans in which [#] means done and [X] only started; "+
				"belay reads [X] as done, so write finished tasks as - [x] and all others as - [ ]", i+1)
		}
	}
	return nil
}

const example = `A small plan looks like this:

    # Greeting

    ## Phase 1: Say hello

    Verify: ` + "`go test ./...`" + `

    - [ ] Add Hello, with a test

Write one like it, or have it written: belay plan SLUG`

var errNoPhases = errors.New("no phases were found")

// noPhases returns the error for a file that is not a plan.
func noPhases(doc *markdown.Doc) error {
	if len(doc.Findings) > 0 {
		f := doc.Findings[0]
		return fmt.Errorf("%w, and on line %d %s.\n%s", errNoPhases, f.Line, f.Message, example)
	}
	return fmt.Errorf("%w.\n%s", errNoPhases, example)
}
