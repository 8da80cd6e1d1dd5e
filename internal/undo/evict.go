package undo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	blockBytes = 4096
	sweepEvery = time.Hour
)

func onDisk(size int64) int64 { return (size + blockBytes - 1) / blockBytes * blockBytes }

// countSoon adds what was kept to the store's total, away from the caller's path.
// A failure leaves the work to the next sweep.
func (s *Store) countSoon() {
	grown := s.uncounted.Swap(0)
	s.counting.Go(func() { _ = s.count(grown) })
}

// count keeps a running total for all sessions, so that the store is measured
// only when it is full, and once in a while for age and for what crashes left.
func (s *Store) count(grown int64) error {
	file, err := os.OpenFile(filepath.Join(s.dir, "usage"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	var total, swept int64
	_, _ = fmt.Fscan(file, &total, &swept)
	total += grown
	if total > s.limits.Bytes || time.Since(time.Unix(0, swept)).Abs() > min(sweepEvery, s.limits.Age) {
		total, swept = s.sweep(), time.Now().UnixNano()
	}
	_, err = file.WriteAt(fmt.Appendf(nil, "%20d %20d\n", total, swept), 0)
	return err
}

// A tenant is the batches of one request, which are evicted together.
type tenant struct {
	dirs     []string
	bytes    int64
	time     time.Time
	approved bool
	busy     bool
}

// sweep evicts what is too old, and then what does not fit, and returns the size of the rest.
func (s *Store) sweep() (total int64) {
	tenants := s.tenants()
	var approved int64
	for _, t := range tenants {
		total += t.bytes
		if t.approved {
			approved += t.bytes
		}
	}
	evict := func(should func(*tenant) bool) {
		tenants = slices.DeleteFunc(tenants, func(t *tenant) bool {
			if t.busy || !should(t) {
				return false
			}
			for _, dir := range t.dirs {
				// With its journal gone first, a batch is never seen half there.
				_ = os.Remove(filepath.Join(dir, journalName))
				_ = os.RemoveAll(dir)
			}
			total -= t.bytes
			if t.approved {
				approved -= t.bytes
			}
			return true
		})
	}
	evict(func(t *tenant) bool { return time.Since(t.time) > s.limits.Age })
	if total <= s.limits.Bytes || len(tenants) == 0 {
		return total
	}
	// Some room is freed beyond the need, or every next copy would start a sweep.
	// It also leaves a tenth for edits when approved requests fill the rest.
	goal, newest := s.limits.Bytes/10*9, tenants[len(tenants)-1]
	evict(func(t *tenant) bool {
		return t != newest && t.approved && approved > max(goal, min(t.bytes, s.limits.Bytes))
	})
	evict(func(t *tenant) bool { return t != newest && !t.approved && total > goal })
	evict(func(t *tenant) bool { return !t.approved && total > s.limits.Bytes })
	return total
}

// tenants measures the store, oldest request first.
func (s *Store) tenants() []*tenant {
	var tenants []*tenant
	byRequest := map[string]*tenant{}
	folders, _ := os.ReadDir(s.dir)
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		dir := filepath.Join(s.dir, folder.Name())
		head, busy := peek(dir)
		if head.Request == "" {
			// The batch is being made this moment, or is what a crash left.
			info, err := folder.Info()
			head.Request, busy = dir, err != nil || time.Since(info.ModTime()) < time.Minute
		}
		t := byRequest[head.Request]
		if t == nil {
			t = &tenant{}
			byRequest[head.Request], tenants = t, append(tenants, t)
		}
		t.dirs, t.bytes, t.time = append(t.dirs, dir), t.bytes+measure(dir), head.Time
		t.approved, t.busy = t.approved || head.Approved, t.busy || busy
	}
	slices.SortStableFunc(tenants, func(a, b *tenant) int { return a.time.Compare(b.time) })
	return tenants
}

// peek returns a batch's header, and whether a session is using the batch.
func peek(dir string) (head header, busy bool) {
	file, err := os.Open(filepath.Join(dir, journalName))
	if err != nil {
		return head, false
	}
	defer file.Close()
	_ = json.NewDecoder(file).Decode(&head)
	return head, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK
}

func measure(dir string) int64 {
	size := int64(blockBytes)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += onDisk(info.Size())
		}
	}
	return size
}
