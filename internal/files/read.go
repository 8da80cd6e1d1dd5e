package files

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxText is the size of the largest file that ReadText takes.
const MaxText = 1 << 20

// ReadStart returns up to limit bytes of a regular file. It refuses a pipe, which some password managers put
// in place of .env: reading one would block, or use up what was meant for the user's program.
func ReadStart(path string, limit int64) ([]byte, error) {
	path, done := Reach(path)
	defer done()
	info, err := os.Stat(path)
	if err != nil {
		return nil, Checked(err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, Checked(err)
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.Bytes(), Checked(err)
}

// ReadAll returns the whole of a regular file.
func ReadAll(path string) ([]byte, error) { return ReadStart(path, math.MaxInt64) }

// ReadText returns a small settings file as UTF-8 with Unix line ends.
func ReadText(path string) (string, error) {
	content, err := ReadStart(path, MaxText+1)
	if len(content) > MaxText {
		return "", fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return strings.ReplaceAll(Text(content), "\r\n", "\n"), err
}

// TextReader reads as UTF-8 whatever encoding a byte order mark announces, and drops the mark.
func TextReader(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}

// TextWriter is TextReader for text that is written.
func TextWriter(destination io.Writer) io.WriteCloser {
	return transform.NewWriter(destination, unicode.BOMOverride(transform.Nop))
}

// Text is TextReader for content that is in memory.
func Text[T string | []byte](content T) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return text
}

// ReadDir is os.ReadDir, with its faults noted.
func ReadDir(dir string) ([]fs.DirEntry, error) {
	dir, done := Reach(dir)
	defer done()
	entries, err := os.ReadDir(dir)
	return entries, Checked(err)
}

// Readlink returns a link's target, or "".
func Readlink(path string) string {
	path, done := Reach(path)
	defer done()
	target, err := os.Readlink(path)
	_ = Checked(err)
	return target
}
