package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/execution"
	"belay/internal/proc"
)

// notifyTimeout bounds the on_stop command, which must not keep a run from ending.
const notifyTimeout = 30 * time.Second

// Notify runs the user's on_stop command, if there is one, with the event that
// ended the run on its standard input. Its failure is for the user's information.
func Notify(ctx context.Context, x *execution.Execution, root string, stop engine.Stop) error {
	if x.Settings.OnStop == "" {
		return nil
	}
	event, err := json.Marshal(struct {
		engine.Event
		Exit int `json:"exit"`
	}{
		Event: engine.Event{Time: time.Now(), Kind: engine.Stopped, Plan: x.File().Name, Text: stop.Message, Cost: x.State().RunCost, Stop: &stop},
		Exit:  int(execution.Code(stop)),
	})
	if err != nil {
		return err
	}
	out := proc.NewOutput(1 << 10)
	result, err := proc.Run(context.WithoutCancel(ctx), proc.Spec{
		Argv: proc.Shell(x.Settings.OnStop), Dir: root, Stdin: bytes.NewReader(append(event, '\n')),
		Stdout: out, Stderr: out, Timeout: notifyTimeout, Ledger: x.Ledger(),
	})
	switch {
	case err != nil:
		return fmt.Errorf("on_stop: %w", err)
	case result.Limit != "":
		return fmt.Errorf("on_stop was ended after %s", notifyTimeout)
	case result.Code != 0:
		return fmt.Errorf("on_stop failed with status %d: %s", result.Code, strings.TrimSpace(out.String()))
	default:
		return nil
	}
}
