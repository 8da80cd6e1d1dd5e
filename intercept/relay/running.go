package relay

import "sync"

// Not a WaitGroup, since a stream may start while Wait waits.
var (
	running int
	changed = sync.NewCond(&sync.Mutex{})
)

func count(streams int) {
	changed.L.Lock()
	defer changed.L.Unlock()
	running += streams
	changed.Broadcast()
}

// Wait returns when every stream has ended. A daemon that still wrote to one would die of SIGPIPE without its relay.
func Wait() {
	changed.L.Lock()
	defer changed.L.Unlock()
	for running > 0 {
		changed.Wait()
	}
}
