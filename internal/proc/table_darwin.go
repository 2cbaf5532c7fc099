package proc

import (
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// endWithParent does nothing: macOS has no such signal. [Reap] makes up for it.
func endWithParent(*syscall.SysProcAttr) {}

// processes returns the running processes.
func processes(int, time.Time) (table []process) {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range rows {
		if p, ok := fromKernel(&rows[i]); ok {
			table = append(table, p)
		}
	}
	return table
}

func lookUp(pid int) (p process, running bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return fromKernel(row)
}

func fromKernel(row *unix.KinfoProc) (p process, running bool) {
	const zombie = 5 // SZOMB
	start := row.Proc.P_starttime
	p.ID = ID{PID: int(row.Proc.P_pid), Start: fmt.Sprintf("%d.%06d", start.Sec, start.Usec)}
	p.parent = int(row.Eproc.Ppid)
	p.session, _ = unix.Getsid(p.PID)
	return p, p.PID > 0 && row.Proc.P_stat != zombie
}

// environment returns the arguments and variables with which a process started,
// each between two NULs.
func environment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}
