package mcp

import (
	"context"
	"time"
)

// A job is the work of a call that runs checks without the worker of a
// conversation, and so must itself outlast the call.
type job struct {
	// asked is the tool and its arguments.
	asked string
	// The rest may be read once done is closed.
	done  chan struct{}
	reply string
	err   error
}

// await begins a job, or joins the one that a call with the same arguments left
// behind, and waits for as long as the client will.
func (s *server) await(ctx context.Context, c call, args string, work func(context.Context) (string, error)) (string, error) {
	j := s.job
	if asked := c.Params.Name + " " + args; j == nil || j.asked != asked {
		j = &job{asked: asked, done: make(chan struct{})}
		s.job = j
		s.jobs.Go(func() {
			defer close(j.done)
			j.reply, j.err = work(s.life)
		})
	}
	_, v := keepVigil(ctx, c)
	defer v.end()
	select {
	case <-j.done:
		s.job = nil
		return j.reply, j.err
	case <-time.After(c.patience):
		return "CHECKS RUNNING: belay has not finished yet.\nChange no file, and call " + c.Params.Name + " again with the same arguments, which waits for the result.", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
