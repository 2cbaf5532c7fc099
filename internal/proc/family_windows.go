package proc

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// interrupt is the one signal that Windows can send to another process.
const interrupt = syscall.SIGKILL

// A family is a process that belay started, and its descendants. They share a
// job object, which Windows ends when belay does.
type family struct {
	terminal bool
	marker   string
	job      windows.Handle
}

// orphans returns an empty family, since none outlives its belay.
func orphans(string, ID) *family { return &family{} }

func (f *family) start(cmd *exec.Cmd) (err error) {
	if f.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	if !f.terminal {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, err = windows.SetInformationJobObject(f.job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		f.release()
		return err
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(h uintptr) { joinErr = windows.AssignProcessToJobObject(f.job, windows.Handle(h)) })
	// A process that has ended already cannot join, and need not.
	if err = errors.Join(err, joinErr); err != nil && identify(cmd.Process.Pid).Alive() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		f.release()
		return err
	}
	return nil
}

func (f *family) release() { _ = windows.CloseHandle(f.job) }

func (f *family) end() (ended int) {
	if f.job != 0 {
		_ = windows.TerminateJobObject(f.job, 128+uint32(syscall.SIGKILL))
	}
	return 0
}

// identify returns an ID with no start if the process is not running.
func identify(pid int) ID {
	id := ID{PID: pid}
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return id
	}
	defer func() { _ = windows.CloseHandle(h) }()
	var created, unused windows.Filetime
	state, _ := windows.WaitForSingleObject(h, 0)
	if state == uint32(windows.WAIT_TIMEOUT) && windows.GetProcessTimes(h, &created, &unused, &unused, &unused) == nil {
		id.Start = strconv.FormatInt(created.Nanoseconds(), 10)
	}
	return id
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// drain waits a little for the pipe to end, since a read from it can have no
// deadline here.
func (o *output) drain() {
	select {
	case <-o.done:
	case <-time.After(grace):
		_ = o.from.Close()
		<-o.done
	}
}
