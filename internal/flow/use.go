package flow

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent/hook"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/journal"
	"belay/internal/question"
	"belay/internal/shell"
)

const wayOutOfStep = "To end the step and keep its work, the user runs `belay abort` in a terminal."

// A use is a use of a tool, with what can be told of its effects. Its methods
// are the rules that hold in every stage.
type use struct {
	hook.Tool
	repo         git.Repo
	prompt       string
	readsByShell bool

	// script is empty if the tool runs no command, or garbled says why not.
	script  *shell.Script
	garbled error
	// written are the real paths that it writes or removes.
	written []string
}

func newUse(r git.Repo, call hook.Call) *use {
	u := &use{Tool: call.Tool, repo: r, prompt: call.Prompt, readsByShell: call.ReadsByShell, script: &shell.Script{}}
	at := shell.Command{Dir: call.Dir}
	at.Dir = at.Path(u.Dir)
	if u.Command != "" {
		if script, err := shell.Parse(u.Command, at.Dir); err == nil {
			u.script = script
		} else if u.Kind == hook.Shell {
			u.garbled = err
		}
	}
	for _, path := range slices.Concat(u.Paths, u.script.Written()) {
		u.written = append(u.written, realPath(at.Path(path)))
	}
	return u
}

func (u *use) changesThings() bool {
	return u.Kind == hook.Edit || u.Kind == hook.Other || !u.script.ReadOnly()
}

// belayCommand returns the words after "belay" that name its command, such as
// "done" or "flow status", or "" for any other program.
func belayCommand(c shell.Command) string {
	words := c.Operands()
	switch {
	case c.Name() != "belay" || len(words) == 0:
		return ""
	case words[0] == "flow" && len(words) > 1:
		return "flow " + words[1]
	}
	return words[0]
}

// drivesFlow reports whether it does nothing but what an agent may do to a flow.
func (u *use) drivesFlow() bool {
	command := strings.Replace(u.Own, "_", " ", 1)
	if u.Kind == hook.Shell && u.script.Lone {
		command = belayCommand(u.script.Commands[0])
	}
	switch command {
	case "flow", "flow start", "flow status", "flow advance", "flow ask", "flow answer", "flow promote", "flow stages":
		return true
	}
	return false
}

// forbidden refuses what no agent may do during a flow or a step.
func (u *use) forbidden(flowActive bool) error {
	reason := u.usurps()
	if reason == "" && u.garbled != nil && (flowActive || strings.Contains(u.Command, "git") || strings.Contains(u.Command, "belay")) {
		reason = fmt.Sprintf("the command cannot be read (%v). Mend it, or write it more plainly.", u.garbled)
	}
	switch {
	case reason == "":
		return nil
	case flowActive:
		return fmt.Errorf("refused: %s\nTo see what comes next: belay flow status\n%s", reason, wayOut)
	}
	return refuseInStep(u.repo, reason)
}

// usurps says how the use takes the place of a person or of belay, if it does.
func (u *use) usurps() string {
	const ownState = "it would change belay's own state, which only belay's commands may do."
	for _, c := range u.script.Commands {
		switch command := belayCommand(c); command {
		case "retry", "skip", "approve", "undo", "abort", "confirm", "flow confirm", "flow abort":
			return fmt.Sprintf("`belay %s` is for people. Tell the user why it is needed, and leave it to them.", command)
		case "hook":
			return "`belay hook` is for the agent program to call, not for the agent."
		}
		if u.reachesState(c) {
			return ownState
		}
	}
	if says(u.prompt, confirmPrompt) || says(u.prompt, abortPrompt) {
		return "that prompt counts only when the user sends it."
	}
	if u.writes(u.repo.StateDir()) || slices.ContainsFunc(u.written, func(path string) bool { return within(path, inbox.Path(u.repo.Root)) }) {
		return ownState
	}
	return ""
}

// reachesState reports whether a command that may write is pointed at belay's
// state, by an argument or in the text of a program.
func (u *use) reachesState(c shell.Command) bool {
	if c.ReadOnly() || c.Name() == "belay" {
		return false
	}
	return within(c.Dir, u.repo.StateDir()) || slices.ContainsFunc(c.Args, func(arg string) bool {
		return within(c.Path(arg), u.repo.StateDir()) || strings.Contains(strings.ReplaceAll(arg, u.repo.Root, ""), ".git/belay")
	})
}

// writes reports whether it writes the target, something in it, or a folder
// that holds it.
func (u *use) writes(target string) bool {
	target = realPath(target)
	return slices.ContainsFunc(u.written, func(path string) bool {
		for dir := target; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if matches(path, dir) {
				return true
			}
		}
		return within(path, target)
	})
}

// forbiddenInStep refuses what is belay's, or a person's, while a step is open.
func (u *use) forbiddenInStep() error {
	step := openStep(u.repo)
	if step == nil {
		return nil
	}
	for _, c := range u.script.Commands {
		switch g := c.Git(); {
		case g.Pushes():
			return refuseInStep(u.repo, "nothing is pushed during a step. That is the user's to do, afterwards.")
		case g.Verb == "commit" && !elsewhere(u.repo, g.Dir):
			return refuseInStep(u.repo, "belay makes the commit, once the checks pass. Leave your work in the tree.")
		case c.Deploys() && !step.Approved:
			return refuseInStep(u.repo, fmt.Sprintf("`%s` would deploy or publish, which needs `Approval: required` in the phase and the user's `belay approve`.", c.Name()))
		}
	}
	if step.Unattended && slices.ContainsFunc(step.PlanFiles, u.writes) {
		return refuseInStep(u.repo, "belay marks the plan, and nobody else edits it during an unattended step. To leave word for later phases: belay note \"TEXT\"")
	}
	return nil
}

// refuseInStep adds the ways forward to a reason. It refuses nothing if no step
// is open.
func refuseInStep(r git.Repo, reason string) error {
	step := openStep(r)
	switch {
	case step == nil:
		return nil
	case inbox.InStep() && step.Step == question.InterviewStep:
		return fmt.Errorf("refused: %s\nIn an interview, write only the plan, and ask with `belay ask`", reason)
	case inbox.InStep():
		return fmt.Errorf("refused: %s\nGo on with the step, or if it cannot be done without this: belay block \"WHY\"", reason)
	case step.Unattended:
		return fmt.Errorf("refused: %s\nbelay is running an unattended step here. See: belay status\n%s", reason, wayOutOfStep)
	}
	return fmt.Errorf("refused: %s\nA step is open: finish it with `belay done`, or give it up with `belay block \"WHY\"`.\n%s", reason, wayOutOfStep)
}

// openStep returns the step that is open, if any. One whose notice cannot be
// read is open, with nothing allowed. One that a killed run left is not.
func openStep(r git.Repo) *inbox.Notice {
	notice, err := inbox.Posted(r)
	if err != nil {
		return &inbox.Notice{}
	}
	if notice != nil && notice.Unattended && !inbox.InStep() {
		if _, running := journal.HeldBy(r.StateDir()); !running {
			return nil
		}
	}
	return notice
}

// elsewhere reports whether dir can be seen to lie in another repository, or
// in none. A submodule or a linked work tree is not another.
func elsewhere(r git.Repo, dir string) bool {
	if !shell.Known(dir) {
		return false
	}
	existing, _ := splitExisting(dir)
	other, err := git.Locate(existing)
	return err != nil || !within(other.GitDir, r.GitDir) && !within(r.GitDir, other.GitDir)
}
