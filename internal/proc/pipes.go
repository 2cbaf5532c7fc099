package proc

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// pipes carries a process's input and output. Package exec could, but it waits
// until every holder of a pipe has closed it, or else drops what is unread.
type pipes struct {
	theirs []*os.File // the ends that the process inherits

	input   io.Reader
	stdin   *os.File
	outputs []*output

	began time.Time
	heard atomic.Int64 // when output last came, as a time.Duration since began
}

// An output is a pipe on its way to a writer.
type output struct {
	pipes *pipes
	from  *os.File
	to    io.Writer
	err   error // the writer's first
	done  chan struct{}
}

func connect(cmd *exec.Cmd, spec Spec) (_ *pipes, err error) {
	p := &pipes{input: spec.Stdin}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if file, ok := spec.Stdin.(*os.File); ok {
		cmd.Stdin = file
	} else if spec.Stdin != nil {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		cmd.Stdin, p.stdin, p.theirs = r, w, append(p.theirs, r)
	}
	if cmd.Stdout, err = p.output(spec.Stdout, spec.Idle > 0); err != nil {
		return nil, err
	}
	if spec.Stdout != nil && reflect.ValueOf(spec.Stdout).Comparable() && spec.Stdout == spec.Stderr {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = p.output(spec.Stderr, spec.Idle > 0); err != nil {
		return nil, err
	}
	return p, nil
}

// output returns the file through which the process reaches to. Output that is
// watched must pass through belay, even on its way to a file or to nowhere.
func (p *pipes) output(to io.Writer, watched bool) (io.Writer, error) {
	if _, isFile := to.(*os.File); !watched && (isFile || to == nil) {
		return to, nil
	}
	if to == nil {
		to = io.Discard
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.theirs = append(p.theirs, w)
	p.outputs = append(p.outputs, &output{pipes: p, from: r, to: to, done: make(chan struct{})})
	return w, nil
}

// start begins to copy, once the process has started.
func (p *pipes) start() {
	p.began = time.Now()
	for _, f := range p.theirs {
		_ = f.Close()
	}
	p.theirs = nil
	if p.stdin != nil {
		go func() {
			_, _ = io.Copy(p.stdin, p.input) // the process need not read it
			_ = p.stdin.Close()
		}()
	}
	for _, o := range p.outputs {
		go o.copy()
	}
}

// silence returns how long it is since the last output.
func (p *pipes) silence() time.Duration {
	return time.Since(p.began) - time.Duration(p.heard.Load())
}

// finish passes on what is left in the pipes, and returns a writer's error.
func (p *pipes) finish() (err error) {
	for _, o := range p.outputs {
		o.drain()
		err = cmp.Or(err, o.err)
	}
	return err
}

func (p *pipes) close() {
	for _, f := range p.theirs {
		_ = f.Close()
	}
	for _, o := range p.outputs {
		_ = o.from.Close()
	}
	if p.stdin != nil {
		_ = p.stdin.Close()
	}
}

type buffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// copy passes output on until the pipe ends or a read is interrupted.
func (o *output) copy() {
	defer close(o.done)
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	for {
		n, err := o.from.Read(buf[:])
		if err != nil {
			return
		}
		o.pipes.heard.Store(int64(time.Since(o.pipes.began)))
		o.pass(buf[:n])
	}
}

// pass drops the output once the writer has failed, so that the process is not
// left waiting on a full pipe.
func (o *output) pass(data []byte) {
	if o.err == nil {
		_, o.err = o.to.Write(data)
	}
}
