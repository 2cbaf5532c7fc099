//go:build unix

package proc

import (
	"syscall"
	"time"
)

// pipeCapacity is the most that Linux lets a user put in a pipe.
const pipeCapacity = 1 << 20

// drain stops the copying and passes on what the pipe holds now. It does not
// wait for the pipe to end, since a stray process may hold it open for ever.
func (o *output) drain() {
	_ = o.from.SetReadDeadline(time.Unix(1, 0))
	<-o.done
	conn, err := o.from.SyscallConn()
	if err != nil {
		return
	}
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	_ = conn.Control(func(fd uintptr) {
		for left := pipeCapacity; left > 0; {
			n, _ := syscall.Read(int(fd), buf[:]) // never blocks: see os.Pipe
			if n <= 0 {
				return
			}
			o.pass(buf[:n])
			left -= n
		}
	})
}
