//go:build crash && linux && amd64

package crash

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A trap is a seccomp filter that holds up each system call by which a program
// or its descendants change a file, until the test has ruled on it. Unlike
// ptrace it costs the other calls nothing.

// A call describes a system call that is trapped.
type call struct {
	verb string
	// fd and path are the positions of the arguments that name the file, or -1.
	fd, path int
}

var calls = map[uint32]call{
	unix.SYS_OPENAT: {"create", 0, 1},
	unix.SYS_WRITE:  {"write", 0, -1}, unix.SYS_PWRITE64: {"write", 0, -1},
	unix.SYS_MKDIR: {"mkdir", -1, 0}, unix.SYS_MKDIRAT: {"mkdir", 0, 1},
	unix.SYS_LINK: {"link", -1, 1}, unix.SYS_LINKAT: {"link", 2, 3},
	unix.SYS_RENAME: {"rename", -1, 1}, unix.SYS_RENAMEAT: {"rename", 2, 3}, unix.SYS_RENAMEAT2: {"rename", 2, 3},
	unix.SYS_UNLINK: {"remove", -1, 0}, unix.SYS_UNLINKAT: {"remove", 0, 1}, unix.SYS_RMDIR: {"remove", -1, 0},
	unix.SYS_FCHMODAT: {"chmod", 0, 1},
}

// A write is a change of a file that is about to happen.
type write struct {
	thread              int
	program, verb, path string
}

func (w write) String() string { return w.program + " " + w.verb + " " + w.path }

// trapSocket is the descriptor over which [execTrapped] hands the trap to the test.
const trapSocket = 3

// execTrapped replaces this process with a program that runs under a trap.
func execTrapped(argv []string) error {
	runtime.LockOSThread()
	const load, flagsOfOpenat = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, 16 + 2*8
	hold := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	filter := []unix.SockFilter{
		{Code: load},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_OPENAT, Jf: 4},
		{Code: load, K: flagsOfOpenat},
		{Code: unix.BPF_JMP | unix.BPF_JSET, K: unix.O_CREAT | unix.O_TRUNC, Jf: 1},
		hold,
		allow,
	}
	for number := range calls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1}, hold)
	}
	filter = append(filter, allow)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	trap, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	if err := unix.Sendmsg(trapSocket, []byte{0}, unix.UnixRights(int(trap)), nil, 0); err != nil {
		return err
	}
	unix.CloseOnExec(trapSocket)
	return syscall.Exec(argv[0], argv, os.Environ())
}

// receiveTrap returns the trap that [execTrapped] sends.
func receiveTrap(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if len(messages) == 0 {
		return 0, errors.Join(errors.New("no trap was set"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

// notice and ruling are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	notice struct {
		id                 uint64
		thread, _, call, _ uint32
		_                  uint64
		args               [6]uint64
	}
	ruling struct {
		id, _ uint64
		errno int32
		flags uint32
	}
)

// serve has rule say how each write ends, with zero to let it happen. It returns
// when the last process under the trap is gone.
func serve(trap int, rule func(write) syscall.Errno) {
	defer unix.Close(trap)
	for {
		ready := []unix.PollFd{{Fd: int32(trap), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			continue
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notice
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(trap), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue
		}
		r := ruling{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if w, changes := n.write(); changes {
			if errno := rule(w); errno != 0 {
				r.errno, r.flags = -int32(errno), 0
			}
		}
		// This fails if the caller has been killed.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(trap), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
	}
}

// write describes the call, and reports whether it would change a file.
func (n *notice) write() (w write, changes bool) {
	c, proc := calls[n.call], fmt.Sprintf("/proc/%d/", n.thread)
	link := "cwd"
	if c.fd >= 0 && int32(n.args[c.fd]) != unix.AT_FDCWD {
		link = fmt.Sprint("fd/", int32(n.args[c.fd]))
	}
	path, _ := os.Readlink(proc + link)
	if c.path >= 0 {
		name := n.text(c.path)
		if filepath.IsAbs(name) {
			path = ""
		}
		path = filepath.Join(path, name)
	}
	if !filepath.IsAbs(path) || strings.HasPrefix(path, "/dev/null") {
		return w, false
	}
	program, _ := os.Readlink(proc + "exe")
	w = write{int(n.thread), filepath.Base(program), c.verb, path}
	_, absent := os.Lstat(path)
	switch c.verb {
	case "remove":
		entries, _ := os.ReadDir(path)
		return w, absent == nil && len(entries) == 0
	case "mkdir":
		return w, absent != nil
	case "create":
		return w, absent != nil || n.args[2]&unix.O_TRUNC != 0
	default:
		return w, true
	}
}

// text returns an argument that is a string.
func (n *notice) text(arg int) string {
	buf := make([]byte, 1024)
	local := []unix.Iovec{{Base: &buf[0], Len: uint64(len(buf))}}
	_, _ = unix.ProcessVMReadv(int(n.thread), local, []unix.RemoteIovec{{Base: uintptr(n.args[arg]), Len: len(buf)}}, 0)
	text, _, _ := bytes.Cut(buf, []byte{0})
	return string(text)
}
