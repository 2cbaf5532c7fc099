//go:build crash && linux && amd64

package crash

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

var (
	every = flag.Int("every", 4, "disturb only every `n`th write; each kind of fault starts at a different one")
	shift = flag.Int("shift", 0, "start `n` writes later, for another sample")
)

// A fault is what befalls a run at one of its writes.
type fault struct {
	name string
	// matters reports whether the fault leaves anything at this write that it
	// would not leave at the next.
	matters func(write) bool
	// strike returns how the write ends. belay is the command's process.
	strike func(w write, belay int) syscall.Errno
	// lasts is set if it strikes every later write too.
	lasts bool
}

var faults = []fault{
	{name: "kill", matters: shows, strike: func(_ write, belay int) syscall.Errno {
		_ = syscall.Kill(belay, syscall.SIGKILL)
		return 0
	}},
	{name: "kill_all", matters: shows, strike: func(w write, belay int) syscall.Errno {
		_ = syscall.Kill(-belay, syscall.SIGKILL)
		_ = syscall.Kill(w.thread, syscall.SIGKILL)
		return 0
	}},
	{name: "disk_stays_full", matters: takesSpace, strike: noSpace, lasts: true},
	{name: "disk_full_once", strike: noSpace, matters: func(w write) bool {
		return takesSpace(w) && (w.program == "belay" || w.program == "git")
	}},
}

// shows leaves out the writes that nothing reads until a later one: objects that
// no ref leads to, and the contents of files that are still to be renamed.
func shows(w write) bool {
	draft := strings.HasSuffix(w.path, ".belay-tmp") || strings.HasSuffix(w.path, ".lock")
	return !strings.Contains(w.path, "/.git/objects/") && (!draft || w.verb == "remove")
}

func takesSpace(w write) bool { return w.verb == "write" || w.verb == "mkdir" }

func noSpace(w write, _ int) syscall.Errno {
	if w.verb == "remove" || w.verb == "rename" {
		return 0
	}
	return syscall.ENOSPC
}

// TestEveryWrite has each fault strike at each write of each scenario in turn,
// whether belay makes it, or git, a check or the agent.
func TestEveryWrite(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			calm := &saboteur{world: newWorld(t, s.files)}
			s.play(calm.world, calm.belay)
			want := calm.outcome(!s.sideBySide)
			for i, f := range faults {
				t.Run(f.name, func(t *testing.T) {
					writes := calm.count(f.matters)
					t.Logf("%d writes", writes)
					for n := (i + *shift) % *every; n < writes; n += *every {
						t.Run(fmt.Sprint(n), func(t *testing.T) {
							t.Parallel()
							sab := &saboteur{world: newWorld(t, s.files), fault: &f, spare: n}
							s.play(sab.world, sab.belay)
							sab.expect(sab.outcome(!s.sideBySide), want)
						})
					}
				})
			}
		})
	}
}

// A saboteur runs belay under a trap, and has a fault strike once.
type saboteur struct {
	*world
	fault *fault
	// spare is how many writes are still to be let through.
	spare int

	mu   sync.Mutex
	seen []write
	// victim is the belay that is running, if any.
	victim int
	struck *write
}

func (s *saboteur) count(matters func(write) bool) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.seen {
		if matters(w) {
			n++
		}
	}
	return n
}

func (s *saboteur) rule(w write) syscall.Errno {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, w)
	if s.fault == nil || s.victim == 0 {
		return 0
	}
	if s.struck == nil && s.fault.matters(w) {
		if s.spare--; s.spare < 0 {
			s.struck = &w
		}
	}
	if s.struck == &w || s.struck != nil && s.fault.lasts {
		return s.fault.strike(w, s.victim)
	}
	return 0
}

// aim makes a process the victim, and returns the write that was struck, if any.
func (s *saboteur) aim(victim int) *write {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.victim = victim
	return s.struck
}

// belay runs a command, and once more if the fault made it fail.
func (s *saboteur) belay(args ...string) (status int, output string) {
	s.t.Helper()
	if s.aim(0) == nil {
		status, output = s.trapped(args)
		struck := s.aim(0)
		if struck == nil {
			return status, output
		}
		fmt.Fprintf(&s.log, "=> struck at: %s\n", strings.ReplaceAll(struck.String(), s.dir, ""))
		if status == 0 {
			return status, output
		}
	}
	return s.run(s.command("belay", args...), nil)
}

func (s *saboteur) trapped(args []string) (status int, output string) {
	s.t.Helper()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		s.t.Fatal(err)
	}
	defer unix.Close(pair[0])
	cmd := s.command("belay", args...)
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{"crash", trapArg}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{os.NewFile(uintptr(pair[1]), "socket")}
	return s.run(cmd, func() {
		_ = cmd.ExtraFiles[0].Close()
		s.aim(cmd.Process.Pid)
		// If there is no trap, the command has failed and said why.
		if trap, err := receiveTrap(pair[0]); err == nil {
			go serve(trap, s.rule)
		}
	})
}
