package timeline

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"sync"

	"wicket/internal/files"

	"github.com/restic/chunker"
	"golang.org/x/sys/unix"
)

// A chunk is a piece of content, and its place in a pack.
type chunk struct {
	sum          [sha256.Size]byte
	pack         packID
	offset, size uint32
}

type packID uint64

func (id packID) String() string { return strconv.FormatUint(uint64(id), 36) }

func (c chunk) MarshalText() ([]byte, error) {
	fields := binary.BigEndian.AppendUint64(c.sum[:], uint64(c.pack))
	fields = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(fields, c.offset), c.size)
	return base64.RawURLEncoding.AppendEncode(nil, fields), nil
}

func (c *chunk) UnmarshalText(text []byte) error {
	fields, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(fields) != sha256.Size+16 {
		return errors.New("not a chunk")
	}
	place := fields[copy(c.sum[:], fields):]
	c.pack, c.offset, c.size = packID(binary.BigEndian.Uint64(place)), binary.BigEndian.Uint32(place[8:]), binary.BigEndian.Uint32(place[12:])
	if c.size > largestChunk {
		return errors.New("not a chunk")
	}
	return nil
}

// Chunks end where the content says, so an insertion changes only those around it. These numbers are part of the format.
const (
	smallestChunk = 256 << 10
	largestChunk  = 1 << 20
	averageBits   = 17
	polynomial    = chunker.Pol(0x3DA3358B4DC173)
)

var chunkBuffers = sync.Pool{New: func() any { return new([largestChunk]byte) }}

// split calls each with the chunks of content, in a buffer that it uses again.
func split(content io.Reader, each func([]byte) error) error {
	buffer := chunkBuffers.Get().(*[largestChunk]byte)
	defer chunkBuffers.Put(buffer)
	n, err := io.ReadFull(content, buffer[:smallestChunk])
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return each(buffer[:n])
	case err != nil:
		return err
	}
	content = io.MultiReader(bytes.NewReader(slices.Clone(buffer[:n])), content)
	pieces := chunker.New(content, polynomial, chunker.WithBoundaries(smallestChunk, largestChunk), chunker.WithAverageBits(averageBits))
	for {
		piece, err := pieces.Next(buffer[:])
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(piece.Data); err != nil {
			return err
		}
	}
}

// A descriptor reads a file with none of the calls that os.File adds for the poller.
type descriptor int

// openContent never follows a link, or waits on a pipe that took the file's place.
func openContent(path string) (descriptor, error) {
	path, done := files.Reach(path)
	defer done()
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return descriptor(fd), nil
}

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := unix.Read(int(d), buffer)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) close() { _ = unix.Close(int(d)) }

// ErrDamaged is the cause when a chunk does not match its hash.
var ErrDamaged = errors.New("its copy is damaged")

// writeTo writes a version's content, and checks each stored chunk first.
func (v *version) writeTo(to io.Writer) error {
	switch {
	case v.data != nil:
		_, err := to.Write(v.data)
		return err
	case v.disk != "":
		file, err := openContent(v.disk)
		if err != nil {
			return err
		}
		defer file.close()
		return split(file, func(data []byte) error { _, err := to.Write(data); return err })
	}
	buffer := chunkBuffers.Get().(*[largestChunk]byte)
	defer chunkBuffers.Put(buffer)
	for _, c := range v.Chunks {
		data := buffer[:c.size]
		path := v.step.packPath(c.pack)
		if readPack(path, c.offset, data) != nil || sha256.Sum256(data) != c.sum {
			return fmt.Errorf("%w (chunk %x of %s)", ErrDamaged, c.sum[:6], path)
		}
		if _, err := to.Write(data); err != nil {
			return err
		}
	}
	return nil
}

func (v *version) bytes() ([]byte, error) {
	var content bytes.Buffer
	err := v.writeTo(&content)
	return content.Bytes(), err
}

// digest gives chunks to content that is not stored, so that it can be compared with what is.
func (v *version) digest() {
	content := io.Reader(bytes.NewReader(v.data))
	if v.Chunks != nil || v.data == nil && v.disk == "" {
		return
	} else if v.data == nil {
		file, err := openContent(v.disk)
		if err != nil {
			return
		}
		defer file.close()
		content = file
	}
	var chunks []chunk
	if split(content, func(data []byte) error { chunks = append(chunks, chunk{sum: sha256.Sum256(data)}); return nil }) == nil {
		v.Chunks = chunks
	}
}

func readPack(path string, offset uint32, into []byte) error {
	pack, err := openContent(path)
	if err != nil {
		return err
	}
	defer pack.close()
	n, err := unix.Pread(int(pack), into, int64(offset))
	if err == nil && n < len(into) {
		return io.ErrUnexpectedEOF
	}
	return err
}
