package undo

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"syscall"
)

// openContent never follows a link or waits on a pipe that took the file's place.
func openContent(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// copyFile copies up to size bytes to a new private file, which it removes on failure.
func copyFile(from, to string, size int64) (int64, error) {
	if cloned, ok := clone(from, to); ok {
		return cloned, nil
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = fill(target, from, size)
	if err != nil {
		_ = os.Remove(to)
	}
	return size, err
}

// fill copies into target and closes it. On Linux this is copy_file_range,
// which shares blocks where the file system can.
func fill(target *os.File, from string, size int64) (int64, error) {
	source, err := openContent(from)
	if err == nil {
		defer source.Close()
		size, err = target.ReadFrom(io.LimitReader(source, size))
	}
	return size, cmp.Or(err, target.Close())
}

// sameContent reports whether two files can be read, and hold the same bytes.
func sameContent(a, b string) bool {
	var files [2]*os.File
	for i, path := range [...]string{a, b} {
		file, err := openContent(path)
		if err != nil {
			return false
		}
		defer file.Close()
		files[i] = file
	}
	left, right := make([]byte, 32<<10), make([]byte, 32<<10)
	for {
		n, leftErr := files[0].Read(left)
		if n == 0 {
			_, rightErr := files[1].Read(right[:1])
			return leftErr == io.EOF && rightErr == io.EOF
		}
		if _, err := io.ReadFull(files[1], right[:n]); err != nil || !bytes.Equal(left[:n], right[:n]) {
			return false
		}
	}
}
