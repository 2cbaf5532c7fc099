package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"time"

	"belay/internal/config"
	"belay/internal/proc"
)

// A Job is a list of checks to run on one tree.
type Job struct {
	// Dir is the root of the work tree, and StateDir belay's folder for it.
	Dir      string `json:"dir"`
	StateDir string `json:"state_dir"`
	// Tree names the contents of the work tree. Passes are kept under it, unless
	// it is empty.
	Tree     string   `json:"tree"`
	Commands []string `json:"commands,omitempty"`
	// Timeout bounds each try of a check. Zero means the default setting.
	Timeout time.Duration `json:"timeout"`
	// ExpectFailure spares a failing check its second try.
	ExpectFailure bool `json:"expect_failure"`
	// Overlay is in the work tree for as long as the checks run.
	Overlay []Original `json:"overlay,omitempty"`
	// Started, if set, is told of each check that is about to run. [Delegate]
	// tells it of the first only.
	Started func(command string) `json:"-"`
}

// An Original is a file as it was before a phase's work.
type Original struct {
	Path string `json:"path"`
	Data []byte `json:"data,omitempty"`
	// Mode is zero to keep the present file's, or with none to make a script
	// executable. With [fs.ModeSymlink], Data is the link's target.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Absent says that there was no such file.
	Absent bool `json:"absent,omitempty"`
}

// A Result says how one check went.
type Result struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	// Flaky marks a pass at the second try, and Cached one that was kept from
	// an earlier run on the same tree.
	Flaky    bool `json:"flaky,omitempty"`
	Cached   bool `json:"cached,omitempty"`
	TimedOut bool `json:"timed_out,omitempty"`
	Code     int  `json:"code"`
	// Output is the end of what the check printed, as plain text of about 4 KB.
	// For a failure it also has the earlier lines that name what failed.
	Output string `json:"output,omitempty"`
	// Log is the path on disk of the fuller output of every try. Old logs are
	// removed in time.
	Log      string        `json:"log,omitempty"`
	Duration time.Duration `json:"duration"`
}

// Run runs the job's checks in order, up to the first that fails. A failure,
// but not a timeout, is tried once more. A worker that is live in this work
// tree is ended first.
//
// A failed check is no error. With an error come the results so far.
func Run(ctx context.Context, job Job) ([]Result, error) {
	s := storeIn(job.StateDir)
	unlock, err := s.takeOver(ctx, job.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return s.run(ctx, job, filepath.Join(job.StateDir, "procs"))
}

// run does the job. The caller holds the lock.
func (s store) run(ctx context.Context, job Job, ledger string) (results []Result, err error) {
	overlay, overlaid := digest(job.Overlay), len(job.Overlay) == 0
	for _, command := range job.Commands {
		if s.passed(job.Tree, overlay, command) {
			results = append(results, Result{Command: command, Passed: true, Cached: true})
			continue
		}
		if !overlaid {
			overlaid = true
			defer func() { err = errors.Join(err, s.putBack(job.Dir)) }()
			if err := s.swapIn(job.Dir, job.Overlay); err != nil {
				return results, fmt.Errorf("put the original tests in place: %w", err)
			}
		}
		if job.Started != nil {
			job.Started(command)
		}
		result, err := s.check(ctx, job, command, ledger)
		if err != nil {
			return results, err
		}
		if results = append(results, result); !result.Passed {
			break
		}
		if err := s.remember(job.Tree, overlay, command); err != nil {
			return results, err
		}
	}
	return results, nil
}

// check runs one command, twice if need be.
func (s store) check(ctx context.Context, job Job, command, ledger string) (_ Result, err error) {
	result := Result{Command: command, Log: s.newLog()}
	log, err := proc.NewLog(result.Log, maxLog)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	timeout := cmp.Or(job.Timeout, config.Default().CheckTimeout)
	for second := false; ; second = true {
		output := newExcerpt()
		both := io.MultiWriter(log, output)
		ran, err := proc.Run(ctx, proc.Spec{
			Argv: proc.Shell(command),
			Dir:  job.Dir,
			// With CDPATH, the cd that opens a check could go elsewhere.
			Env:    []string{"CI=1", "CDPATH"},
			Stdout: both, Stderr: both,
			Timeout: timeout,
			Ledger:  ledger,
		})
		if err != nil {
			return result, err
		}
		result.Passed, result.Flaky, result.TimedOut = ran.OK(), ran.OK() && second, ran.Limit != ""
		result.Code, result.Output = ran.Code, output.text(result.Passed)
		result.Duration += ran.Duration
		if result.Passed || result.TimedOut || job.ExpectFailure || second {
			return result, nil
		}
		fmt.Fprintf(log, "\n[belay: exit status %d; trying once more]\n", ran.Code)
	}
}
