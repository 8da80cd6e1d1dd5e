package job

import "syscall"

// AdoptOrphans does nothing: here they go to launchd.
func AdoptOrphans() {}

// Seal does nothing: here one process cannot trace another unasked.
func Seal() {}

func reapOrphan(*syscall.WaitStatus) (int, error) { return 0, syscall.ECHILD }
