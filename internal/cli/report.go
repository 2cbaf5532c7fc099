package cli

import (
	"bytes"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"belay/internal/exit"
	"belay/internal/plan/planfile"
	"belay/internal/web"
)

// A report is what `belay report` was asked for, and what came of it.
type report struct {
	Format string `json:"format"`
	File   string `json:"file,omitempty"`
	// Text is the report itself, unless that went to File.
	Text string `json:"report,omitempty"`
}

func reportCommand() *cobra.Command {
	var r report
	cmd := &cobra.Command{
		Use:     "report [PLAN]",
		GroupID: groupWatch,
		Short:   "Write why each commit can be trusted, as HTML or Markdown",
		Long: `Report writes the page of "belay serve" as one HTML file that needs nothing else,
or as Markdown for the description of a pull request.

Reports get shared, so values that look like secrets are masked and this
machine's paths are shortened. That goes by their shape: read a report before
you publish it.`,
		Example: `  belay report -o report.html
  belay report --format markdown | gh pr create --title "Add the parser" --body-file -`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		RunE:              r.run,
	}
	cmd.Flags().StringVar(&r.Format, "format", "html", "write `FORMAT`: html or markdown")
	cmd.Flags().StringVarP(&r.File, "output", "o", "", "write to `FILE` instead of standard output")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"html", "markdown"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (r *report) run(cmd *cobra.Command, args []string) error {
	write := (*web.Source).HTML
	switch r.Format {
	case "html":
	case "markdown":
		write = (*web.Source).Markdown
	default:
		return exit.Refused.Errorf("there is no format %q. Use --format html or --format markdown", r.Format)
	}
	source, err := openSource(args)
	if err != nil {
		return err
	}
	var b bytes.Buffer
	if err := write(source, cmd.Context(), &b); err != nil {
		return err
	}

	switch {
	case r.File != "" && r.File != "-":
		if isSource(r.File, source.File) {
			return exit.Refused.Errorf("%s is the plan itself. Nothing was changed. Give -o another file", r.File)
		}
		if err := os.WriteFile(r.File, b.Bytes(), 0o666); err != nil {
			return exit.Refused.Errorf("the report was not written: %w", err)
		}
		return show(cmd, r, "Wrote "+r.File+".")
	case wantsJSON(cmd):
		return printJSON(cmd.OutOrStdout(), report{Format: r.Format, Text: b.String()})
	default:
		_, err = b.WriteTo(cmd.OutOrStdout())
		return err
	}
}

// isSource reports whether path is one of the files that the plan is read from.
func isSource(path string, file *planfile.File) bool {
	target, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(file.Sources, func(s planfile.Source) bool {
		info, err := os.Stat(s.Path)
		return err == nil && os.SameFile(info, target)
	})
}
