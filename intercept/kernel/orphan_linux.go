package kernel

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// imageOfOrphan finds what a process is running whose parent ended before it made a trapped call, as a daemon's does.
// It must stay the program that it was forked from, which may own a credential or hold a secret. call may be nil.
func (t *table) imageOfOrphan(dir int, call *image) *image {
	line, _ := readIn(dir, "cmdline")
	words := strings.Split(strings.TrimSuffix(line, "\x00"), "\x00")
	hasWords := func(i *image) bool { return i.wasStartedWith(words) }
	if call != nil && hasWords(call) {
		return call
	}
	if found := cmp.Or(t.latest(hasWords), call); found != nil {
		return found
	}
	// Some daemons overwrite their arguments with a title.
	var binary unix.Stat_t
	_ = unix.Fstatat(dir, "exe", &binary, 0)
	return cmp.Or(t.latest(func(i *image) bool {
		program, exists := files.Stat(i.actor.Program)
		return exists && i.profile == nil && program.Inode == binary.Ino
	}), t.stray)
}

// wasStartedWith allows for a script, whose interpreter and path take the place of its first word.
func (i *image) wasStartedWith(words []string) bool {
	argv := i.actor.Argv
	if len(argv) == 0 || len(argv) > len(words) {
		return false
	}
	words = words[len(words)-len(argv):]
	return files.Base(words[0]) == files.Base(argv[0]) && slices.Equal(words[1:], argv[1:])
}

func (t *table) latest(fits func(*image) bool) (found *image) {
	consider := func(i *image) {
		if i.standIn == nil && (found == nil || i.began.After(found.began)) && fits(i) {
			found = i
		}
	}
	for _, known := range t.threads {
		consider(known.process.image.Load())
	}
	for _, i := range t.ended {
		consider(i)
	}
	return found
}

func (t *table) noteEnded(i *image) {
	const kept = 64
	if !slices.Contains(t.ended, i) {
		t.ended = append(t.ended[max(len(t.ended)-kept, 0):], i)
	}
}

// callOf returns the tool call whose session a process is in, unless it leads that session.
func (t *table) callOf(pid int) *image {
	if session, err := unix.Getsid(pid); err == nil && session != pid {
		return t.sessions[session]
	}
	return nil
}

// lead records the image that orphans of a process's session belong to.
func (t *table) lead(pid int, leader *image) {
	if session, err := unix.Getsid(pid); err == nil && session == pid {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sessions[session] = leader
	}
}

// readIn returns a whole file of /proc.
func readIn(dir int, name string) (string, error) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}
