// Package mcp is the driver that takes steps to an agent as tasks of the Model
// Context Protocol. Its tools, replies and files under .cvm are those of CVM,
// so that skills and status lines written for that server work with this one.
//
// It holds no rule. An execution, in CVM's sense, is only a name for a plan and
// the task that was last handed out under that name; what is done and what is
// under way are in the plan and the journal, as for every driver.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/execution"
	"belay/internal/inbox"
	"belay/internal/text"
	"belay/internal/version"
)

// name is what the server calls itself.
const name = "belay"

const instructions = `belay takes you through a Markdown plan, one task at a time. You do the work; belay runs the checks, marks the plan and commits.

To begin: parsePlan with the plan's path; loadFile with programId "planexecutor" and filePath "@planexecutor"; start with that programId and a new executionId; getTask.
Then do what the task says, and call submitTask with your answer and the task's taskId. The reply holds the next task. Stop at "Execution completed".
To go on after a break, call getTask. Make one call at a time. Do not commit, and do not edit the plan. If you are stuck, submit "blocked: WHY".

The run tool has fresh agent processes do a plan in the background instead. The flow_ tools take a request through nine gated stages.`

// Options configure a server. The zero value works.
type Options struct {
	// Patience is how long a call waits for checks before it reports that they
	// are still running. The default is 15 seconds, or 45 for a client that
	// takes progress notifications: most give up on a call after 60.
	Patience time.Duration
}

type server struct {
	Options
	// life ends with the server, and bounds its calls and jobs.
	life context.Context
	jobs sync.WaitGroup
	// dir is where the server was started.
	dir   string
	store store
	// current is the execution that this server's client chose, if it has. Until
	// then it is whichever was chosen last in the project.
	current atomic.Pointer[string]

	// turn is held by the one call that may change things, and guards the rest.
	turn    chan struct{}
	project *execution.Project
	// parsed names the plan that this server's client parsed last.
	parsed string
	// seen holds, by execution, the last task that this server handed out.
	seen   map[string]string
	tokens map[string]deletion
	// job is the last one that was begun, until a call has had its reply.
	job *job
}

// Serve answers one client, until its input or ctx ends. Nothing but protocol is
// written to out.
func Serve(ctx context.Context, project *execution.Project, in io.Reader, out io.Writer, opts Options) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &server{
		Options: opts, project: project, dir: project.Dir, life: ctx, store: storeIn(project.Root),
		turn: make(chan struct{}, 1), seen: map[string]string{}, tokens: map[string]deletion{},
	}
	srv := sdk.NewServer(&sdk.Implementation{Name: name, Version: version.Version}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	s.addTools(srv)
	defer s.jobs.Wait()
	defer cancel()
	return srv.Run(ctx, transport(in, out))
}

// A call is one use of a tool.
type call struct {
	*sdk.CallToolRequest
	began time.Time
	// patience is how long after it began the call should have its reply.
	patience time.Duration
}

// A handler returns the text of a tool's reply.
type handler[In any] func(ctx context.Context, c call, in In) (string, error)

// An effect says what a tool does to the project.
type effect int

const (
	reads    effect = iota // nothing; it need not wait for its turn
	records                // it adds to belay's own state
	drives                 // it moves a plan on, which is not for the agent of a step
	launches               // it drives a plan with other agents
	deletes
)

func (e effect) annotations(title string) *sdk.ToolAnnotations {
	return &sdk.ToolAnnotations{Title: title, ReadOnlyHint: e == reads, DestructiveHint: new(e == deletes), OpenWorldHint: new(e == launches)}
}

// A tool describes a handler to clients.
type tool struct {
	name, title, description string
	effect                   effect
}

// add registers a tool, whose schema follows from the type of its arguments.
func add[In any](s *server, srv *sdk.Server, t tool, handle handler[In]) {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	plain(schema)
	described := &sdk.Tool{Name: t.name, Description: t.description, InputSchema: schema, Annotations: t.effect.annotations(t.title)}
	sdk.AddTool(srv, described, func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		// The SDK lets a call run on when the server is told to end.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		c := call{CallToolRequest: req, began: time.Now(), patience: s.patienceFor(req)}
		return result(s.inTurn(ctx, c, t.effect, func() (string, error) { return handle(ctx, c, in) })), nil, nil
	})
}

// plain leaves a schema as every model's API takes it, with one type for each
// value, and lets unknown arguments pass as CVM does.
func plain(s *jsonschema.Schema) {
	if n := len(s.Types); n > 0 {
		s.Type, s.Types = s.Types[n-1], nil
	}
	s.AdditionalProperties = nil
	if s.Type == "object" && s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range s.Properties {
		plain(property)
	}
	if s.Items != nil {
		plain(s.Items)
	}
}

func (s *server) patienceFor(req *sdk.CallToolRequest) time.Duration {
	switch {
	case s.Patience > 0:
		return s.Patience
	case req.Params.GetProgressToken() != nil:
		return 45 * time.Second
	default:
		return 15 * time.Second
	}
}

// inTurn runs a handler once no other call is changing anything.
func (s *server) inTurn(ctx context.Context, c call, e effect, handle func() (string, error)) (string, error) {
	switch {
	case e == reads:
		return handle()
	case e >= drives && inbox.InStep():
		return "", errors.New("belay started you for one step of a plan that it drives itself, so this tool is not for you. Nothing was changed.\n" +
			"Do what your brief says, and then just end. In a shell, `belay next` repeats the brief and `belay block \"WHY\"` gives up")
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return handle()
	case <-time.After(max(c.patience, 2*heartbeat)):
		return "", fmt.Errorf("belay is still busy with an earlier call, and this one changed nothing.\nCall %s again", c.Params.Name)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// verbatim is an error whose first words are the protocol's, with no "Error: ".
type verbatim string

func (v verbatim) Error() string { return string(v) }

func result(reply string, err error) *sdk.CallToolResult {
	if v, ok := errors.AsType[verbatim](err); ok {
		reply = string(v)
	} else if err != nil {
		reply = "Error: " + err.Error()
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text.Plain(reply)}}, IsError: err != nil}
}

// refusal is an error in the protocol's words, which are sentences, and the call
// that leads on from it.
func refusal(what, next string) error { return fmt.Errorf("%s\n%s", what, next) }

// indented returns a value as the JSON of replies and files.
func indented[T any](value T) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(value)
	return strings.TrimSpace(b.String()), err
}
