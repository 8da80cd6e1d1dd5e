package kernel

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// legacyShapes are the calls from before the *at family, which newer architectures lack.
var legacyShapes = []syscallShape{
	{number: unix.SYS_OPEN, kind: openKind, from: pathArguments{0, 1}, flags: 2},
	{number: unix.SYS_CREAT, kind: creatKind, from: pathArguments{0, 1}},
	{number: unix.SYS_MKDIR, kind: mkdirKind, from: pathArguments{0, 1}},
	{number: unix.SYS_MKNOD, kind: createKind, from: pathArguments{0, 1}},
	{number: unix.SYS_UNLINK, kind: deleteKind, from: pathArguments{0, 1}},
	{number: unix.SYS_RMDIR, kind: deleteKind, from: pathArguments{0, 1}},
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

// repeatAs sets a stopped thread back onto the system call instruction that ends at next, to make another call.
func repeatAs(regs *unix.PtraceRegs, next, number uint64, args [5]uint64) {
	const instructionSize = 2
	regs.Rip, regs.Rax = next-instructionSize, number
	regs.Orig_rax = ^uint64(0) // no call to restart
	regs.Rdi, regs.Rsi, regs.Rdx, regs.R10, regs.R8 = args[0], args[1], args[2], args[3], args[4]
}
