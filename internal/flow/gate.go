package flow

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent/hook"
	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/question"
)

// Hook answers one call of an agent's hook. It passes by returning nil, and
// refuses with an [exit.Refused] error that gives the reason and the way
// forward. It runs no process.
func Hook(agent string, stdin io.Reader, stdout, stderr io.Writer) error {
	call, unreadable := hook.Read(stdin, agent)
	message, err := answer(call, unreadable)
	if err == nil && message != "" {
		err = call.Tell(stdout, stderr, "belay: "+message)
	}
	// Any other exit status would let the tool run.
	return exit.Refused.Wrap(err)
}

func answer(call hook.Call, unreadable error) (message string, err error) {
	here, _ := os.Getwd()
	if !filepath.IsAbs(call.Dir) {
		call.Dir = filepath.Join(here, call.Dir)
	}
	r, ok := governing(call.Dir, here, hook.ProjectDir(), os.Getenv(inbox.EnvRoot))
	if !ok {
		if startsFlow(call) {
			if r, err := git.Locate(call.Dir); err == nil {
				noteHookCall(r)
			}
		}
		return "", nil
	}
	active := Active(r)
	if unreadable != nil {
		if !active {
			return "", nil
		}
		return "", fmt.Errorf("refused: a flow is active, and the hook's input cannot be read: %w\nTry the call again. %s", unreadable, wayOut)
	}
	if active {
		noteHookCall(r)
	}
	switch call.Event {
	case hook.BeforeTool:
		return beforeTool(r, active, call)
	case hook.Prompt:
		return prompted(r, active, call), nil
	case hook.SessionStart:
		if active && !inbox.InStep() {
			return outcome(Status(r)), nil
		}
	case hook.Ignored:
	}
	return "", nil
}

// governing finds the nearest work tree, at or above any of the folders, that
// has a flow or an open step. Looking above keeps the gate on in a submodule.
func governing(dirs ...string) (git.Repo, bool) {
	for _, dir := range slices.Compact(dirs) {
		for dir != "" {
			existing, _ := splitExisting(dir)
			r, err := git.Locate(existing)
			if err != nil {
				break
			}
			if Active(r) || openStep(r) != nil {
				return r, true
			}
			if dir = filepath.Dir(r.Root); dir == r.Root {
				break
			}
		}
	}
	return git.Repo{}, false
}

func startsFlow(call hook.Call) bool {
	return call.Tool.Own == "flow_start" || strings.Contains(call.Tool.Command, "flow start")
}

// says reports whether the whole prompt is the phrase. Letter case and spacing
// are let go, as is a full stop that a keyboard adds.
func says(prompt, phrase string) bool {
	return len(prompt) < 100 && strings.EqualFold(strings.Join(strings.Fields(strings.Trim(prompt, "`. \t\r\n")), " "), phrase)
}

// prompted acts on the two prompts by which a person confirms and aborts. It
// never holds a prompt back.
func prompted(r git.Repo, active bool, call hook.Call) string {
	if call.Subagent || inbox.InStep() {
		return ""
	}
	switch {
	case active && says(call.Prompt, confirmPrompt):
		return outcome(Confirm(r))
	case says(call.Prompt, abortPrompt):
		var news []string
		if ended, err := Abort(r); err != nil {
			news = append(news, "The flow could not be ended: "+err.Error())
		} else if ended {
			news = append(news, "The user has ended the flow. The work so far is kept.")
		}
		if openStep(r) != nil {
			news = append(news, "A step is open. "+wayOutOfStep)
		}
		return strings.Join(news, " ")
	}
	return ""
}

func outcome(report Report, err error) string {
	if err != nil {
		return err.Error()
	}
	return report.Text
}

func beforeTool(r git.Repo, active bool, call hook.Call) (warning string, err error) {
	u := newUse(r, call)
	if err := u.forbidden(active); err != nil {
		return "", err
	}
	if err := u.forbiddenInStep(); err != nil {
		return "", err
	}
	if !active || u.Kind == hook.Load || u.drivesFlow() {
		return "", nil
	}
	// A person started the interview, which can change nothing but its plan.
	if step := openStep(r); step != nil && step.Step == question.InterviewStep && inbox.InStep() {
		return "", nil
	}
	s, err := current(r)
	if s == nil {
		return "", err
	}
	return s.judge(u)
}

func (s *state) awaitsConfirmation() bool {
	return s.stage().Ends == byExecution && !s.Workflow.Confirmed
}

// gated reports whether the stage refuses what it does not list.
func (s *state) gated() bool {
	if s.stage().Ends == byExecution {
		return s.stage().Strict && !s.Workflow.Confirmed
	}
	return s.stage().Strict
}

// judge holds a use of a tool to the stage.
func (s *state) judge(u *use) (warning string, err error) {
	at := s.stage()
	switch {
	case at.Ends == byExecution && s.Workflow.Confirmed, s.allows(u):
		return "", nil
	case s.gated():
		until := ""
		if s.awaitsConfirmation() {
			until = " until the workflow is confirmed"
		}
		hint := ""
		if u.Kind == hook.Shell {
			hint = " A `belay flow` command passes if it is alone on its line."
		}
		return "", fmt.Errorf("%s is refused in stage %s, which%s allows only %s.%s\n%s\n%s", u.Name, at, until, at.allowed(), hint, s.wayOn(), wayOut)
	case u.changesThings():
		return fmt.Sprintf("warning: %s may change things, which is not the work of stage %s. %s", u.Name, at, s.wayOn()), nil
	}
	return "", nil
}

func (s *state) allows(u *use) bool {
	allow := s.stage().Allow
	switch {
	case slices.Contains(allow, u.Kind):
		return true
	case u.Kind == hook.Shell:
		return u.readsByShell && u.script.ReadOnly() && slices.Contains(allow, hook.ReadFile)
	case u.Kind == hook.Edit && len(u.written) > 0 && slices.Contains(allow, writePlan):
		return !slices.ContainsFunc(u.written, func(path string) bool { return !mayBePlan(u.repo, path, s.Started) })
	}
	return false
}
