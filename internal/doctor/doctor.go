// Package doctor finds what belay lacks on this machine and in this project,
// and says how to mend each thing. It changes nothing, and runs no check.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/git"
)

// A Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem" // it would stop a run
)

// A Finding is one thing that was looked at.
type Finding struct {
	Subject string `json:"subject"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	// Remedy is set unless the level is [OK].
	Remedy string `json:"remedy,omitempty"`
}

// An examination gathers findings.
type examination struct {
	dir string
	// repo is the zero value outside a repository.
	repo     git.Repo
	settings config.Settings
	findings []Finding
}

// Examine looks at the project that holds dir, which is absolute.
func Examine(ctx context.Context, dir string) []Finding {
	e := examination{dir: dir}
	e.git(ctx)
	e.readSettings()
	for _, name := range e.agents(ctx) {
		e.installation(name)
	}
	if e.repo.Root != "" {
		e.work()
		e.flow()
	}
	return e.findings
}

func (e *examination) ok(subject, message string) { e.add(subject, OK, message, "") }

func (e *examination) add(subject string, level Level, message, remedy string) {
	e.findings = append(e.findings, Finding{Subject: subject, Level: level, Message: message, Remedy: remedy})
}

func (e *examination) git(ctx context.Context) {
	const subject = "git"
	install := "Install git " + git.Oldest + " or newer."
	version, err := git.Version(ctx)
	switch {
	case err != nil:
		e.add(subject, Problem, "git is not on PATH, or cannot be run", install)
	case slices.Compare(release(version), release(git.Oldest)) < 0:
		e.add(subject, Problem, "git "+version+" is too old", install)
	default:
		e.ok(subject, "git "+version)
	}
	usable := err == nil

	if e.repo, err = git.Locate(e.dir); err != nil {
		e.add(subject, Problem, err.Error(), "Go to your project, or make one here: git init")
		return
	}
	if !usable {
		return
	}
	switch known, err := e.repo.HasIdentity(ctx); {
	case err != nil:
		e.add(subject, Problem, err.Error(), "See what git says to: git status")
	case !known:
		e.add(subject, Problem, "git has no name and address to put on a commit",
			`git config --global user.name "NAME" && git config --global user.email ADDRESS`)
	default:
		e.ok(subject, "git has a name and address to put on a commit")
	}
}

// release returns the first two numbers of a version such as "2.47.1.windows.1".
func release(version string) []int {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)
	return []int{major, minor}
}

func (e *examination) readSettings() {
	var err error
	if e.settings, err = config.Load(e.repo.Root); err != nil {
		e.settings = config.Default()
		e.add("settings", Problem, strings.TrimSpace(err.Error()), "Mend that file. Until then, the findings below go by the defaults.")
		return
	}
	e.ok("settings", "no faults")
}
