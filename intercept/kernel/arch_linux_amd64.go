package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const auditArch = unix.AUDIT_ARCH_X86_64

// legacyShapes are the calls from before the *at family, which newer architectures lack.
var legacyShapes = []syscallShape{
	{number: unix.SYS_OPEN, kind: openKind, from: pathArguments{0, 1}, flags: 2},
	{number: unix.SYS_CREAT, kind: creatKind, from: pathArguments{0, 1}},
	{number: unix.SYS_MKDIR, kind: mkdirKind, from: pathArguments{0, 1}},
	{number: unix.SYS_MKNOD, kind: createKind, from: pathArguments{0, 1}},
	{number: unix.SYS_UNLINK, kind: deleteKind, from: pathArguments{0, 1}},
	{number: unix.SYS_RMDIR, kind: deleteKind, from: pathArguments{0, 1}, onlyFolders: true},
	{number: unix.SYS_RENAME, kind: renameKind, from: pathArguments{0, 1}, to: pathArguments{0, 2}},
	{number: unix.SYS_LINK, kind: linkKind, from: pathArguments{0, 1}, to: pathArguments{0, 2}},
	{number: unix.SYS_SYMLINK, kind: symlinkKind, from: pathArguments{0, 1}, to: pathArguments{0, 2}},
	{number: unix.SYS_CHMOD, kind: chmodKind, from: pathArguments{0, 1}, value: 2},
	{number: unix.SYS_CHOWN, kind: chownKind, from: pathArguments{0, 1}, value: 2},
	{number: unix.SYS_UTIME, kind: touchKind, from: pathArguments{0, 1}},
	{number: unix.SYS_UTIMES, kind: touchKind, from: pathArguments{0, 1}},
	{number: unix.SYS_FUTIMESAT, kind: touchKind, from: pathArguments{1, 2}},
	{number: unix.SYS_LCHOWN, kind: chownKind, from: pathArguments{0, 1}, value: 2, noFollow: true},
}

// registers are those of a stopped thread, in the 64-bit layout whatever its program's.
type registers struct{ unix.PtraceRegs }

func (r *registers) load(tid int) error {
	return ptraceWith(unix.PTRACE_GETREGS, tid, unsafe.Pointer(r))
}
func (r *registers) store(tid int) error {
	return ptraceWith(unix.PTRACE_SETREGS, tid, unsafe.Pointer(r))
}

func (r *registers) is32Bit() bool { return r.Cs == 0x23 }

func (r *registers) next() uint64 { return r.Rip }

func (r *registers) arguments() [6]*uint64 {
	if r.is32Bit() {
		return [6]*uint64{&r.Rbx, &r.Rcx, &r.Rdx, &r.Rsi, &r.Rdi, &r.Rbp}
	}
	return [6]*uint64{&r.Rdi, &r.Rsi, &r.Rdx, &r.R10, &r.R8, &r.R9}
}

// repeatAs sets the thread back onto the system call instruction that ends at next, to make another call.
func (r *registers) repeatAs(next uint64, number uint32, args [5]uint64) {
	const instructionSize = 2
	r.Rip, r.Rax = next-instructionSize, uint64(number)
	r.Orig_rax = ^uint64(0) // no call to restart
	for compat, call := range compatCalls {
		if r.is32Bit() && call.native == number {
			r.Rax = uint64(compat)
		}
	}
	for i, value := range args {
		*r.arguments()[i] = value
	}
}

// interrupted returns the call that a thread was in when a signal stopped it, if that will be made again should no handler run.
func (r *registers) interrupted(int) (call notification, found bool) {
	const restartSys = 512
	call.arch, call.number = auditArch, uint32(r.Orig_rax)
	if r.is32Bit() {
		call.arch = compatArch
	}
	for i, register := range r.arguments() {
		call.args[i] = *register
	}
	return call, int32(r.Orig_rax) >= 0 && int32(r.Rax) == -restartSys
}
