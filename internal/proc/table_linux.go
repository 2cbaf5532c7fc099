package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// endWithParent lets a killed belay take its child along, so that a commit does
// not race the next belay, and an agent does not go on spending.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// processes returns the running processes. It may leave out those older than
// leader, which was started at began.
func processes(leader int, began time.Time) (table []process) {
	// Pids are dealt in order, and take more than a moment to come full circle.
	// So a quick command, the only kind to which the cost of reading the whole
	// table matters, has no descendants but the next few pids.
	if time.Since(began) < time.Second/2 {
		if last := lastPID(); leader <= last && last < leader+256 {
			for pid := leader; pid <= last; pid++ {
				if p, ok := lookUp(pid); ok && !isThread(pid) {
					table = append(table, p)
				}
				if pid == last { // one may have forked and gone meanwhile
					last = min(lastPID(), leader+4096)
				}
			}
			return table
		}
	}
	// A process can fork and go between the listing and its turn, so list again
	// until nothing is new. On a busy machine something always is.
	seen := map[string]bool{}
	for range 3 {
		before := len(seen)
		for _, name := range listProc() {
			if pid, err := strconv.Atoi(name); err == nil && !seen[name] {
				seen[name] = true
				if p, ok := lookUp(pid); ok {
					table = append(table, p)
				}
			}
		}
		if len(seen) == before {
			break
		}
	}
	return table
}

func listProc() []string {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}

// lastPID returns the pid that was dealt last, or 0.
func lastPID() int {
	pid, _ := strconv.Atoi(strings.TrimSpace(readSmall("/proc/sys/kernel/ns_last_pid")))
	return pid
}

// isThread tells a thread from a process. /proc lists none, but answers for it.
func isThread(pid int) bool {
	return !strings.Contains(readSmall(procFile(pid, "status")), "\nTgid:\t"+strconv.Itoa(pid)+"\n")
}

// boot tells this boot from others, since start times count from the boot.
var boot = sync.OnceValue(func() string {
	id, _, _ := strings.Cut(readSmall("/proc/sys/kernel/random/boot_id"), "-")
	return id
})

// stat returns the fields of proc_pid_stat(5) that follow the program's name,
// which may itself hold any character.
func stat(pid int) []string {
	line := readSmall(procFile(pid, "stat"))
	return strings.Fields(line[strings.LastIndexByte(line, ')')+1:])
}

func lookUp(pid int) (p process, running bool) {
	const state, parent, session, threads, start = 0, 1, 3, 17, 19
	fields := stat(pid)
	// A process whose first thread alone has ended also shows as a zombie.
	if len(fields) <= start || fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1" {
		return process{}, false
	}
	p.ID = ID{PID: pid, Start: boot() + "+" + fields[start]}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	return p, true
}

// environment returns the variables with which a process started, each between
// two NULs.
func environment(pid int) []byte {
	env, err := os.ReadFile(procFile(pid, "environ"))
	// For an instant during exec, a process has neither variables nor arguments.
	for try := 0; err == nil && len(env) == 0 && try < 20; try++ {
		settled := !inExec(pid)
		if env, err = os.ReadFile(procFile(pid, "environ")); settled {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return append([]byte{0}, env...)
}

// inExec reports whether a process has memory but, as yet, no program in it.
func inExec(pid int) bool {
	const size, codeEnd = 20, 24
	fields := stat(pid)
	return len(fields) > codeEnd && fields[size] != "0" && fields[codeEnd] == "0"
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// readSmall returns the start of a file, or "". It takes three system calls
// where [os.ReadFile] takes nine.
func readSmall(path string) string {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = syscall.Close(fd) }()
	var buf [1024]byte
	n, _ := syscall.Read(fd, buf[:])
	return string(buf[:max(n, 0)])
}
