package flow

import (
	"fmt"
	"strings"

	"belay/internal/git"
	"belay/internal/text"
)

const (
	// The whole prompts by which a person confirms and aborts.
	confirmPrompt = "belay confirm"
	abortPrompt   = "belay abort"

	wayOut = "To end the flow, the user sends `" + abortPrompt + "` as a whole prompt, or runs it in a terminal."

	askUsage = `belay flow ask "TITLE" --context "WHY IT MATTERS" --option "LABEL" --pros "..." --cons "..." (two to four times) --default A` +
		"\nor, for a yes-or-no or factual question: belay flow ask --plain \"QUESTION\""

	gateOff = "The gate is off: no agent has called belay's hook yet, and until one does nothing is refused.\n" +
		"If this is still so after the agent's next tool call, run `belay init` and trust the hook as it says."
)

// A Report says where a flow stands.
type Report struct {
	// Stage is nil if no flow is active.
	Stage             *int `json:"stage"`
	Strict            bool `json:"strict"`
	WorkflowVersion   int  `json:"workflow_version"`
	WorkflowConfirmed bool `json:"workflow_confirmed"`

	Name       string   `json:"name,omitempty"`
	Workflow   string   `json:"workflow,omitempty"`
	HookCalled bool     `json:"hook_called"`
	Records    []Record `json:"records,omitempty"`
	Questions  []Asked  `json:"questions,omitempty"`

	// Text is all that a person or an agent needs to be shown.
	Text string `json:"message"`
}

// report describes the state, after the news of what has just happened.
func (s *state) report(r git.Repo, news string) Report {
	at := s.stage()
	report := Report{
		Stage:             &at.Number,
		Strict:            at.Strict,
		WorkflowVersion:   s.Workflow.Version,
		WorkflowConfirmed: s.Workflow.Confirmed,
		Name:              at.Name,
		Workflow:          s.Workflow.Name,
		HookCalled:        s.hookCalled(r),
		Records:           s.Records,
		Questions:         s.Questions,
	}
	heading := fmt.Sprintf("Stage %s", at)
	if s.gated() {
		heading += " is strict: it allows only " + at.allowed()
	}
	lines := []string{news, heading + "."}
	if !s.awaitsConfirmation() && at.Guide != "" {
		lines = append(lines, at.Guide)
	}
	lines = append(lines, s.wayOn())
	if !report.HookCalled {
		lines = append(lines, "", gateOff)
	}
	report.Text = strings.TrimSpace(text.Plain(strings.Join(lines, "\n")))
	return report
}

// history lists what has been recorded, for an agent that has lost its context.
func (s *state) history() string {
	var b strings.Builder
	for _, record := range s.Records {
		fmt.Fprintf(&b, "%s: %s\n", record.Key, strings.ReplaceAll(record.Value, "\n", "\n  "))
	}
	for _, q := range s.Questions {
		if q.Answer == "" {
			fmt.Fprintf(&b, "\n%s", q.Markdown(q.ID))
		} else {
			fmt.Fprintf(&b, "%s: %s\n  %s\n", q.ID, q.Title, q.Answer)
		}
	}
	return b.String()
}

func (s *stage) allowed() string {
	kinds := make([]string, len(s.Allow))
	for i, kind := range s.Allow {
		kinds[i] = string(kind)
	}
	if len(kinds) == 0 {
		return "belay's own flow commands"
	}
	return "tools of these kinds: " + strings.Join(kinds, ", ")
}

// wayOn says what to do to leave the stage.
func (s *state) wayOn() string {
	advance := "belay flow advance"
	if keys := s.stage().Keys; len(keys) > 0 {
		advance += " " + strings.Join(keys, `="..." `) + `="..."`
	}
	w := &s.Workflow
	switch s.stage().Ends {
	case byAnswers:
		if open := s.unanswered(); len(open) > 0 {
			return fmt.Sprintf("Put %s to the user, and record the reply: belay flow answer %s \"REPLY\"", text.List(open), open[0])
		}
		if !s.asked() {
			return "To ask: " + askUsage
		}
		return "Ask another question, or when nothing is left open: " + advance
	case byWorkflow:
		return "Next: " + advance + " (the plan's path, or none)"
	case byExecution:
		if !w.Confirmed {
			return w.request()
		}
		if w.Path != "" {
			return fmt.Sprintf("Work through the plan with `belay next %s` and `belay done`. When it is done: %s", w.Name, advance)
		}
		return "When the work is done: " + advance
	case byRecord, byChecks:
	}
	return "Next: " + advance
}

// request asks for a person's confirmation.
func (w *workflow) request() string {
	subject := "Tell the user what you are about to do"
	switch {
	case w.Path != "" && w.Version > 0:
		subject = fmt.Sprintf("%s has changed since it was confirmed, and is now version %d. Tell the user what changed", w.Name, w.Version)
	case w.Path != "":
		subject = "Show the user " + w.Name
	}
	return subject + ", and end your turn.\nOnly they can confirm, by sending `" + confirmPrompt + "` as a whole prompt, or with `belay flow confirm` in a terminal."
}
