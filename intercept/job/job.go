// Package job waits for the agent as a shell would, and for what it leaves behind.
package job

import (
	"os"
	"os/signal"
	"syscall"
)

// Wait calls stopped each time that the agent stops, and ended once, saying whether it left others running.
// It returns when no guarded process is left. It must run on the main thread, where the kernel puts orphans.
func Wait(agent int, stopped func(), ended func(status syscall.WaitStatus, others bool)) {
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
		case pid == agent && status.Stopped():
			stopped()
		case pid == agent:
			for agent = 0; pid != 0; {
				pid, _, orphans = reap(0)
			}
			ended(status, orphans)
		}
	}
}
