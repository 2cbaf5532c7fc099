package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/execution"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/plan/planfile"
	"belay/internal/web"
)

func serveCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:     "serve [PLAN]",
		GroupID: groupWatch,
		Short:   "Follow a plan in your browser",
		Long: `Serve prints the address of a live page: the plan, its dependencies, a timeline,
the cost, and each phase's checks, verdict and diff. It follows any run or
conversation in this work tree, and can be started before, during or after one.

The page is read only and is served to this machine alone. Its address holds a
token, so keep it to yourself. The address stays the same from one start to the
next, and a page that is open reconnects by itself.`,
		Example: `  belay serve
  belay serve plan.md --port 7070`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completePlans,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := openSource(args)
			if err != nil {
				return err
			}
			if source.Repo == nil {
				return exit.Refused.Errorf("%w, so there is no run to follow.\nFor a page of the plan as it stands: belay report -o report.html", git.ErrNoRepository)
			}
			server, err := web.Listen(source, int(port))
			if err != nil {
				return err
			}
			words := fmt.Sprintf("Following %s at\n  %s\nCtrl+C ends the page, and leaves any run alone.", source.File.Name, server.URL())
			if err := show(cmd, struct {
				Plan string `json:"plan"`
				URL  string `json:"url"`
			}{source.File.Name, server.URL()}, words); err != nil {
				return err
			}
			return server.Serve(cmd.Context())
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on `PORT` (default: the one used last, or any that is free)")
	return cmd
}

// openSource opens a plan and its history for a page or a report.
func openSource(args []string) (*web.Source, error) {
	p, err := execution.Find(".")
	if err != nil {
		return nil, err
	}
	file, _, err := p.Plan(planArg(args))
	if err != nil {
		return nil, err
	}
	path := p.PathOf(file.Name)
	return &web.Source{Root: p.Root, Repo: p.Repo, File: file, Reopen: func() (*planfile.File, error) {
		file, _, err := p.Plan(path)
		return file, err
	}}, nil
}
