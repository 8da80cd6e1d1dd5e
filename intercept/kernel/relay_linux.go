package kernel

import (
	"net"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"wicket/intercept/network"
	"wicket/internal/action"
)

// relayToProxy judges each destination that the caller gives its proxy.
func (k *contact) relayToProxy() {
	k.relay(func(program, proxy *net.TCPConn) {
		ended := make(chan struct{})
		defer close(ended)
		allows := func(target string) bool {
			// A SOCKS client may have looked the name up itself.
			effects := []action.Effect{{Op: action.Connect, Target: target}}
			if to, err := netip.ParseAddrPort(target); err == nil {
				behind := *k
				behind.to = to
				k.running.names.Await(to.Addr())
				effects = behind.effects(k.running.names.Of(to.Addr(), true), true)
			}
			a := k.running.action(k.pid, effects)
			a.Connected = func() bool {
				select {
				case <-ended:
					return false
				default:
					return k.lives()
				}
			}
			if !k.running.scope.Try(a) && !k.decide(a, k.lives) {
				return false
			}
			k.reached(effects[0].Target, 0)
			return true
		}
		network.RelayToProxy(program, proxy, allows, func(target string, sent int64) { k.reached(target, sent) })
	})
}

// relay answers a connect with a connection to wicket, and has serve stand between that and the real server.
func (k *contact) relay(serve func(program, server *net.TCPConn)) {
	// A server that refuses does so to the caller. One that is silent must not keep the caller from its own timeout.
	const patience = 500 * time.Millisecond
	var server *net.TCPConn
	var dialErr error
	dialled := make(chan struct{})
	go func() {
		defer close(dialled)
		server, dialErr = net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(k.withZone()))
	}()
	select {
	case <-dialled:
		if dialErr != nil {
			k.refuse(dialErr)
			return
		}
	case <-time.After(patience):
	}
	program, err := k.replaceWithOwnStream()
	if err != nil {
		k.refuse(err)
	} else {
		defer program.Close()
	}
	<-dialled
	if dialErr != nil {
		return
	}
	defer server.Close()
	if err == nil {
		serve(program, server)
	}
}

// replaceWithOwnStream uses TCP, since programs set TCP's options on what they have connected.
func (k *contact) replaceWithOwnStream() (*net.TCPConn, error) {
	loopback := [4]byte{127, 0, 0, 1}
	door, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback[:]})
	if err != nil {
		return nil, err
	}
	defer door.Close()
	port := door.Addr().(*net.TCPAddr).Port
	var to unix.Sockaddr = &unix.SockaddrInet4{Port: port, Addr: loopback}
	if k.family() == unix.AF_INET6 {
		to = &unix.SockaddrInet6{Port: port, Addr: netip.AddrFrom4(loopback).As16()}
	}
	theirs, err := unix.Socket(k.family(), unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(theirs)
	_ = unix.SetsockoptInt(theirs, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	if err := unix.Connect(theirs, to); err != nil {
		return nil, err
	}
	ours, err := door.AcceptTCP()
	if err != nil {
		return nil, err
	}
	if err := k.replace(k.listener, k.id, theirs); err != nil {
		_ = ours.Close()
		return nil, err
	}
	return ours, nil
}
