package kernel

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A socketAddress is where a call sends to. At most one of its fields is set.
type socketAddress struct {
	to       netip.AddrPort // with no mapping of IPv4 into IPv6, and no zone
	sockaddr unix.Sockaddr  // the same, as the caller gave it
	path     string
}

func (c *trap) readAddress(pointer uint64, size int) (found socketAddress, err error) {
	const ipv4Size, ipv6Size = 8, 24
	var raw [unix.SizeofSockaddrUnix]byte
	size = min(size, len(raw))
	if size < ipv4Size || pointer == 0 {
		return found, nil
	}
	if err := c.memory.read(pointer, raw[:size]); err != nil {
		return found, err
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch family := binary.LittleEndian.Uint16(raw[:]); {
	case family == unix.AF_INET:
		found.to = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
		found.sockaddr = &unix.SockaddrInet4{Port: int(port), Addr: [4]byte(raw[4:])}
	case family == unix.AF_INET6 && size >= ipv6Size:
		found.to = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
		found.sockaddr = &unix.SockaddrInet6{Port: int(port), Addr: [16]byte(raw[8:]), ZoneId: binary.LittleEndian.Uint32(raw[ipv6Size:])}
	case family == unix.AF_UNIX:
		path, _, _ := bytes.Cut(raw[2:], []byte{0})
		found.path = string(path)
	}
	return found, nil
}

func (a socketAddress) family() int {
	if _, isIPv4 := a.sockaddr.(*unix.SockaddrInet4); isIPv4 {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

// withZone returns the address as a socket of wicket's own must be given it.
func (a socketAddress) withZone() netip.AddrPort {
	if six, ok := a.sockaddr.(*unix.SockaddrInet6); ok && six.ZoneId != 0 {
		return netip.AddrPortFrom(a.to.Addr().WithZone(strconv.Itoa(int(six.ZoneId))), a.to.Port())
	}
	return a.to
}

// A socket is a descriptor of a guarded thread.
type socket struct{ pid, tid, fd int }

func (s socket) inProc(name string) string { return fmt.Sprintf("/proc/%d/%s", s.tid, name) }

func (s socket) isStream() bool {
	var name [32]byte
	n, _ := unix.Getxattr(s.inProc("fd/"+strconv.Itoa(s.fd)), "system.sockprotoname", name[:])
	return bytes.Contains(name[:max(n, 0)], []byte("TCP"))
}

var ownNetwork = sync.OnceValue(func() string {
	name, _ := os.Readlink("/proc/self/ns/net")
	return name
})

// sharesNetwork is false in a sandbox with a network of its own, which a socket of wicket's would lead out of.
func (s socket) sharesNetwork() bool {
	name, _ := os.Readlink(s.inProc("ns/net"))
	return name == ownNetwork()
}

// cookie returns the kernel's number for the socket, or 0 where the kernel will not lend it.
func (s socket) cookie() uint64 {
	fds := borrow(s.pid, s.fd)
	if len(fds) == 0 {
		return 0
	}
	defer unix.Close(fds[0])
	cookie, _ := unix.GetsockoptUint64(fds[0], unix.SOL_SOCKET, unix.SO_COOKIE)
	return cookie
}

// openness returns what tells whether the process still has the socket, under any number.
func (s socket) openness() func() bool {
	name, _ := os.Readlink(s.inProc("fd/" + strconv.Itoa(s.fd)))
	return func() bool {
		folder := fmt.Sprintf("/proc/%d/fd/", s.pid)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if now, _ := os.Readlink(folder + entry.Name()); now == name {
				return true
			}
		}
		return false
	}
}

// replace puts another socket in this one's place, with the same flags, and ends the held connect.
func (s socket) replace(l listener, id uint64, with int) error {
	info, err := os.ReadFile(s.inProc("fdinfo/" + strconv.Itoa(s.fd)))
	if err != nil {
		return err
	}
	_, rest, _ := strings.Cut(string(info), "flags:\t")
	octal, _, _ := strings.Cut(rest, "\n")
	flags, err := strconv.ParseUint(octal, 8, 32)
	if err == nil {
		err = unix.SetNonblock(with, flags&unix.O_NONBLOCK != 0)
	}
	if err == nil {
		_, err = l.add(addition{id: id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, fd: uint32(with), newFD: uint32(s.fd), newFlags: uint32(flags & unix.O_CLOEXEC)})
	}
	if err == nil {
		l.respond(response{id: id})
	}
	return err
}
