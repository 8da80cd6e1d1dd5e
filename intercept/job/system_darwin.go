package job

import "syscall"

// AdoptOrphans does nothing: here they go to launchd.
func AdoptOrphans() {}

// Seal does nothing: here one process cannot trace another unasked.
func Seal() {}

// reap collects one change of the agent, if there is one.
func reap(agent int) (pid int, status syscall.WaitStatus, orphans bool) {
	if agent != 0 {
		pid, _ = syscall.Wait4(agent, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
	}
	return max(pid, 0), status, false
}
