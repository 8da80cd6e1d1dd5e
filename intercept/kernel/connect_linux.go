package kernel

import (
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/intercept/network"
	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/address"
)

// A contact is a held call that reaches for an address.
type contact struct {
	*Source
	socket
	socketAddress
	id      uint64
	running *image
}

func (c *trap) contact(to socketAddress) (*contact, error) {
	caller, err := c.caller()
	if err != nil {
		return nil, err
	}
	return &contact{c.Source, socket{caller.pid, int(c.tid), int(int32(c.arg(1)))}, to, c.id, caller.image.Load()}, nil
}

func (c *trap) connect() error {
	found, err := c.readAddress(c.arg(c.shape.value), int(uint32(c.arg(c.shape.value+1))))
	switch {
	case err != nil:
		return err
	case filepath.IsAbs(found.path) && unix.Access(found.path, unix.F_OK) == nil:
		if !c.config.IsResolver(found.path) {
			return c.judge(action.Effect{Op: action.Connect, Target: found.path})
		}
		c.listener.fail(c.id, unix.ECONNREFUSED) // libc then asks by DNS, where the name is seen
		return nil
	case found.to.Port() == 0:
		return c.proceed()
	}
	k, err := c.contact(found)
	if err != nil {
		return err
	}
	names, peer := &k.running.names, found.to.Addr()
	if found.to.Port() == network.DNSPort && (network.IsOwnResolver(peer) || !names.Has(peer)) && k.sharesNetwork() {
		go k.seeQueries()
		return nil
	}
	k.running.online.Store(true)
	if !names.Ready(peer) {
		go func() {
			names.Await(peer)
			k.connect()
		}()
		return nil
	}
	k.connect()
	return nil
}

// connect judges a connection by the names that led to its address. It does not wait.
func (k *contact) connect() {
	isStream := k.isStream()
	names := k.running.names.Of(k.to.Addr(), isStream)
	if isStream && network.IsProxy(k.running.env, k.to, names) && k.sharesNetwork() {
		go k.relayToProxy()
		return
	}
	// A resolver connects a datagram socket to each address that it found, at any port, only to rank them.
	a := k.running.action(k.pid, k.effects(names, isStream))
	a.Connected = k.openness()
	k.release(a, func() {
		host := k.reached(a.Effects[0].Target, 0)
		if isStream && host != "" {
			k.meter.Watch(k.cookie(), k.to, func(sent int64) { k.reached(host, sent) })
		}
	})
}

func (k *contact) effects(names []string, withPort bool) (effects []action.Effect) {
	for _, name := range names {
		if withPort {
			name = net.JoinHostPort(name, strconv.Itoa(int(k.to.Port())))
		}
		effects = append(effects, action.Effect{Op: action.Connect, Target: name, Address: k.to.String()})
	}
	if effects == nil {
		return []action.Effect{{Op: action.Connect, Target: k.to.String(), Address: k.to.String()}}
	}
	return effects
}

// release answers the held call, after calling allowed if it goes on. It does not wait.
func (k *contact) release(a *action.Action, allowed func()) {
	proceed := func() {
		allowed()
		k.listener.proceed(k.id)
	}
	if k.running.scope.Try(a) {
		proceed()
		return
	}
	go func() {
		if k.decide(a, k.waits(k.id, k.pid)) {
			proceed()
		} else {
			k.listener.fail(k.id, unix.EPERM)
		}
	}()
}

// decide may wait for a person, for as long as the caller does.
func (k *contact) decide(a *action.Action, waits func() bool) bool {
	ctx, stop := wire.While(waits)
	defer stop()
	ruling := k.running.scope.Decide(ctx, a)
	k.running.explain(ruling)
	return ruling.Run
}

// reached logs a host that is not this machine, and returns it.
func (k *contact) reached(target string, sent int64) (host string) {
	host = address.Host(target)
	if ip, _ := netip.ParseAddr(target); ip.IsValid() {
		host = target
	}
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || ip.IsUnspecified() || host == "localhost" || strings.HasPrefix(host, "ip6-") {
		return ""
	}
	k.config.Reached(host, k.running.actor.Program, sent)
	return host
}

// refuse ends a connect that wicket made for the caller, with the error that the caller would have had.
func (k *contact) refuse(err error) {
	errno, fromKernel := errors.AsType[unix.Errno](err)
	if !fromKernel {
		errno = unix.EPERM
	}
	k.listener.fail(k.id, errno)
}
