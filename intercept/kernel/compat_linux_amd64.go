package kernel

import "golang.org/x/sys/unix"

const (
	compatArch       = unix.AUDIT_ARCH_I386
	compatSocketCall = 102
	compatWideTimer  = 409 // timer_settime64, whose times have 64 bits
)

// compatCalls are the calls of i386 that the filter looks at, by their numbers there.
var compatCalls = map[uint32]compatCall{
	5: {native: unix.SYS_OPEN}, 8: {native: unix.SYS_CREAT}, 9: {native: unix.SYS_LINK}, 10: {native: unix.SYS_UNLINK},
	11: {native: unix.SYS_EXECVE}, 12: {native: unix.SYS_CHDIR}, 14: {native: unix.SYS_MKNOD}, 15: {native: unix.SYS_CHMOD},
	16: {unix.SYS_LCHOWN, shortIDs}, 21: {native: unix.SYS_MOUNT}, 26: {native: unix.SYS_PTRACE}, 30: {native: unix.SYS_UTIME},
	37: {native: unix.SYS_KILL}, 38: {native: unix.SYS_RENAME}, 39: {native: unix.SYS_MKDIR}, 40: {native: unix.SYS_RMDIR},
	51: {native: unix.SYS_ACCT}, 54: {native: unix.SYS_IOCTL}, 61: {native: unix.SYS_CHROOT}, 83: {native: unix.SYS_SYMLINK},
	87: {native: unix.SYS_SWAPON}, 92: {native: unix.SYS_TRUNCATE}, 93: {native: unix.SYS_FTRUNCATE}, 94: {native: unix.SYS_FCHMOD},
	95: {unix.SYS_FCHOWN, shortIDs}, 104: {native: unix.SYS_SETITIMER}, 133: {native: unix.SYS_FCHDIR}, 172: {native: unix.SYS_PRCTL},
	174: {native: unix.SYS_RT_SIGACTION}, 178: {native: unix.SYS_RT_SIGQUEUEINFO}, 182: {unix.SYS_CHOWN, shortIDs}, 193: {unix.SYS_TRUNCATE, splitLength},
	194: {unix.SYS_FTRUNCATE, splitLength}, 198: {native: unix.SYS_LCHOWN}, 207: {native: unix.SYS_FCHOWN}, 212: {native: unix.SYS_CHOWN},
	217: {native: unix.SYS_PIVOT_ROOT}, 226: {native: unix.SYS_SETXATTR}, 227: {native: unix.SYS_LSETXATTR}, 228: {native: unix.SYS_FSETXATTR},
	235: {native: unix.SYS_REMOVEXATTR}, 236: {native: unix.SYS_LREMOVEXATTR}, 237: {native: unix.SYS_FREMOVEXATTR}, 238: {native: unix.SYS_TKILL},
	260: {native: unix.SYS_TIMER_SETTIME}, 270: {native: unix.SYS_TGKILL}, 271: {native: unix.SYS_UTIMES}, 295: {native: unix.SYS_OPENAT},
	296: {native: unix.SYS_MKDIRAT}, 297: {native: unix.SYS_MKNODAT}, 298: {native: unix.SYS_FCHOWNAT}, 299: {native: unix.SYS_FUTIMESAT},
	301: {native: unix.SYS_UNLINKAT}, 302: {native: unix.SYS_RENAMEAT}, 303: {native: unix.SYS_LINKAT}, 304: {native: unix.SYS_SYMLINKAT},
	306: {native: unix.SYS_FCHMODAT}, 320: {native: unix.SYS_UTIMENSAT}, 335: {native: unix.SYS_RT_TGSIGQUEUEINFO}, 342: {native: unix.SYS_OPEN_BY_HANDLE_AT},
	345: {native: unix.SYS_SENDMMSG}, 346: {native: unix.SYS_SETNS}, 347: {native: unix.SYS_PROCESS_VM_READV}, 348: {native: unix.SYS_PROCESS_VM_WRITEV},
	353: {native: unix.SYS_RENAMEAT2}, 358: {native: unix.SYS_EXECVEAT}, 362: {native: unix.SYS_CONNECT}, 369: {native: unix.SYS_SENDTO},
	370: {native: unix.SYS_SENDMSG}, 409: {native: unix.SYS_TIMER_SETTIME}, 412: {native: unix.SYS_UTIMENSAT},
}

// shortIDs is for the oldest chown, in which 16 bits of ones leave an owner as it is.
func shortIDs(args *[6]uint64) {
	for i := 1; i <= 2; i++ {
		if uint16(args[i]) == ^uint16(0) {
			args[i] = ^uint64(0)
		}
	}
}

func splitLength(args *[6]uint64) { args[1] |= args[2] << 32 }
