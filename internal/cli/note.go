package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/inbox"
	"belay/internal/text"
)

func noteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "note TEXT",
		GroupID: groupAgent,
		Short:   "Leave a short discovery for later phases",
		Long:    `Note passes one line on to the briefs of later steps, which hold the latest notes.`,
		Example: `  belay note "the tests need TZ=UTC"`,
		Args:    someWords,
		RunE: func(cmd *cobra.Command, args []string) error {
			note := text.Line(strings.Join(args, " "))
			reply := "Noted."
			if len(note) > execution.LongestNote {
				note = text.Head(note, execution.LongestNote)
				reply = fmt.Sprintf("Noted, up to its first %d bytes. Put longer things in the project's docs.", execution.LongestNote)
			}
			if inbox.InStep() {
				return leave(cmd, inbox.Word{Note: note}, reply)
			}
			return execute(cmd, "", func(x *execution.Execution) error {
				if err := x.Note(note); err != nil {
					return err
				}
				return say(cmd, "%s", reply)
			})
		},
	}
}
