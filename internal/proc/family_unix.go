//go:build unix

package proc

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// interrupt is not SIGINT, which a shell makes its background jobs ignore.
const interrupt = syscall.SIGTERM

// A process is a row of the system's table of running processes.
type process struct {
	ID
	parent, session int
}

// A family is a process that belay started, and its descendants.
type family struct {
	terminal bool   // it shares belay's session
	marker   string // the variable that its members inherit, if any

	leader int       // zero if another belay started it
	began  time.Time // when the leader was started
	// known holds the members met so far, and the last signal sent to each. A
	// member stays one when the parent through which it was found has gone.
	known map[ID]syscall.Signal
}

// orphans returns a family that another belay started.
func orphans(marker string, leader ID) *family {
	return &family{marker: marker, known: map[ID]syscall.Signal{leader: 0}}
}

func (f *family) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !f.terminal}
	endWithParent(cmd.SysProcAttr)
	f.began = time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	f.leader, f.known = cmd.Process.Pid, map[ID]syscall.Signal{}
	return nil
}

func (f *family) release() {}

// end asks the members to stop, kills those that do not, and returns how many
// there were. It returns as soon as none is left.
func (f *family) end() (ended int) {
	if !f.terminal && f.marker == "" && syscall.Kill(-f.leader, 0) != nil {
		return 0
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		deadline := time.Now().Add(grace)
		for pause := time.Millisecond / 2; time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
			members := f.members()
			if len(members) == 0 {
				return ended
			}
			for _, id := range members {
				if f.known[id] == 0 {
					ended++
				}
				if f.known[id] != signal { // to many programs a second request means "now"
					f.known[id] = signal
					_ = syscall.Kill(id.PID, signal)
					_ = syscall.Kill(id.PID, syscall.SIGCONT)
				}
			}
			if signal == syscall.SIGKILL && f.leader != 0 && !f.terminal {
				_ = syscall.Kill(-f.leader, signal) // no fork outruns a signal to the group
			}
			time.Sleep(pause)
		}
	}
	return ended // what is left is stuck in the kernel, or is another user's
}

// members returns the running members, parents before their children: the
// leader and its session, whatever carries the marker, and then the children
// and the sessions of those. A session can be entered only by birth, so one
// that holds a member holds nothing else, unless it is belay's own.
func (f *family) members() (members []ID) {
	own, _ := unix.Getsid(0)
	parents, sessions := map[int]bool{}, map[int]bool{}
	if f.leader != 0 && !f.terminal {
		sessions[f.leader] = true
	}
	table := processes(f.leader, f.began)
	for first, grew := true, true; grew; first = false {
		grew = false
		for _, p := range table {
			if parents[p.PID] || p.PID == os.Getpid() {
				continue
			}
			if parents[p.parent] || sessions[p.session] || first && f.owns(p) {
				members, grew = append(members, p.ID), true
				parents[p.PID] = true
				sessions[p.session] = p.session != own && p.session > 0
			}
		}
	}
	return members
}

// owns reports whether p is a member in its own right.
func (f *family) owns(p process) bool {
	if _, ok := f.known[p.ID]; ok || p.PID == f.leader && p.parent == os.Getpid() {
		return true
	}
	return f.marker != "" && bytes.Contains(environment(p.PID), []byte("\x00"+f.marker+"\x00"))
}

// identify returns an ID with no start if the process is not running.
func identify(pid int) ID {
	if p, ok := lookUp(pid); ok {
		return p.ID
	}
	return ID{PID: pid}
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
