package kernel

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

var legacyShapes []syscallShape

// repeatAs sets a stopped thread back onto the system call instruction that ends at next, to make another call.
func repeatAs(regs *unix.PtraceRegs, next, number uint64, args [5]uint64) {
	const instructionSize = 4
	regs.Pc, regs.Regs[8] = next-instructionSize, number
	copy(regs.Regs[:], args[:])
}
