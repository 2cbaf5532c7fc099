package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/engine"
)

// heartbeat is the time between progress notifications.
const heartbeat = time.Second

// A vigil watches over a call that may take long. It tells the client what is
// going on, and ends the wait for checks when the client's patience runs out or
// it cancels. It interrupts nothing else: checks go on in their worker, but a
// commit whose hooks were cut off every time would never be made.
type vigil struct {
	cancel context.CancelFunc
	over   sync.WaitGroup

	mu sync.Mutex
	// running is the check that is being waited for, if any.
	running string
}

// keepVigil returns the context for a call's work. The caller must end the vigil.
func keepVigil(client context.Context, c call) (context.Context, *vigil) {
	work, cancel := context.WithCancel(context.WithoutCancel(client))
	v := &vigil{cancel: cancel}
	v.over.Go(func() {
		tick := time.NewTicker(min(heartbeat, c.patience))
		defer tick.Stop()
		for {
			select {
			case <-work.Done():
				return
			case <-tick.C:
			}
			if check := v.check(); check != "" {
				c.progress(client, fmt.Sprintf("Running `%s`", check))
			} else {
				c.progress(client, "Working")
			}
			if client.Err() != nil || time.Since(c.began) >= c.patience {
				v.leaveChecks()
			}
		}
	})
	return work, v
}

func (v *vigil) observe(e engine.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch e.Kind {
	case engine.Running:
		v.running = e.Text
	case engine.Checked:
		v.running = ""
	}
}

func (v *vigil) check() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.running
}

func (v *vigil) leaveChecks() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.running != "" {
		v.cancel()
	}
}

// end returns once no further notification can follow the reply.
func (v *vigil) end() {
	v.cancel()
	v.over.Wait()
}

// progress notifies a client that asked for it. The measure is seconds.
func (c call) progress(ctx context.Context, message string) {
	if token := c.Params.GetProgressToken(); token != nil && ctx.Err() == nil {
		// A client that has gone will not miss it.
		_ = c.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Message: message, Progress: time.Since(c.began).Seconds()})
	}
}
