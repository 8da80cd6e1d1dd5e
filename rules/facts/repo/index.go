package repo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// An Index is the list of files that git tracks. Nil tracks nothing.
type Index struct {
	Entries []Entry // sorted by name
	written int64
	byInode func() map[uint32]*Entry
}

// An Entry is one tracked file.
type Entry struct {
	Name         string
	object       string // the raw hash of its content
	mtime, ctime int64
	inode, size  uint32
	mode         uint32
	flags        uint32 // as in the file: the stage and assume-valid, then the extended flags
	Conflicted   bool
}

const submoduleMode = 0o160000

// IsSubmodule reports whether the entry stands for another repository.
func (e *Entry) IsSubmodule() bool { return e.mode == submoduleMode }

// Object returns the hash of the entry's content.
func (e *Entry) Object() string { return hex.EncodeToString([]byte(e.object)) }

// EntryOf returns an entry for the content with this hash.
func EntryOf(object string) *Entry {
	raw, _ := hex.DecodeString(object)
	return &Entry{object: string(raw)}
}

// Index returns the index as it is now. One that cannot be read tracks nothing,
// which makes every file count as unique.
func (r *Repo) Index() *Index {
	if r.GitDir == "" {
		return nil
	}
	path := r.GitDir + "/index"
	index := r.reader.indexes.Get(path, r.loadIndex)
	if index != splitIndex {
		return index
	}
	if listed, ok := r.reader.listed.Peek(path); ok || !r.reader.mayStartGit() {
		return listed
	}
	return r.reader.listed.Get(path, func(string) *Index { return newIndex(r.listIndex(), 0) })
}

func (r *Repo) loadIndex(path string) *Index {
	stamp, _ := files.Stat(path)
	if !stamp.IsRegular() {
		return nil
	}
	data, err := files.ReadAll(path)
	if err != nil {
		return nil
	}
	hashSize := sha1.Size
	if r.ConfigIn(r.Common+"/config").Get("extensions.objectformat") == "sha256" {
		hashSize = sha256.Size
	}
	entries, extensions := parseIndex(data, hashSize)
	if bytes.HasPrefix(extensions, []byte("link")) || bytes.HasPrefix(extensions, []byte("IEOT")) && bytes.Contains(extensions, []byte("link")) {
		return splitIndex
	}
	return newIndex(entries, stamp.Mtime)
}

// splitIndex stands for an index that only git can put together.
var splitIndex = &Index{}

func newIndex(entries []Entry, written int64) *Index {
	index := &Index{Entries: entries, written: written}
	index.byInode = sync.OnceValue(func() map[uint32]*Entry {
		byInode := make(map[uint32]*Entry, len(entries))
		for i := range entries {
			byInode[entries[i].inode] = &entries[i]
		}
		return byInode
	})
	return index
}

// parseIndex reads versions 2 to 4 of gitformat-index(5). The entries share data, which must not change.
func parseIndex(data []byte, hashSize int) (entries []Entry, extensions []byte) {
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return nil, nil
	}
	word := func(at int) uint32 { return binary.BigEndian.Uint32(data[at:]) }
	version, count, text := word(4), int(word(8)), unsafe.String(&data[0], len(data))
	fixed := 40 + hashSize + 2
	if version < 2 || version > 4 || count > len(data)/fixed {
		return nil, nil
	}
	entries = make([]Entry, count)
	at, previous := 12, ""
	for i := range entries {
		if at+fixed+2 > len(data) {
			return nil, nil
		}
		flags := data[at+fixed-2]
		entries[i] = Entry{
			ctime: int64(word(at))*1e9 + int64(word(at+4)), mtime: int64(word(at+8))*1e9 + int64(word(at+12)),
			inode: word(at + 20), mode: word(at + 24), size: word(at + 36),
			object: text[at+40 : at+40+hashSize], Conflicted: flags&0x30 != 0,
		}
		name := at + fixed
		entries[i].flags = uint32(flags) << 8
		if flags&0x40 != 0 {
			entries[i].flags |= uint32(data[name])
			name += 2
		}
		shared := 0
		if version == 4 {
			drop, length := varint(data[name:])
			shared, name = len(previous)-drop, name+length
		}
		length := strings.IndexByte(text[name:], 0)
		if length < 0 || shared < 0 {
			return nil, nil
		}
		entries[i].Name = previous[:shared] + text[name:name+length]
		// Look-ups rely on the order. Only a split index, which is read another way, has nameless entries.
		if entries[i].Name < previous {
			return nil, nil
		}
		previous = entries[i].Name
		if version == 4 {
			at = name + length + 1
		} else {
			at += (name + length - at + 8) &^ 7
		}
	}
	return entries, data[min(at, len(data)):]
}

// varint reads git's own encoding, in which each further byte adds one.
func varint(data []byte) (value, length int) {
	for _, b := range data[:min(len(data), 4)] {
		value, length = value<<7|int(b&0x7f), length+1
		if b < 0x80 {
			break
		}
		value++
	}
	return value, length
}

// listIndex has git put a split index together. The entries carry no times, so each comparison reads the file.
func (r *Repo) listIndex() []Entry {
	out, _ := r.Git("", "ls-files", "--stage", "-z")
	var entries []Entry
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			mode, _ := strconv.ParseUint(fields[0], 8, 32)
			object, _ := hex.DecodeString(fields[1])
			entries = append(entries, Entry{Name: name, object: string(object), mode: uint32(mode), flags: uint32(fields[2][0]-'0') << 12, Conflicted: fields[2] != "0"})
		}
	}
	return entries
}

// search finds a name, leaving out the first skip bytes of each entry's.
func (x *Index) search(skip int, name string) (int, bool) {
	if x == nil {
		return 0, false
	}
	low, high := 0, len(x.Entries)
	for low < high {
		if middle := (low + high) / 2; x.Entries[middle].Name[skip:] < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(x.Entries) && x.Entries[low].Name[skip:] == name
}

// Find returns the entry for a file, or nil.
func (x *Index) Find(rel string) *Entry {
	if at, ok := x.search(0, rel); ok {
		return &x.Entries[at]
	}
	return nil
}

// Next is Find for prefix+name, in an index whose entries all start with prefix.
// It looks at position first and then moves it on, which spares names in order the search.
func (x *Index) Next(prefix, name string, position *int) *Entry {
	at := *position
	if x == nil || at >= len(x.Entries) || x.Entries[at].Name[len(prefix):] != name {
		var ok bool
		at, ok = x.search(len(prefix), name)
		if !ok {
			return nil
		}
	}
	*position = at + 1
	return &x.Entries[at]
}

// Under returns the part of the index that is in a folder.
func (x *Index) Under(dir string) *Index {
	if x == nil || dir == "" {
		return x
	}
	first, _ := x.search(0, dir+"/")
	end, _ := x.search(0, dir+"0") // the character after the slash
	return &Index{x.Entries[first:end], x.written, x.byInode}
}

// All returns the entries, with a conflicted file once.
func (x *Index) All() []Entry {
	if x == nil {
		return nil
	}
	if !slices.ContainsFunc(x.Entries, func(e Entry) bool { return e.Conflicted }) {
		return x.Entries
	}
	return slices.CompactFunc(slices.Clone(x.Entries), func(a, b Entry) bool { return a.Name == b.Name })
}

// Empty reports whether nothing is tracked.
func (x *Index) Empty() bool { return x == nil || len(x.Entries) == 0 }

// Renamed returns the entry of the tracked file that now has this stamp under another name, or nil.
func (x *Index) Renamed(stamp files.Stamp) *Entry {
	if x == nil {
		return nil
	}
	if entry := x.byInode()[uint32(stamp.Inode)]; entry != nil && entry.mtime == stamp.Mtime {
		return entry
	}
	return nil
}

// Fresh reports whether a file's stamp alone proves that it holds the entry's content.
func (x *Index) Fresh(entry *Entry, stamp files.Stamp) bool {
	// A file written in the same tick as the index may have changed again unseen.
	return !entry.Conflicted && entry.mtime == stamp.Mtime && entry.ctime == stamp.Ctime && entry.size == uint32(stamp.Size) &&
		entry.inode == uint32(stamp.Inode) && entry.mtime < x.written
}

// largestText bounds the files that are compared again with Unix line ends.
const largestText = 8 << 20

// Holds reports whether the file at path has the entry's content. Filters are
// never run, so a filtered file that was touched counts as modified.
func (e *Entry) Holds(path string, stamp files.Stamp) bool {
	if e.Conflicted || e.size != 0 && e.size != uint32(stamp.Size) {
		return false
	}
	if stamp.IsLink() {
		target, err := os.Readlink(path)
		return err == nil && e.hashes(strings.NewReader(target), int64(len(target)))
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if !stamp.IsRegular() {
		return false
	}
	if stamp.Size > largestText {
		return e.hashes(file, stamp.Size)
	}
	content := make([]byte, stamp.Size)
	if _, err := io.ReadFull(file, content); err != nil {
		return false
	}
	if e.hashes(bytes.NewReader(content), stamp.Size) {
		return true
	}
	unixText := bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return len(unixText) < len(content) && e.hashes(bytes.NewReader(unixText), int64(len(unixText)))
}

func (e *Entry) hashes(content io.Reader, size int64) bool {
	var sum hash.Hash
	if len(e.object) == sha256.Size {
		sum = sha256.New()
	} else {
		sum = sha1.New()
	}
	_, _ = io.WriteString(sum, "blob "+strconv.FormatInt(size, 10)+"\x00")
	_, err := io.Copy(sum, content)
	return err == nil && string(sum.Sum(nil)) == e.object
}

// WroteLast reports whether git wrote the index since a time, and nobody has touched a file after that.
func (x *Index) WroteLast(stamp files.Stamp, since time.Time) bool {
	return x.written > since.UnixNano() && stamp.Ctime <= x.written
}
