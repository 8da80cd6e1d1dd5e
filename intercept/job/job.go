// Package job waits for the agent as a shell would, and for what it leaves behind.
package job

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

var reaping sync.RWMutex

// PauseReaping keeps Wait from taking a ptrace stop that another thread waits for,
// until the returned function is called.
func PauseReaping() (resume func()) {
	reaping.RLock()
	return reaping.RUnlock
}

// Wait calls changed each time that the agent stops, and once when it ends. It returns when
// no guarded process is left. It must run on the main thread, where the kernel puts orphans.
func Wait(agent int, changed func(syscall.WaitStatus)) {
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	defer signal.Stop(children)
	for {
		statuses, more := reap(agent)
		for _, status := range statuses {
			if changed(status); !status.Stopped() {
				agent = 0
			}
		}
		if !more && agent == 0 {
			return
		}
		<-children
	}
}

// reap collects the agent and orphans, but not the programs that wicket runs itself and waits for.
func reap(agent int) (agents []syscall.WaitStatus, more bool) {
	reaping.Lock()
	defer reaping.Unlock()
	var status syscall.WaitStatus
	if agent != 0 {
		if pid, _ := syscall.Wait4(agent, &status, syscall.WNOHANG|syscall.WUNTRACED, nil); pid == agent {
			agents = append(agents, status)
		}
	}
	for {
		pid, err := reapOrphan(&status)
		if pid == agent && agent != 0 {
			agents = append(agents, status)
		} else if pid <= 0 && !errors.Is(err, syscall.EINTR) {
			return agents, err == nil
		}
	}
}
