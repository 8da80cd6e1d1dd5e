package files

import (
	"sync"
	"time"
)

// A Cache holds what was parsed from files, and parses a file again whenever
// it may have changed. The zero value is ready, and safe for concurrent use.
type Cache[T any] struct{ entries sync.Map }

type cacheEntry[T any] struct {
	stamp Stamp
	value T
}

// Get returns what load makes of the file or folder at path, or the zero value
// if nothing is there. It costs one stat while nothing changes.
func (c *Cache[T]) Get(path string, load func(path string) T) T {
	stamp, ok := Stat(path)
	if !ok {
		var none T
		return none
	}
	if held, ok := c.entries.Load(path); ok {
		if entry := held.(*cacheEntry[T]); entry.stamp == stamp {
			return entry.value
		}
	}
	settled, faults := stamp.Settled(), Faults()
	value := load(path)
	if settled && Faults() == faults {
		c.entries.Store(path, &cacheEntry[T]{stamp, value})
	}
	return value
}

// Forget makes the next Get of path load it.
func (c *Cache[T]) Forget(path string) { c.entries.Delete(path) }

// Peek is Get for a caller that cannot load: it reports whether the value is at hand.
func (c *Cache[T]) Peek(path string) (value T, ok bool) {
	stamp, _ := Stat(path)
	if held, ok := c.entries.Load(path); ok && held.(*cacheEntry[T]).stamp == stamp {
		return held.(*cacheEntry[T]).value, true
	}
	return value, false
}

// Recent holds answers that take many looks at the disk, for the moment in which one program asks them of a thousand files.
// Use it only where an answer that old does no harm. The zero value is ready, and safe for concurrent use.
type Recent[T any] struct {
	mu      sync.Mutex
	since   time.Time
	answers map[string]T
}

const recently = 800 * time.Microsecond // less than it takes to start a program

// Get returns what find said for this key a moment ago, or says now.
func (r *Recent[T]) Get(key string, find func() T) T {
	r.mu.Lock()
	if r.answers == nil || time.Since(r.since) > recently {
		r.answers, r.since = map[string]T{}, time.Now()
	}
	answers := r.answers
	answer, known := answers[key]
	r.mu.Unlock()
	if known {
		return answer
	}
	faults := Faults()
	answer = find()
	if Faults() == faults {
		r.mu.Lock()
		answers[key] = answer
		r.mu.Unlock()
	}
	return answer
}
