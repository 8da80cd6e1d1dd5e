package kernel

import (
	"errors"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"wicket/intercept/network"
	"wicket/internal/action"
)

// queryEffects returns where a message to a name server leads: to the name, and to the server if that is a stranger.
func (k *contact) queryEffects(q network.Query) (effects []action.Effect) {
	if !network.IsOwnResolver(k.to.Addr()) {
		effects = k.effects(k.running.names.Of(k.to.Addr(), false), false)
	}
	if q.Name != "" {
		effects = append(effects, action.Effect{Op: action.Connect, Target: q.Name})
	}
	return effects
}

// seeQueries answers a connect to a name server with a socket whose queries come to wicket first, since a write is never trapped.
func (k *contact) seeQueries() {
	if k.isStream() {
		k.relay(func(program, server *net.TCPConn) {
			k.running.names.RelayQueries(program, server, func(q network.Query) bool { return k.allows(k.queryEffects(q), nil) })
		})
		return
	}
	theirs, ours, err := k.datagramPair()
	if err != nil {
		k.refuse(err)
		return
	}
	defer unix.Close(theirs)
	if err := k.replace(k.listener, k.id, theirs); err != nil {
		k.refuse(err)
	}
	allowed := k.passQueries(theirs, ours)
	_ = unix.Close(ours)
	if allowed {
		_ = unix.Connect(theirs, k.sockaddr)
	} else {
		_, _ = unix.Write(theirs, []byte{0}) // the port is closed, so the caller's wait ends with ECONNREFUSED
	}
}

// datagramPair returns two sockets that are connected to each other, at the address from which the server is reached.
func (k *contact) datagramPair() (theirs, ours int, err error) {
	theirs, theirErr := unix.Socket(k.family(), unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	ours, err = unix.Socket(k.family(), unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	err = errors.Join(theirErr, err)
	connect := func(fd int, to unix.Sockaddr) (own unix.Sockaddr) {
		if err == nil {
			err = unix.Connect(fd, to)
			own, _ = unix.Getsockname(fd)
		}
		return own
	}
	connect(theirs, connect(ours, connect(theirs, k.sockaddr)))
	if err != nil {
		_, _ = unix.Close(theirs), unix.Close(ours)
	}
	return theirs, ours, err
}

// passQueries sends each query that is allowed on the caller's own socket, so that the answer comes straight
// from the address that it expects. It reports whether the first was.
func (k *contact) passQueries(theirs, ours int) bool {
	wait, buffer := 10*time.Second, make([]byte, 4096)
	for first := true; ; first = false {
		timeout := unix.NsecToTimeval(wait.Nanoseconds())
		_ = unix.SetsockoptTimeval(ours, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout)
		size, err := unix.Read(ours, buffer)
		for errors.Is(err, unix.EINTR) {
			size, err = unix.Read(ours, buffer)
		}
		if err != nil {
			return true
		}
		q := network.ReadQuery(append([]byte(nil), buffer[:size]...))
		send := func() {
			k.running.names.Learn(q, k.withZone())
			_ = unix.Connect(theirs, k.sockaddr)
			_, _ = unix.Write(theirs, q.Message)
		}
		if !k.allows(k.queryEffects(q), send) && first {
			return false
		}
		wait = 20 * time.Millisecond // for those that were sent together
	}
}

// allows decides on what a caller has already said, and so is not held for. Then it calls send, if that is set.
func (k *contact) allows(effects []action.Effect, send func()) bool {
	if effects != nil {
		a := k.running.action(k.pid, effects)
		if !k.running.scope.Try(a) {
			thaw := k.freeze()
			defer thaw()
			if !k.decide(a, k.lives) {
				return false
			}
		}
	}
	if send != nil {
		send()
	}
	for _, effect := range effects {
		k.reached(effect.Target, 0)
	}
	return true
}
