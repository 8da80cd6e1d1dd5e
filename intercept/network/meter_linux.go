package network

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Meter learns how much was sent on TCP connections from the kernel's notice of their end, so that no byte passes through wicket.
// The zero value is ready, and safe for concurrent use.
type Meter struct {
	once    sync.Once
	listens bool

	mu      sync.Mutex
	watched map[socketKey][]func(sent int64)
}

// A socketKey is a socket's cookie or, where that cannot be had, its peer. Another process's connection may then be counted in its place.
type socketKey struct {
	cookie uint64
	peer   netip.AddrPort
}

// Watch has count called when a connection that is about to be made has ended.
func (m *Meter) Watch(cookie uint64, peer netip.AddrPort, count func(sent int64)) {
	const most = 1 << 14 // a notice can be lost
	m.once.Do(m.listen)
	key := socketKey{cookie: cookie}
	if cookie == 0 {
		key.peer = peer
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.watched == nil || len(m.watched) > most || !m.listens {
		m.watched = map[socketKey][]func(int64){}
	}
	m.watched[key] = append(m.watched[key][max(len(m.watched[key])-most, 0):], count)
}

// Settle waits a moment for the notices of the connections that have just been closed.
func (m *Meter) Settle() {
	for range 20 {
		m.mu.Lock()
		waits := m.listens && len(m.watched) > 0
		m.mu.Unlock()
		if !waits {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// listen does nothing on a kernel without sock_diag, and the log then has hosts without counts.
func (m *Meter) listen() {
	const tcpEnded, tcp6Ended = 1 << 0, 1 << 2 // SKNLGRP_INET_TCP_DESTROY and SKNLGRP_INET6_TCP_DESTROY
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return
	}
	notices := os.NewFile(uintptr(fd), "sock_diag")
	if unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: tcpEnded | tcp6Ended}) != nil {
		_ = notices.Close()
		return
	}
	m.mu.Lock()
	m.listens = true
	m.mu.Unlock()
	go func() {
		for buffer := make([]byte, 8192); ; {
			n, err := notices.Read(buffer)
			if err != nil && !errors.Is(err, unix.ENOBUFS) {
				return
			}
			messages, _ := syscall.ParseNetlinkMessage(buffer[:n])
			for _, message := range messages {
				m.ended(message.Data)
			}
		}
	}()
}

// ended reads a struct inet_diag_msg and its attributes.
func (m *Meter) ended(notice []byte) {
	const portAt, peerAt, cookieAt, size = 6, 24, 44, 72
	if len(notice) < size {
		return
	}
	peer := netip.AddrFrom16([16]byte(notice[peerAt:])).Unmap()
	if notice[0] == unix.AF_INET {
		peer = netip.AddrFrom4([4]byte(notice[peerAt:]))
	}
	count := m.take(socketKey{cookie: binary.NativeEndian.Uint64(notice[cookieAt:])})
	if count == nil {
		count = m.take(socketKey{peer: netip.AddrPortFrom(peer, binary.BigEndian.Uint16(notice[portAt:]))})
	}
	if count != nil {
		count(bytesSent(notice[size:]))
	}
}

func (m *Meter) take(key socketKey) (count func(int64)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	waiting := m.watched[key]
	if len(waiting) == 0 {
		return nil
	}
	m.watched[key] = waiting[1:]
	if len(waiting) == 1 {
		delete(m.watched, key)
	}
	return waiting[0]
}

func bytesSent(attributes []byte) int64 {
	const infoAttribute = 2 // INET_DIAG_INFO
	var info unix.TCPInfo
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&info)), unsafe.Sizeof(info)), attribute(attributes, infoAttribute))
	return int64(info.Bytes_sent - info.Bytes_retrans)
}

// attribute returns the content of one of a netlink message's attributes, or nil.
func attribute(attributes []byte, kind uint16) []byte {
	for len(attributes) >= unix.SizeofRtAttr {
		length := int(binary.NativeEndian.Uint16(attributes))
		if length < unix.SizeofRtAttr || length > len(attributes) {
			break
		}
		if binary.NativeEndian.Uint16(attributes[2:]) == kind {
			return attributes[unix.SizeofRtAttr:length:length]
		}
		attributes = attributes[min((length+3)&^3, len(attributes)):]
	}
	return nil
}
