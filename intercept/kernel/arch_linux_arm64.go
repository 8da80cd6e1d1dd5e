package kernel

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const auditArch = unix.AUDIT_ARCH_AARCH64

var legacyShapes []syscallShape

// 32-bit ARM programs are not followed.
const compatArch, compatSocketCall, compatWideTimer = 0, 0, 0

var compatCalls map[uint32]compatCall

// registers are those of a stopped thread.
type registers struct{ unix.PtraceRegs }

func (r *registers) load(tid int) error  { return unix.PtraceGetRegs(tid, &r.PtraceRegs) }
func (r *registers) store(tid int) error { return unix.PtraceSetRegs(tid, &r.PtraceRegs) }

func (r *registers) next() uint64 { return r.Pc }

// repeatAs sets the thread back onto the system call instruction that ends at next, to make another call.
func (r *registers) repeatAs(next uint64, number uint32, args [5]uint64) {
	const instructionSize = 4
	r.Pc, r.Regs[8] = next-instructionSize, uint64(number)
	copy(r.Regs[:], args[:])
}

// interrupted returns the call that a thread was in when a signal stopped it, if that will be made again should no handler run.
// The kernel has set it back onto the instruction already.
func (r *registers) interrupted(tid int) (call notification, found bool) {
	const supervisorCall = 0xd4000001
	var instruction [4]byte
	_, err := unix.PtracePeekText(tid, uintptr(r.Pc), instruction[:])
	call.arch, call.number, call.args = auditArch, uint32(r.Regs[8]), [6]uint64(r.Regs[:])
	return call, err == nil && binary.LittleEndian.Uint32(instruction[:]) == supervisorCall
}
