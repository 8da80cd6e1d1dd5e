package kernel

import (
	"os/exec"
	"runtime"
)

// RunUnjudged runs a command under the filter, and lets each trapped call go on unread.
// The benchmark takes that for the least that any supervisor costs.
func RunUnjudged(cmd *exec.Cmd, wakeSynchronously bool) error {
	PauseCollector()
	installed, ended := make(chan listener), make(chan error)
	go func() {
		runtime.LockOSThread()
		fd, err := install(filterProgram(true, nil))
		if err == nil {
			installed <- listener(fd)
			err = cmd.Run()
		}
		ended <- err
	}()
	go func() {
		runtime.LockOSThread()
		l := <-installed
		l.wakeSynchronously(wakeSynchronously)
		for n := new(notification); ; {
			if l.receive(n) == 0 {
				l.proceed(n.id)
			}
		}
	}()
	return <-ended
}
