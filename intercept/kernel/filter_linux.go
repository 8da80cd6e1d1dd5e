package kernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

var (
	allow  = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	notify = bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
)

func fail(errno unix.Errno) bpf.RetConstant {
	return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

type program = []bpf.Instruction

// Offsets in struct seccomp_data. Both architectures are little-endian.
func loadLow(a argument) bpf.Instruction  { return bpf.LoadAbsolute{Off: 8 + 8*uint32(a), Size: 4} }
func loadHigh(a argument) bpf.Instruction { return bpf.LoadAbsolute{Off: 12 + 8*uint32(a), Size: 4} }

// when runs then, which must return, if the loaded word passes a test.
func when(test bpf.JumpTest, value uint32, then ...bpf.Instruction) program {
	return append(program{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
}

// whenLong is when for more instructions than a test can skip.
func whenLong(test bpf.JumpTest, value uint32, then program) program {
	if len(then) <= math.MaxUint8 {
		return when(test, value, then...)
	}
	return append(program{bpf.JumpIf{Cond: test, Val: value, SkipTrue: 1}, bpf.Jump{Skip: uint32(len(then))}}, then...)
}

// filterProgram passes in the kernel whatever needs no judging, since each trap costs microseconds.
func filterProgram(watchReads bool, protected []int) program {
	screens := map[uint32]program{
		// Typing into a terminal could answer a card.
		unix.SYS_IOCTL: slices.Concat(program{loadLow(2)},
			when(bpf.JumpEqual, unix.TIOCSTI, fail(unix.EPERM)),
			when(bpf.JumpEqual, unix.TIOCLINUX, fail(unix.EPERM)), program{allow}),
		// The calls of a process that is not dumpable cannot be read, so ssh-agent and gpg could open nothing.
		unix.SYS_PRCTL: slices.Concat(
			program{loadLow(1)}, when(bpf.JumpNotEqual, unix.PR_SET_DUMPABLE, allow),
			program{loadLow(2)}, when(bpf.JumpNotEqual, 0, allow), program{fail(0)}),
	}
	for _, s := range slices.Concat(commonShapes, legacyShapes) {
		screens[s.number] = s.screen(watchReads, protected)
	}
	for _, number := range refusedCalls {
		screens[number] = program{fail(unix.ENOSYS)}
	}
	code := slices.Concat(program{bpf.LoadAbsolute{Off: 4, Size: 4}}, forArch(auditArch, screens))
	if compatCalls != nil {
		code = append(code, forArch(compatArch, compatScreens(screens))...)
	}
	return append(code, notify)
}

// forArch screens one architecture's calls by their numbers. It searches by halves, since the kernel
// runs the filter for each number when it is loaded, and from then on for each call that may be trapped.
func forArch(arch uint32, screens map[uint32]program) program {
	var search func(numbers []uint32) program
	search = func(numbers []uint32) program {
		if len(numbers) == 1 {
			return append(when(bpf.JumpNotEqual, numbers[0], allow), screens[numbers[0]]...)
		}
		half := len(numbers) / 2
		return append(whenLong(bpf.JumpLessThan, numbers[half], search(numbers[:half])), search(numbers[half:])...)
	}
	return whenLong(bpf.JumpEqual, arch, slices.Concat(
		program{bpf.LoadAbsolute{Off: 0, Size: 4}}, when(bpf.JumpGreaterThan, lastKnownCall, fail(unix.ENOSYS)),
		search(slices.Sorted(maps.Keys(screens)))))
}

func compatScreens(native map[uint32]program) map[uint32]program {
	screens := maps.Clone(native)
	maps.DeleteFunc(screens, func(number uint32, _ program) bool { return number < sharedCalls })
	for number, call := range compatCalls {
		screens[number] = native[call.native]
	}
	operations := program{loadLow(1)}
	for operation := range socketCalls {
		operations = append(operations, when(bpf.JumpEqual, operation, notify)...)
	}
	screens[compatSocketCall] = append(operations, allow)
	return screens
}

// traps runs a filter as the kernel would, and reports whether it hands a call to the supervisor.
func traps(code program, call notification) bool {
	return filterAnswer(code, call) == unix.SECCOMP_RET_USER_NOTIF
}

func filterAnswer(code program, call notification) int {
	words := []uint32{call.number, call.arch, 0, 0}
	for _, arg := range call.args {
		words = append(words, uint32(arg), uint32(arg>>32))
	}
	data, _ := binary.Append(nil, binary.BigEndian, words) // the order of this machine's loads
	machine, _ := bpf.NewVM(code)
	answer, _ := machine.Run(data)
	return answer
}

func (s syscallShape) screen(watchReads bool, protected []int) program {
	switch s.kind {
	case openKind:
		if !watchReads {
			return slices.Concat(program{loadLow(s.flags)}, when(bpf.JumpBitsNotSet, writeFlags, allow), program{notify})
		}
	case touchKind:
		if s.from.dir != 0 && s.from.path != 0 {
			return notifyUnlessNull(s.from.path) // futimens: the file was judged when it was opened
		}
	case chownKind:
		if s.from.path == 0 { // tar and sed give every file that they write to the user who has it already
			return slices.Concat(notifyUnlessOwn(s.value, os.Geteuid()), notifyUnlessOwn(s.value+1, os.Getegid()), program{allow})
		}
	case sendToKind:
		return notifyUnlessNull(s.value) // the socket was judged when it was connected
	case timerKind:
		return notifyUnlessNull(s.value)
	case sigactionKind:
		return slices.Concat(program{loadLow(s.flags)}, when(bpf.JumpNotEqual, uint32(unix.SIGCHLD), allow), notifyUnlessNull(s.value))
	case signalKind:
		return slices.Concat(program{loadLow(s.flags)}, when(bpf.JumpEqual, 0, allow), program{notify})
	case reachKind:
		var code program
		if s.number == unix.SYS_PTRACE { // a debugger must find its process free of wicket's own tracing
			code = slices.Concat(program{loadLow(1)}, when(bpf.JumpEqual, unix.PTRACE_ATTACH, notify), when(bpf.JumpEqual, unix.PTRACE_SEIZE, notify))
		}
		code = append(code, loadLow(s.value))
		for _, pid := range protected {
			code = append(code, when(bpf.JumpEqual, uint32(pid), notify)...)
		}
		return append(code, allow)
	}
	return program{notify}
}

func notifyUnlessNull(pointer argument) program {
	return slices.Concat(
		program{loadLow(pointer)}, when(bpf.JumpNotEqual, 0, notify),
		program{loadHigh(pointer)}, when(bpf.JumpNotEqual, 0, notify), program{allow})
}

// install puts the calling thread, and no other, under the filter, and returns the listener.
func install(code program) (int, error) {
	raw, err := bpf.Assemble(code)
	if err != nil {
		return -1, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, fmt.Errorf("no_new_privs: %w", err)
	}
	filter := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	load := func(flags uintptr) (int, unix.Errno) {
		// Without SPEC_ALLOW, kernels before 5.16 slow every filtered process with a Spectre mitigation.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
		return int(fd), errno
	}
	fd, errno := load(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL { // before Linux 5.19, where a signal may interrupt a held call
		fd, errno = load(0)
	}
	switch errno {
	case 0:
		return fd, nil
	case unix.EBUSY:
		return -1, errors.New("another program's seccomp filter already holds the listener")
	}
	return -1, fmt.Errorf("the kernel refused the seccomp filter: %w", errno)
}

// notifyUnlessOwn goes on if an argument is this id, or the one that changes nothing.
func notifyUnlessOwn(a argument, id int) program {
	return program{loadLow(a), bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(id), SkipTrue: 2}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: ^uint32(0), SkipTrue: 1}, notify}
}
