package timeline

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"wicket/internal/action"
)

// Small files share a pack until it has this size. A larger file has its own, and so can be evicted alone.
const (
	sharedPackBytes = 16 << 20
	largestPack     = 1 << 30
)

// A pack is a file of chunks that this process appends to.
type pack struct {
	id   packID
	file *os.File
	size int64
}

// A packer stores content for one recorder. Equal chunks are stored once.
type packer struct {
	store  *Store
	hints  table // from a chunk's hash to where it may be found
	fresh  map[uint64]slot
	shared map[action.Worth]*pack
	made   []packID
}

// A holder keeps packs alive by hard links in its folder. A pack with no holder is garbage.
type holder struct {
	dir   string
	links map[link]bool
}

type link struct {
	worth action.Worth
	pack  packID
}

func (l link) String() string { return strconv.Itoa(int(l.worth)) + "-" + l.pack.String() }

func (h *holder) hold(store *Store, l link) error {
	if h.links[l] {
		return nil
	}
	if err := os.Link(store.packPath(l.pack), h.dir+"/"+l.String()); err != nil {
		return err
	}
	h.links[l] = true
	return nil
}

// holdAll reports whether content that was stored earlier is still there, and now held.
func (h *holder) holdAll(store *Store, v *version, worth action.Worth) bool {
	return !slices.ContainsFunc(v.Chunks, func(c chunk) bool { return h.hold(store, link{worth, c.pack}) != nil })
}

// releaseAllBut drops the links that no version needs.
func (h *holder) releaseAllBut(needed map[link]bool) {
	for l := range h.links {
		if !needed[l] {
			_ = os.Remove(h.dir + "/" + l.String())
			delete(h.links, l)
		}
	}
}

// keepFile stores the file that v describes, and fills in its chunks.
func (p *packer) keepFile(h *holder, path string, v *version, worth action.Worth) error {
	if v.Size > p.store.limits.FileBytes {
		return fmt.Errorf("%s is larger than undo_file_bytes", path)
	}
	file, err := openContent(path)
	if err != nil {
		return err
	}
	defer file.close()
	if err := p.keep(h, io.LimitReader(file, v.Size), v, worth); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (p *packer) keep(h *holder, content io.Reader, v *version, worth action.Worth) error {
	var own *pack
	defer func() { own.close() }()
	var chunks []chunk
	var size int64
	err := split(content, func(data []byte) (err error) {
		c := chunk{sum: sha256.Sum256(data), size: uint32(len(data))}
		switch {
		case p.find(h, &c, data, worth):
		case v.Size > largestChunk || len(chunks) > 4:
			own, err = p.append(h, own, largestPack, &c, data, worth)
		default:
			p.shared[worth], err = p.append(h, p.shared[worth], sharedPackBytes, &c, data, worth)
		}
		chunks, size = append(chunks, c), size+int64(len(data))
		return err
	})
	if err == nil {
		v.Chunks, v.Size = chunks, size
	}
	return err
}

// find looks for a chunk in the store. A hint counts only once the bytes there have been compared.
func (p *packer) find(h *holder, c *chunk, data []byte, worth action.Worth) bool {
	key := binary.LittleEndian.Uint64(c.sum[:])
	hint, ok := p.fresh[key]
	if !ok {
		hint, ok = p.hints.get(key)
	}
	if !ok {
		return false
	}
	c.pack, c.offset = packID(hint.value), hint.extra
	buffer := chunkBuffers.Get().(*[largestChunk]byte)
	defer chunkBuffers.Put(buffer)
	stored := buffer[:len(data)]
	return readPack(p.store.packPath(c.pack), c.offset, stored) == nil && bytes.Equal(stored, data) && h.hold(p.store, link{worth, c.pack}) == nil
}

// append writes a chunk to a pack, or to a new one if that is full or has been evicted, and returns the pack that it used.
func (p *packer) append(h *holder, to *pack, limit int64, c *chunk, data []byte, worth action.Worth) (_ *pack, err error) {
	if err := p.store.reserve(int64(len(data))); err != nil {
		return to, err
	}
	if to == nil || to.size > limit || h.hold(p.store, link{worth, to.id}) != nil {
		to.close()
		to, err = p.create(h, worth)
		if err != nil {
			return nil, err
		}
	}
	if _, err := to.file.WriteAt(data, to.size); err != nil {
		return to, errors.Join(err, to.file.Truncate(to.size))
	}
	c.pack, c.offset = to.id, uint32(to.size)
	to.size += int64(len(data))
	key := binary.LittleEndian.Uint64(c.sum[:])
	p.fresh[key] = slot{key: key, value: uint64(c.pack), extra: c.offset}
	return to, nil
}

// create makes a pack in its holder's folder first, so that it never looks like garbage.
func (p *packer) create(h *holder, worth action.Worth) (*pack, error) {
	l := link{worth, packID(rand.Uint64() | 1)}
	file, err := os.OpenFile(h.dir+"/"+l.String(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	h.links[l], p.made = true, append(p.made, l.pack)
	if err := os.Link(file.Name(), p.store.packPath(l.pack)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &pack{id: l.pack, file: file}, nil
}

func (p *pack) close() {
	if p != nil {
		_ = p.file.Close()
	}
}

// publish lets other sessions find what was stored.
func (p *packer) publish() {
	_ = p.hints.put(slices.Collect(maps.Values(p.fresh))) // without hints, content is only stored twice
	clear(p.fresh)
}

func (p *packer) close() {
	p.publish()
	for _, open := range p.shared {
		open.close()
	}
	clear(p.shared)
	for _, id := range p.made {
		p.store.grow(-p.store.collect(id.String()))
	}
	p.made = nil
	p.hints.close()
}
