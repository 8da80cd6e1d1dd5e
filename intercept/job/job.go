// Package job waits for the agent as a shell would, and for what it leaves behind.
package job

import (
	"os"
	"os/signal"
	"syscall"
)

// Wait calls changed each time that the agent stops, and once when it ends. It returns when
// no guarded process is left. It must run on the main thread, where the kernel puts orphans.
func Wait(agent int, changed func(syscall.WaitStatus)) {
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	defer signal.Stop(children)
	for {
		pid, status, orphans := reap(agent)
		switch {
		case pid == 0 && agent == 0 && !orphans:
			return
		case pid == 0:
			<-children
		case pid == agent:
			if changed(status); !status.Stopped() {
				agent = 0
			}
		}
	}
}
