package relay

import "golang.org/x/sys/unix"

// capacity is the most that a source holds. A writer may have grown its pipe.
func capacity(source int) int {
	size, _ := unix.FcntlInt(uintptr(source), unix.F_GETPIPE_SZ, 0)
	return max(size, 2*chunkSize)
}
