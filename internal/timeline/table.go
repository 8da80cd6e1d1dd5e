package timeline

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// A table is a sparse file of fixed size, shared by all sessions and read in place: there is nothing
// to load or compact. A key picks a bucket, and a full bucket drops its oldest slot.
type table struct {
	path string
	mu   sync.Mutex
	file *os.File

	missing time.Time // when it was last found not to exist
}

const (
	buckets     = 1 << 14
	bucketSlots = 21
	slotBytes   = 24
	bucketBytes = 512 // so that no bucket spans two disk sectors
)

type slot struct {
	key, value uint64
	stored     uint32 // Unix minutes
	extra      uint32
}

func digest(name string, numbers ...uint64) uint64 {
	data := make([]byte, 0, 128)
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint64(data, n)
	}
	h := fnv.New64a()
	_, _ = h.Write(append(data, name...))
	return h.Sum64()
}

type bucket [bucketBytes]byte

func bucketOffset(key uint64) int64 { return int64((key^key>>32)%buckets) * bucketBytes }

func (b *bucket) slot(i int) slot {
	data, le := b[i*slotBytes:], binary.LittleEndian
	return slot{le.Uint64(data), le.Uint64(data[8:]), le.Uint32(data[16:]), le.Uint32(data[20:])}
}

func (b *bucket) set(i int, s slot) {
	data, le := b[i*slotBytes:], binary.LittleEndian
	le.PutUint64(data, s.key)
	le.PutUint64(data[8:], s.value)
	le.PutUint32(data[16:], s.stored)
	le.PutUint32(data[20:], s.extra)
}

// place returns the slot that holds key, or else the oldest.
func (b *bucket) place(key uint64) (i int, found bool) {
	oldest, oldestTime := 0, ^uint32(0)
	for i := range bucketSlots {
		s := b.slot(i)
		if s.key == key {
			return i, true
		}
		if s.stored < oldestTime {
			oldest, oldestTime = i, s.stored
		}
	}
	return oldest, false
}

func (t *table) open(create bool) (_ *os.File, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		return t.file, nil
	}
	if !create && time.Since(t.missing) < time.Millisecond {
		return nil, os.ErrNotExist
	}
	flags := os.O_RDWR
	if create {
		flags |= os.O_CREATE
		if err := os.MkdirAll(files.Parent(t.path), 0o700); err != nil {
			return nil, err
		}
	}
	t.file, err = os.OpenFile(t.path, flags, 0o600)
	if err != nil {
		t.missing = time.Now()
	}
	return t.file, err
}

// get takes no lock: a slot that is read while it is written matches nothing.
func (t *table) get(key uint64) (slot, bool) {
	file, err := t.open(false)
	if err != nil {
		return slot{}, false
	}
	var b bucket
	_, _ = file.ReadAt(b[:], bucketOffset(key))
	i, found := b.place(key)
	return b.slot(i), found
}

func (t *table) put(slots []slot) error {
	if len(slots) == 0 {
		return nil
	}
	file, err := t.open(true)
	if err != nil {
		return err
	}
	// Without the lock, two sessions at one bucket could lose a slot, no more.
	_ = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	defer func() { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }()
	now := uint32(time.Now().Unix() / 60)
	for _, s := range slots {
		var b bucket
		if _, err := file.ReadAt(b[:], bucketOffset(s.key)); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		i, _ := b.place(s.key)
		s.stored = now
		b.set(i, s)
		if _, err := file.WriteAt(b[:], bucketOffset(s.key)); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		_ = t.file.Close()
		t.file = nil
	}
}
