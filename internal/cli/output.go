package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/text"
)

// wantsJSON reports whether --json was given.
func wantsJSON(cmd *cobra.Command) bool {
	on, _ := cmd.Flags().GetBool("json")
	return on
}

// show prints value under --json, and otherwise the words, as plain text.
func show[T any](cmd *cobra.Command, value T, words string) error {
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), value)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text.Plain(words))
	return err
}

// say prints the outcome of a command that has nothing to show but words.
func say(cmd *cobra.Command, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	return show(cmd, struct {
		Message string `json:"message"`
	}{message}, message)
}

// printJSON writes value as one line.
func printJSON[T any](w io.Writer, value T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}

// interactive reports whether a person can be asked.
func interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

// forPeople is the PreRunE of a command that no agent may use.
func forPeople(cmd *cobra.Command, _ []string) error {
	if inbox.InStep() {
		return exit.Refused.Errorf("`%s` is for people, not for the agent in a step.\nIf you cannot go on, say why: belay block \"WHY\"", cmd.CommandPath())
	}
	return nil
}
