package execution

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
	"belay/internal/verify"
)

// A Project is a folder that belay was started in. Looking at one takes no
// lock, runs no command and needs no repository.
type Project struct {
	// Dir is the current directory, and Root the top of its work tree, or Dir
	// outside a repository.
	Dir, Root string
	// Repo is nil outside a repository.
	Repo *git.Repo

	// last is the plan that was loaded last, which a server need not parse again.
	last *planfile.File
}

// Find returns the project that holds dir.
func Find(dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	repo, err := git.Locate(dir)
	if errors.Is(err, git.ErrNoRepository) {
		return &Project{Dir: dir, Root: dir}, nil
	}
	return &Project{Dir: dir, Root: repo.Root, Repo: &repo}, err
}

// States returns what the journal says is under way.
func (p *Project) States() (*engine.States, error) {
	if p.Repo == nil {
		return &engine.States{}, nil
	}
	return journal.States(p.Repo.StateDir())
}

// Plan returns the plan that a PLAN argument means, and its state.
func (p *Project) Plan(arg string) (*planfile.File, *engine.State, error) {
	states, err := p.States()
	if err != nil {
		return nil, nil, err
	}
	return p.plan(arg, states)
}

func (p *Project) plan(arg string, states *engine.States) (*planfile.File, *engine.State, error) {
	underWay := p.underWay(states)
	// Marks can make a plan look finished while belay has yet to finish it.
	if s := states.Plans[underWay]; arg == "" && s != nil && (len(s.Open) > 0 || s.FinalDue) && exists(p.PathOf(underWay)) {
		arg = p.PathOf(underWay)
	}
	path, err := planfile.Find(planfile.Query{Arg: arg, Dir: p.Dir, Root: p.Root, UnderWay: underWay, Last: states.Last, Load: p.load})
	if err != nil {
		return nil, nil, err
	}
	file, err := p.load(p.Root, path)
	if err != nil {
		return nil, nil, err
	}
	state := states.Of(file.Name)
	// A run in a worktree of its own marks the copy there.
	if home := homeOf(state); home != "" && file.Format != plan.Blocks && !filepath.IsAbs(file.Name) {
		if copied := filepath.Join(home, file.Name); exists(copied) {
			file, err = p.load(home, copied)
		}
	}
	return file, state, err
}

// PathOf returns the file of the plan with the given name.
func (p *Project) PathOf(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Root, name)
}

func (p *Project) load(root, path string) (file *planfile.File, err error) {
	if p.last != nil && p.last.Path == path {
		file, err = p.last.Reload()
	} else {
		file, err = planfile.Load(root, path)
	}
	if err == nil {
		p.last = file
	}
	return file, err
}

// underWay names the plan that is being worked on in this branch, if any.
func (p *Project) underWay(states *engine.States) string {
	if p.Repo == nil {
		return ""
	}
	branch := p.Repo.Branch()
	if last := states.Plans[states.Last]; last != nil && (last.Run.Branch == branch || homeOf(last) != "") {
		return last.Name
	}
	var names []string
	for name, s := range states.Plans {
		if s.Run.Branch == branch && branch != "" {
			names = append(names, name)
		}
	}
	if len(names) == 1 {
		return names[0]
	}
	// With the journal gone, the branch still has the plan's name.
	if _, slug, ok := strings.Cut(branch, "/"); ok && len(states.Plans) == 0 && planfile.ValidSlug(slug) {
		path, _ := planfile.Find(planfile.Query{Arg: slug, Dir: p.Dir, Root: p.Root})
		return path
	}
	return ""
}

// homeOf returns the worktree in which the plan's run takes place, or "" if that
// is the user's own.
func homeOf(s *engine.State) string {
	if s.Run.Home != "" && exists(filepath.Join(s.Run.Home, ".git")) {
		return s.Run.Home
	}
	return ""
}

// Checks returns the plan-wide checks of a plan, which may be nil: those that
// it and the settings name or, failing any, those of the project.
func Checks(root string, file *planfile.File, settings config.Settings) []string {
	if named := namedChecks(file, settings); len(named) > 0 {
		return named
	}
	if file == nil {
		return verify.Find(root, root)
	}
	return verify.Find(root, filepath.Dir(filepath.Join(root, file.Name)))
}

func namedChecks(file *planfile.File, settings config.Settings) []string {
	var inPlan, named []string
	if file != nil {
		inPlan = file.Checks
	}
	for _, check := range slices.Concat(inPlan, settings.Checks) {
		if !slices.Contains(named, check) {
			named = append(named, check)
		}
	}
	return named
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
