package kernel

import "golang.org/x/sys/unix"

// syscallKind groups the system calls that do one thing.
type syscallKind uint8

const (
	execKind syscallKind = iota + 1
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
	attributeKind // value is the attribute's name, which its content follows
	connectKind
	sendToKind
	sendMessagesKind // value is the first struct msghdr, and flags how many there are, if there can be several
	signalKind
	reachKind // names a process to signal, trace or write to
	sigactionKind
	timerKind // value is the interval and the time left
	remountKind
	chdirKind
)

// An argument is a position among a call's arguments, from 1. Zero is none.
type argument uint8

// A pathArguments is where a call names a file: a folder's descriptor and a path from there.
// With no folder it is the working directory, and with no path the descriptor's own file.
type pathArguments struct{ dir, path argument }

// A syscallShape says where a system call keeps what wicket reads.
type syscallShape struct {
	number   uint32
	kind     syscallKind
	from, to pathArguments
	flags    argument
	value    argument // a mode, length, process id or address
	noFollow bool

	onlyFolders bool // as if it had AT_REMOVEDIR
}

var commonShapes = []syscallShape{
	{number: unix.SYS_OPENAT, kind: openKind, from: pathArguments{1, 2}, flags: 3},
	{number: unix.SYS_OPENAT2, kind: openHowKind, from: pathArguments{1, 2}, value: 3},
	{number: unix.SYS_EXECVE, kind: execKind, from: pathArguments{0, 1}, value: 2},
	{number: unix.SYS_EXECVEAT, kind: execKind, from: pathArguments{1, 2}, value: 3},
	{number: unix.SYS_MKDIRAT, kind: mkdirKind, from: pathArguments{1, 2}},
	{number: unix.SYS_MKNODAT, kind: createKind, from: pathArguments{1, 2}},
	{number: unix.SYS_UNLINKAT, kind: deleteKind, from: pathArguments{1, 2}, flags: 3},
	{number: unix.SYS_RENAMEAT, kind: renameKind, from: pathArguments{1, 2}, to: pathArguments{3, 4}},
	{number: unix.SYS_RENAMEAT2, kind: renameKind, from: pathArguments{1, 2}, to: pathArguments{3, 4}, flags: 5},
	{number: unix.SYS_LINKAT, kind: linkKind, from: pathArguments{1, 2}, to: pathArguments{3, 4}, flags: 5},
	{number: unix.SYS_SYMLINKAT, kind: symlinkKind, from: pathArguments{0, 1}, to: pathArguments{2, 3}},
	{number: unix.SYS_TRUNCATE, kind: truncateKind, from: pathArguments{0, 1}, value: 2},
	{number: unix.SYS_FTRUNCATE, kind: truncateKind, from: pathArguments{1, 0}, value: 2},
	{number: unix.SYS_FCHMOD, kind: chmodKind, from: pathArguments{1, 0}, value: 2},
	{number: unix.SYS_FCHMODAT, kind: chmodKind, from: pathArguments{1, 2}, value: 3},
	{number: unix.SYS_FCHMODAT2, kind: chmodKind, from: pathArguments{1, 2}, value: 3, flags: 4},
	{number: unix.SYS_FCHOWNAT, kind: chownKind, from: pathArguments{1, 2}, value: 3, flags: 5},
	{number: unix.SYS_UTIMENSAT, kind: touchKind, from: pathArguments{1, 2}, flags: 4},
	{number: unix.SYS_FCHOWN, kind: chownKind, from: pathArguments{1, 0}, value: 2},
	{number: unix.SYS_SETXATTR, kind: attributeKind, from: pathArguments{0, 1}, value: 2},
	{number: unix.SYS_LSETXATTR, kind: attributeKind, from: pathArguments{0, 1}, value: 2, noFollow: true},
	{number: unix.SYS_FSETXATTR, kind: attributeKind, from: pathArguments{1, 0}, value: 2},
	{number: unix.SYS_SETXATTRAT, kind: attributeKind, from: pathArguments{1, 2}, value: 4, flags: 3},
	{number: unix.SYS_REMOVEXATTR, kind: touchKind, from: pathArguments{0, 1}},
	{number: unix.SYS_LREMOVEXATTR, kind: touchKind, from: pathArguments{0, 1}, noFollow: true},
	{number: unix.SYS_FREMOVEXATTR, kind: touchKind, from: pathArguments{1, 0}},
	{number: unix.SYS_REMOVEXATTRAT, kind: touchKind, from: pathArguments{1, 2}, flags: 3},
	{number: unix.SYS_FILE_SETATTR, kind: touchKind, from: pathArguments{1, 2}, flags: 5},
	{number: unix.SYS_CONNECT, kind: connectKind, value: 2},
	{number: unix.SYS_SENDTO, kind: sendToKind, value: 5},
	{number: unix.SYS_SENDMSG, kind: sendMessagesKind, value: 2},
	{number: unix.SYS_SENDMMSG, kind: sendMessagesKind, value: 2, flags: 3},
	{number: unix.SYS_KILL, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_TKILL, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_RT_SIGQUEUEINFO, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_PIDFD_SEND_SIGNAL, kind: signalKind, value: 1, flags: 2},
	{number: unix.SYS_PTRACE, kind: reachKind, value: 2},
	{number: unix.SYS_TGKILL, kind: reachKind, value: 1},
	{number: unix.SYS_RT_TGSIGQUEUEINFO, kind: reachKind, value: 1},
	{number: unix.SYS_PIDFD_OPEN, kind: reachKind, value: 1},
	{number: unix.SYS_PROCESS_VM_READV, kind: reachKind, value: 1},
	{number: unix.SYS_PROCESS_VM_WRITEV, kind: reachKind, value: 1},
	{number: unix.SYS_RT_SIGACTION, kind: sigactionKind, flags: 1, value: 2},
	{number: unix.SYS_SETITIMER, kind: timerKind, value: 2},
	{number: unix.SYS_TIMER_SETTIME, kind: timerKind, value: 3},
	{number: unix.SYS_CHDIR, kind: chdirKind},
	{number: unix.SYS_FCHDIR, kind: chdirKind},
	{number: unix.SYS_MOUNT, kind: remountKind},
	{number: unix.SYS_MOVE_MOUNT, kind: remountKind},
	{number: unix.SYS_PIVOT_ROOT, kind: remountKind},
	{number: unix.SYS_CHROOT, kind: remountKind},
	{number: unix.SYS_SETNS, kind: remountKind},
}

// refusedCalls would change files where no trap sees it. Programs take ENOSYS for an old kernel, and fall back to plain calls.
var refusedCalls = []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_ACCT, unix.SYS_SWAPON}

// lastKnownCall is the highest number that testdata/harmless-calls.txt accounts for. Later ones, and x32's, are refused too.
const lastKnownCall = unix.SYS_RSEQ_SLICE_YIELD

var unknownShape syscallShape
