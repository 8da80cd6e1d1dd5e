package kernel

import "golang.org/x/sys/unix"

// kind groups the system calls that do one thing.
type kind uint8

const (
	execKind kind = iota + 1
	openKind
	openHowKind // openat2, whose flags are behind a pointer
	creatKind
	createKind
	mkdirKind
	deleteKind
	renameKind
	linkKind
	symlinkKind
	truncateKind
	chmodKind
	chownKind
	touchKind
	connectKind
	signalKind
	reachKind // names a process to signal, trace or write to
	sigactionKind
	remountKind
	chdirKind
)

// An argument is a position among a call's arguments, from 1. Zero is none.
type argument uint8

// A place is where a call names a file: a folder's descriptor and a path from there.
// With no folder it is the working directory, and with no path the descriptor's own file.
type place struct{ dir, path argument }

// A shape says where a system call keeps what wicket reads.
type shape struct {
	number   uint32
	kind     kind
	from, to place
	flags    argument
	value    argument // a mode, length, process id or address
	noFollow bool
}

var commonShapes = []shape{
	{number: unix.SYS_OPENAT, kind: openKind, from: place{1, 2}, flags: 3},
	{number: unix.SYS_OPENAT2, kind: openHowKind, from: place{1, 2}, value: 3},
	{number: unix.SYS_EXECVE, kind: execKind, from: place{0, 1}, value: 2},
	{number: unix.SYS_EXECVEAT, kind: execKind, from: place{1, 2}, value: 3},
	{number: unix.SYS_MKDIRAT, kind: mkdirKind, from: place{1, 2}},
	{number: unix.SYS_MKNODAT, kind: createKind, from: place{1, 2}},
	{number: unix.SYS_UNLINKAT, kind: deleteKind, from: place{1, 2}},
	{number: unix.SYS_RENAMEAT, kind: renameKind, from: place{1, 2}, to: place{3, 4}},
	{number: unix.SYS_RENAMEAT2, kind: renameKind, from: place{1, 2}, to: place{3, 4}, flags: 5},
	{number: unix.SYS_LINKAT, kind: linkKind, from: place{1, 2}, to: place{3, 4}, flags: 5},
	{number: unix.SYS_SYMLINKAT, kind: symlinkKind, from: place{0, 1}, to: place{2, 3}},
	{number: unix.SYS_TRUNCATE, kind: truncateKind, from: place{0, 1}, value: 2},
	{number: unix.SYS_FTRUNCATE, kind: truncateKind, from: place{1, 0}, value: 2},
	{number: unix.SYS_FCHMOD, kind: chmodKind, from: place{1, 0}, value: 2},
	{number: unix.SYS_FCHMODAT, kind: chmodKind, from: place{1, 2}, value: 3},
	{number: unix.SYS_FCHMODAT2, kind: chmodKind, from: place{1, 2}, value: 3, flags: 4},
	{number: unix.SYS_FCHOWNAT, kind: chownKind, from: place{1, 2}, value: 3, flags: 5},
	{number: unix.SYS_UTIMENSAT, kind: touchKind, from: place{1, 2}, flags: 4},
	{number: unix.SYS_SETXATTR, kind: touchKind, from: place{0, 1}},
	{number: unix.SYS_REMOVEXATTR, kind: touchKind, from: place{0, 1}},
	{number: unix.SYS_CONNECT, kind: connectKind, value: 2},
	{number: unix.SYS_KILL, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_TKILL, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_RT_SIGQUEUEINFO, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_PTRACE, kind: reachKind, value: 2},
	{number: unix.SYS_TGKILL, kind: reachKind, value: 1},
	{number: unix.SYS_RT_TGSIGQUEUEINFO, kind: reachKind, value: 1},
	{number: unix.SYS_PIDFD_OPEN, kind: reachKind, value: 1},
	{number: unix.SYS_PROCESS_VM_READV, kind: reachKind, value: 1},
	{number: unix.SYS_PROCESS_VM_WRITEV, kind: reachKind, value: 1},
	{number: unix.SYS_RT_SIGACTION, kind: sigactionKind, flags: 1, value: 2},
	{number: unix.SYS_CHDIR, kind: chdirKind},
	{number: unix.SYS_FCHDIR, kind: chdirKind},
	{number: unix.SYS_MOUNT, kind: remountKind},
	{number: unix.SYS_MOVE_MOUNT, kind: remountKind},
	{number: unix.SYS_PIVOT_ROOT, kind: remountKind},
	{number: unix.SYS_CHROOT, kind: remountKind},
	{number: unix.SYS_SETNS, kind: remountKind},
}
