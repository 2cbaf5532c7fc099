package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"belay/internal/atomicfile"
	"belay/internal/proc"
	"belay/internal/text"
)

// WorkerCommand is the hidden command of belay that calls [Serve] with its one
// argument.
const WorkerCommand = "check-worker"

// An order is a job for a worker, and then what came of it.
type order struct {
	Job     Job      `json:"job"`
	Done    bool     `json:"done"`
	Results []Result `json:"results"`
	Error   string   `json:"error"`
}

func (s store) order() (order, bool) {
	o, err := load[order](s.path("job.json"))
	return o, err == nil
}

// Delegate is [Run] in a worker process, which goes on if the caller is killed
// or ctx ends, until its checks end or meet their time limit. Another call with
// the same job joins the worker, or collects the results that nobody has read.
// A call with any other job ends the worker first.
func Delegate(ctx context.Context, job Job) ([]Result, error) {
	s := storeIn(job.StateDir)
	if job.Started != nil {
		overlay := digest(job.Overlay)
		if i := slices.IndexFunc(job.Commands, func(c string) bool { return !s.passed(job.Tree, overlay, c) }); i >= 0 {
			job.Started(job.Commands[i])
		}
	}
	const maxWorkers = 3
	for workers := 0; ; workers++ {
		o, ordered := s.order()
		if ordered = ordered && sameJob(o.Job, job); ordered && o.Done {
			return s.collect(o)
		}
		if workers == maxWorkers {
			return nil, fmt.Errorf("the process that runs the checks ended without a result. %s",
				text.Line(readHead(s.path("worker.log"), maxExcerpt)))
		}
		if !ordered {
			if results, done, err := s.place(ctx, job); done || err != nil {
				return results, err
			}
		}
		if err := s.await(ctx, job); err != nil {
			return nil, err
		}
	}
}

// sameJob compares jobs as a worker receives them.
func sameJob(a, b Job) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// place leaves the job for a worker, unless it is done because every check has
// passed already.
func (s store) place(ctx context.Context, job Job) (results []Result, done bool, err error) {
	unlock, err := s.takeOver(ctx, job.Dir)
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	overlay := digest(job.Overlay)
	for _, command := range job.Commands {
		if !s.passed(job.Tree, overlay, command) {
			return nil, false, save(atomicfile.Write, s.path("job.json"), order{Job: job})
		}
		results = append(results, Result{Command: command, Passed: true, Cached: true})
	}
	return results, true, nil
}

func (s store) collect(o order) ([]Result, error) {
	err := remove(s.path("job.json"))
	if o.Error != "" {
		err = errors.Join(errors.New(o.Error), err)
	}
	return o.Results, err
}

// await waits for the live worker, or for one that it starts. Should two be
// started, the second finds the job done.
func (s store) await(ctx context.Context, job Job) error {
	if _, live := Running(job.StateDir); live {
		return Wait(ctx, job.StateDir)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := remove(s.path("worker.log")); err != nil {
		return err
	}
	pid, err := proc.Detach(proc.Spec{Argv: []string{self, WorkerCommand, job.StateDir}, Dir: job.Dir}, s.path("worker.log"))
	if err != nil {
		return err
	}
	// The new worker may not hold the lock yet, so wait for the child itself.
	// Every error here means that it is gone.
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if child, err := os.FindProcess(pid); err == nil {
			_, _ = child.Wait()
		}
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Serve is the worker: it does the job that [Delegate] left in stateDir.
func Serve(ctx context.Context, stateDir string) error {
	s := storeIn(stateDir)
	unlock, err := s.lock(ctx, (*flock.Flock).Lock)
	if err != nil {
		return err
	}
	defer unlock()
	// takeOver removes the job and then reads the worker. In the opposite order
	// here, either it finds this worker or this worker finds no job.
	if err := save(atomicfile.Write, s.path("worker.json"), proc.Self()); err != nil {
		return err
	}
	o, ok := s.order()
	if !ok || o.Done {
		return nil
	}
	if err = s.cleanUp(o.Job.Dir); err == nil {
		o.Results, err = s.run(ctx, o.Job, s.path("procs"))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if o.Done = true; err != nil {
		o.Error = strings.TrimSpace(err.Error())
	}
	return save(atomicfile.Write, s.path("job.json"), o)
}

// Running returns the job of the live worker, if there is one. While there is,
// the work tree may hold the job's overlay.
func Running(stateDir string) (Job, bool) {
	s := storeIn(stateDir)
	o, ok := s.order()
	if !ok || o.Done {
		return Job{}, false
	}
	lock := flock.New(s.path("lock"))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return Job{}, false
	}
	return o.Job, true
}

// Wait returns once no worker is live.
func Wait(ctx context.Context, stateDir string) error {
	unlock, err := storeIn(stateDir).lock(ctx, (*flock.Flock).RLock)
	if err == nil {
		unlock()
	}
	return err
}

// Stop ends the live worker, if there is one, drops unread results, and leaves
// the work tree at dir free of any overlay.
func Stop(ctx context.Context, stateDir, dir string) error {
	unlock, err := storeIn(stateDir).takeOver(ctx, dir)
	if err == nil {
		unlock()
	}
	return err
}

// Recover ends the processes that a dead worker left, and undoes an overlay that
// a crash left in the work tree at dir. While checks are running it does
// nothing. Unread results are kept.
func Recover(stateDir, dir string) error {
	s := storeIn(stateDir)
	lock := flock.New(s.path("lock"))
	defer lock.Close()
	if free, err := lock.TryLock(); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if !free {
		return err
	}
	if o, _ := s.order(); !o.Done {
		if err := remove(s.path("job.json")); err != nil {
			return err
		}
	}
	return s.cleanUp(dir)
}

// cleanUp clears what a crash left. The caller holds the lock.
func (s store) cleanUp(dir string) error {
	if _, err := proc.Reap(s.path("procs")); err != nil {
		return err
	}
	return s.recoverOverlay(dir)
}

// takeOver ends any worker, and returns with the lock and a clean slate.
func (s store) takeOver(ctx context.Context, dir string) (unlock func(), err error) {
	if os.Remove(s.path("job.json")) == nil {
		if worker, err := load[proc.ID](s.path("worker.json")); err == nil {
			_ = worker.Interrupt() // It may have ended, and will at its time limit.
		}
	}
	if unlock, err = s.lock(ctx, (*flock.Flock).Lock); err != nil {
		return nil, err
	}
	if err := errors.Join(remove(s.path("job.json")), s.cleanUp(dir)); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// lock waits for the store's lock, taking it in the given way.
func (s store) lock(ctx context.Context, take func(*flock.Flock) error) (unlock func(), err error) {
	if err := errors.Join(ctx.Err(), os.MkdirAll(string(s), 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(s.path("lock"))
	release := func() { _ = lock.Close() }
	taken := make(chan error)
	// The system call cannot be cancelled, so a lock that comes late is let go.
	go func() {
		select {
		case taken <- take(lock):
		case <-ctx.Done():
			release()
		}
	}()
	select {
	case err := <-taken:
		return release, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
