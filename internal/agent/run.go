package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"belay/internal/proc"
	"belay/internal/text"
)

// Limits on an agent's output, in bytes. Past them it is cut, and the step goes on.
const (
	lineLimit     = 4 << 20 // one event
	logLimit      = 4 << 20 // a step's log
	detailLimit   = 4 << 10 // the text of a Result
	activityLimit = 160
)

// Run takes a step to the agent, and returns when no process of it is left.
//
// The error says that ctx ended, or that belay could not write its own files.
// The result then still holds the usage so far.
func (a *Agent) Run(ctx context.Context, req Request) (_ Result, err error) {
	l, err := newLaunch(req)
	if err == nil {
		defer l.close()
		err = a.adapter.prepare(l)
	}
	if err != nil {
		return Result{}, fmt.Errorf("prepare the agent: %w", err)
	}
	log := io.Discard
	if req.Log != "" {
		file, openErr := proc.NewLog(req.Log, logLimit)
		if openErr != nil {
			return Result{}, fmt.Errorf("open the agent's log: %w", openErr)
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		log = file
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	w := newWatcher(req, a.adapter, stop)
	stdout, stderr := w.streams(log)
	ended, err := proc.Run(running, proc.Spec{
		Argv: slices.Concat(a.argv, l.args), Dir: req.Dir, Env: l.Env,
		Stdin: strings.NewReader(req.Brief), Stdout: stdout, Stderr: stderr,
		Timeout: req.Timeout, Idle: req.Idle, LastWords: l.lastWords, Ledger: req.Ledger,
	})
	w.close()

	var result Result
	switch notRun, _ := errors.AsType[*fs.PathError](err); {
	case ctx.Err() != nil:
		return Result{Usage: w.report.usage}, ctx.Err()
	case running.Err() != nil:
		result = w.report.fatal
	case notRun != nil && notRun.Path == a.argv[0]:
		result = Result{Ending: Unusable, Detail: err.Error()}
	case err != nil:
		return Result{Usage: w.report.usage}, err
	default:
		result = w.judge(ended)
	}
	return w.complete(result), nil
}

// complete adds to an ending all else that is known of the step.
func (w *watcher) complete(result Result) Result {
	result.Detail = strings.TrimSpace(text.Head(text.Plain(result.Detail), 2*detailLimit))
	if result.Ending == RateLimited && result.Reset.IsZero() {
		result.Reset = parseReset(result.Detail, time.Now())
	}
	result.Usage, result.Said = w.report.usage, end(w.said())
	return result
}

// judge says how a step ended that belay did not stop.
func (w *watcher) judge(ended proc.Result) Result {
	r, output := &w.report, w.other.String()
	if w.reader != nil && ended.Limit == "" {
		w.reader.exited(ended.Code, r)
	}
	switch {
	case ended.Limit != "" && r.finished:
		return Result{Ending: Finished} // it said so, and then hung
	case ended.Limit != "" && r.trouble.Ending == RateLimited:
		return r.trouble
	case ended.Limit == proc.TimedOut:
		return Result{Ending: TimedOut, Detail: fmt.Sprintf("still running after %v", w.req.Timeout)}
	case ended.Limit == proc.WentIdle:
		return Result{Ending: WentIdle, Detail: fmt.Sprintf("silent for %v", w.req.Idle)}
	case r.trouble.Ending != "":
		r.trouble.Detail = cmp.Or(r.trouble.Detail, exitDetail(ended.Code, output))
		return r.trouble
	case ended.Code == 0:
		return Result{Ending: Finished}
	case ended.Code == 126, ended.Code == 127, // the shell could not run it
		w.reader != nil && !r.began && ended.Code < 128: // it refused its flags or its settings
		return Result{Ending: Unusable, Detail: exitDetail(ended.Code, output)}
	default:
		return Result{Ending: Failed, Detail: exitDetail(ended.Code, output)}
	}
}

func exitDetail(code int, output string) string {
	return strings.TrimSpace(fmt.Sprintf("exit status %d\n%s", code, end(output)))
}

// end returns the end of s as plain text.
func end(s string) string { return text.Tail(strings.TrimSpace(text.Plain(s)), detailLimit) }
