package timeline

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
)

const (
	sweepEvery = time.Hour
	stepBytes  = 8 << 10 // a step's folder and journal take two blocks at least
	// horizonName is a file in a project's folder, dated as the newest step that has been removed.
	horizonName = "horizon"
)

// usage is this process's view of the store's size. A file holds the total for all sessions, so
// that the store is measured only when it is full, and once in a while for age and for what crashes left.
type usage struct {
	mu        sync.Mutex
	total     int64
	uncounted int64
	known     bool
}

var errFull = errors.New("the timeline is full of your own work, and of this step's. Raise undo_bytes")

// reserve makes room for more content.
func (s *Store) reserve(size int64) error {
	u := &s.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uncounted += size
	if u.known && u.total+u.uncounted <= s.limits.Bytes && u.uncounted < s.limits.Bytes/32 {
		return nil
	}
	s.count(false, size)
	if u.total > s.limits.Bytes {
		u.uncounted -= size
		return errFull
	}
	return nil
}

func (s *Store) grow(size int64) {
	s.usage.mu.Lock()
	defer s.usage.mu.Unlock()
	s.usage.uncounted += size
}

// tidy adds what was stored to the total, and removes what has grown too old.
func (s *Store) tidy() {
	s.usage.mu.Lock()
	defer s.usage.mu.Unlock()
	s.count(true, 0)
}

// count brings the total up to date. What is reserved is in it, and not yet on disk.
func (s *Store) count(idle bool, reserved int64) {
	u := &s.usage
	file, err := os.OpenFile(s.dir+"/usage", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return // the next sweep measures
	}
	defer file.Close()
	_ = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	var swept int64
	u.total = 0
	_, _ = fmt.Fscan(file, &u.total, &swept)
	u.total, u.uncounted, u.known = u.total+u.uncounted, 0, true
	if u.total > s.limits.Bytes || idle && s.limits != Unlimited && time.Since(time.Unix(0, swept)).Abs() > min(sweepEvery, s.limits.Age) {
		u.total, swept = s.sweep(reserved), time.Now().UnixNano()
	}
	_, _ = file.WriteAt(fmt.Appendf(nil, "%20d %20d\n", u.total, swept), 0)
}

// sweep removes what is too old, then evicts by worth what does not fit, and returns the size of the rest with what is reserved.
func (s *Store) sweep(reserved int64) (total int64) {
	total = reserved
	for _, dir := range entriesOf(s.dir + "/sessions") {
		if !inUse(dir) {
			_ = os.RemoveAll(dir)
		}
	}
	var steps []string
	for _, dir := range s.stepDirs("*") {
		if at := timeOfStep(dir); time.Since(at) > s.limits.Age && !inUse(dir) {
			removeStep(dir, at)
			continue
		}
		stamp, _ := files.Stat(dir + "/" + journalName)
		steps, total = append(steps, dir), total+stepBytes+stamp.Size
	}
	for _, path := range entriesOf(s.dir + "/packs") {
		s.collect(files.Base(path))
		stamp, _ := files.Stat(path)
		total += stamp.Size
	}
	// Some room is freed beyond the need, or every next copy would start a sweep.
	goal := s.limits.Bytes / 10 * 8
	for worth := action.ToolState; worth < action.Personal; worth++ {
		for _, dir := range steps {
			if total <= goal || worth > action.Output && total <= s.limits.Bytes/20*19 {
				break
			}
			total -= s.evict(dir, worth)
		}
	}
	return total
}

func removeStep(dir string, at time.Time) {
	horizon := files.Parent(dir) + "/" + horizonName
	if os.WriteFile(horizon, nil, 0o600) == nil && os.Chtimes(horizon, at, at) == nil {
		_ = os.Remove(dir + "/" + journalName) // first, so that a step is never seen half there
		_ = os.RemoveAll(dir)
	}
}

// evict drops a step's content of one worth, and returns the room that this made.
func (s *Store) evict(dir string, worth action.Worth) (freed int64) {
	digit := strconv.Itoa(int(worth))
	links := slices.DeleteFunc(entriesOf(dir), func(path string) bool { return !strings.HasPrefix(files.Base(path), digit+"-") })
	if len(links) == 0 || inUse(dir) || os.WriteFile(dir+"/"+evictedPrefix+digit, nil, 0o600) != nil {
		return 0
	}
	for _, path := range links {
		_ = os.Remove(path)
		freed += s.collect(strings.TrimPrefix(files.Base(path), digit+"-"))
	}
	return freed
}

// collect removes a pack if nothing holds it, and returns the room that this made.
func (s *Store) collect(name string) int64 {
	var stat unix.Stat_t
	path := s.dir + "/packs/" + name
	if unix.Stat(path, &stat) == nil && stat.Nlink == 1 && os.Remove(path) == nil {
		return stat.Size
	}
	return 0
}
