package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// grace is how long a process has to obey a signal.
const grace = 2 * time.Second

// Run runs a process to its end, and then ends whatever it left running. It
// waits for the process and not for its pipes, but loses nothing that the
// process wrote.
//
// A process that fails or meets a limit is no error. The error says that it
// could not start, that a writer failed, or that ctx ended; in the last case it
// is ctx.Err(), and the process is gone.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	cmd, err := command(spec)
	if err != nil {
		return Result{}, err
	}
	fam := &family{terminal: spec.Terminal}
	var noted *entry
	if spec.Ledger != "" && !spec.Terminal {
		// The entry comes first, so that at no instant is there a process that
		// Reap cannot find.
		if noted, err = newEntry(spec.Ledger); err != nil {
			return Result{}, fmt.Errorf("note %s in the ledger: %w", spec.Argv[0], err)
		}
		defer noted.remove()
		fam.marker = noted.marker()
		cmd.Env = append(cmd.Env, fam.marker)
	}
	pipes, err := connect(cmd, spec)
	if err != nil {
		return Result{}, err
	}
	defer pipes.close()

	// Linux signals the child when the thread that started it ends, so that
	// thread must last.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := fam.start(cmd); err != nil {
		return Result{}, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	defer fam.release()
	if noted != nil {
		noted.add(identify(cmd.Process.Pid))
	}
	pipes.start()

	ended := make(chan struct{})
	limit := make(chan Limit, 1)
	go func() {
		l, early := watch(ctx, spec, pipes, ended)
		if early {
			if spec.LastWords && cmd.Process.Signal(os.Interrupt) == nil {
				select {
				case <-ended:
				case <-time.After(grace):
				}
			}
			fam.end()
		}
		limit <- l
	}()
	waitErr := cmd.Wait()
	close(ended)
	result := Result{Duration: time.Since(pipes.began), Limit: <-limit}
	if !spec.Terminal {
		fam.end()
	}
	writeErr := pipes.finish()
	if cmd.ProcessState == nil {
		return result, fmt.Errorf("wait for %s: %w", spec.Argv[0], waitErr)
	}
	result.Code = exitCode(cmd.ProcessState)
	if spec.Terminal && (result.Code == 128+int(syscall.SIGINT) || result.Code == 128+int(syscall.SIGHUP)) {
		// The terminal's signal reached belay too, which may not have noticed yet.
		select {
		case <-ctx.Done():
		case <-time.After(grace):
		}
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	if writeErr != nil {
		return result, fmt.Errorf("keep the output of %s: %w", spec.Argv[0], writeErr)
	}
	return result, nil
}

// watch waits until the process has ended, or must be ended early.
func watch(ctx context.Context, spec Spec, pipes *pipes, ended <-chan struct{}) (_ Limit, early bool) {
	timeout, idle := after(spec.Timeout), after(spec.Idle)
	for {
		select {
		case <-ended:
			return "", false
		case <-ctx.Done():
			return "", true
		case <-timeout:
			return TimedOut, true
		case <-idle:
			if idle = after(spec.Idle - pipes.silence()); idle == nil {
				return WentIdle, true
			}
		}
	}
}

// after is [time.After], but nil unless d is positive.
func after(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return time.After(d)
}

// Detach starts a process that outlives belay, in a session of its own and with
// no input. Its output is appended to the file log, which only the user can
// read. Of spec it uses Argv, Dir and Env.
func Detach(spec Spec, log string) (pid int, err error) {
	cmd, err := command(spec)
	if err != nil {
		return 0, err
	}
	out, err := openPrivate(log, os.O_APPEND)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	go func() { _ = cmd.Wait() }() // or it stays a zombie for as long as belay runs
	return cmd.Process.Pid, nil
}

func command(spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("no program to run")
	}
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir = spec.Dir
	env := cmd.Environ()
	for _, setting := range spec.Env {
		if strings.Contains(setting, "=") {
			env = append(env, setting) // the last one counts
			continue
		}
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, setting+"=") })
	}
	cmd.Env = env
	return cmd, cmd.Err
}

// openPrivate opens a file for writing. The file and any folder made for it are
// for the user alone.
func openPrivate(path string, flag int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
}
