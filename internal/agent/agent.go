// Package agent takes a step to a coding agent, and says how it ended. With the
// packages below it, it is all of belay that knows a vendor.
//
// An ending is judged from the exit status and from the events in which a
// program reports its own errors, never from a model's prose or a tool's output.
package agent

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"belay/internal/exit"
	"belay/internal/proc"
	"belay/internal/text"
)

// An adapter is what belay knows of one agent program.
type adapter struct {
	name        string // of the program, too
	npm         string // the package that holds it
	reportsCost bool
	// prepare adds the program's arguments and variables to a launch.
	prepare func(*launch) error
	// newReader is nil if the program prints no events.
	newReader func() reader
}

// adapters returns the adapters in the order in which one is looked for.
func adapters() []adapter {
	return []adapter{
		{"claude", "@anthropic-ai/claude-code", true, prepareClaude, func() reader { return new(claudeReader) }},
		{"codex", "@openai/codex", false, prepareCodex, func() reader { return codexReader{} }},
		{"gemini", "@google/gemini-cli", false, prepareGemini, func() reader { return geminiReader{} }},
		{"opencode", "opencode-ai", true, prepareOpenCode, func() reader { return openCodeReader{} }},
	}
}

// Names returns the agents that have an adapter, in the order in which [Find]
// looks for them.
func Names() (names []string) {
	for _, a := range adapters() {
		names = append(names, a.name)
	}
	return names
}

// An Agent is a program that can take steps, several at once if need be.
type Agent struct {
	adapter adapter
	argv    []string
}

// Find returns the agent that runs the shell line command or, if that is empty,
// the named one. With no name it is the first of [Names] on the PATH. The error
// carries [exit.NoAgent], or [exit.Refused] for a name that belay does not know.
func Find(name, command string) (*Agent, error) {
	if strings.TrimSpace(command) != "" {
		return findShell(command)
	}
	wanted := strings.ToLower(strings.TrimSpace(name))
	if wanted != "" && !slices.Contains(Names(), wanted) {
		return nil, exit.Refused.Errorf("There is no agent named %q. Nothing was changed.\n"+
			"Use one of %s, or any other program through --agent-cmd 'SHELL LINE'.", name, text.List(Names()))
	}
	for _, a := range adapters() {
		if wanted != "" && wanted != a.name {
			continue
		}
		if path, err := exec.LookPath(a.name); err == nil {
			return &Agent{adapter: a, argv: []string{path}}, nil
		}
		if wanted != "" {
			return nil, exit.NoAgent.Errorf("The agent %s is not on your PATH. Nothing was changed.\n"+
				"Choose another with --agent, or install it: npm install -g %s", a.name, a.npm)
		}
	}
	return nil, exit.NoAgent.Errorf("No agent is on your PATH: belay looked for %s. Nothing was changed.\n"+
		"Install one, or name another program with --agent-cmd 'SHELL LINE'. To try belay without one: belay demo",
		text.List(Names()))
}

// Name returns one of [Names], or "command" for a shell line.
func (a *Agent) Name() string { return a.adapter.name }

// ReportsCost reports whether the agent says what it spends in dollars, so that
// [Request.MaxUSD] can be enforced.
func (a *Agent) ReportsCost() bool { return a.adapter.reportsCost }

// Version asks the program for its version. A shell line has none.
func (a *Agent) Version(ctx context.Context) (string, error) {
	if a.adapter.name == shellName {
		return "", nil
	}
	stdout, stderr := proc.NewOutput(detailLimit), proc.NewOutput(detailLimit)
	result, err := proc.Run(ctx, proc.Spec{
		Argv: slices.Concat(a.argv, []string{"--version"}), Stdout: stdout, Stderr: stderr, Timeout: time.Minute,
	})
	if err == nil && !result.OK() {
		err = errors.New(exitDetail(result.Code, stderr.String()))
	}
	if err != nil {
		return "", fmt.Errorf("ask %s for its version: %w", a.Name(), err)
	}
	said := text.Line(stdout.String())
	for word := range strings.FieldsSeq(said) {
		if word[0] >= '0' && word[0] <= '9' {
			return word, nil
		}
	}
	return said, nil
}
