package session

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"wicket/internal/action"
)

// A connection is made to an address, and production is known by name. hosts joins the two.
type hosts struct {
	mu       sync.Mutex
	resolved map[string]*resolution
}

type resolution struct {
	done      chan struct{}
	at        time.Time
	addresses []netip.Addr // also those of earlier look-ups, which a program may still hold
}

const (
	lookUpTimeout = 2 * time.Second
	lookUpAge     = time.Minute
)

func isConnect(a *action.Action) bool {
	return a.Depth == action.AtEffect && a.Effects[0].Op == action.Connect
}

// knownHarmless reports, without waiting, that a connection is not to production.
func (h *hosts) knownHarmless(s *Session, a *action.Action) bool {
	ended, end := context.WithCancel(context.Background())
	end()
	host, sure := h.find(ended, s, a)
	return sure && host == ""
}

// name puts the production host's name in place of a connection's address, and reports whether it has one.
func (h *hosts) name(ctx context.Context, s *Session, a *action.Action) bool {
	host, _ := h.find(ctx, s, a)
	if host != "" {
		a.Effects = []action.Effect{{Op: action.Connect, Target: host}}
	}
	return host != ""
}

func (h *hosts) find(ctx context.Context, s *Session, a *action.Action) (host string, sure bool) {
	const httpsPort = 443
	to, err := netip.ParseAddrPort(a.Effects[0].Target)
	// An agent's model may share a front end's address with the user's own site.
	if err != nil || s.KnownAgent && a.Actor.Agent && to.Port() == httpsPort {
		return "", true
	}
	var candidates []string
	for _, named := range s.Rules.Facts().ProductionHosts(a.Env) {
		host, port, err := net.SplitHostPort(named)
		if err != nil {
			host = named
		} else if port != strconv.Itoa(int(to.Port())) {
			continue
		}
		candidates = append(candidates, host)
		h.lookUp(host)
	}
	for _, host := range candidates {
		found := h.lookUp(host)
		if !found.wait(ctx) {
			return "", false
		} else if slices.Contains(found.addresses, to.Addr()) {
			return host, true
		}
	}
	return "", true
}

func (r *resolution) wait(ctx context.Context) bool {
	select {
	case <-r.done:
		return true
	default:
	}
	select {
	case <-r.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// lookUp returns the newest resolution of a host, which may still be under way.
func (h *hosts) lookUp(host string) *resolution {
	h.mu.Lock()
	defer h.mu.Unlock()
	last := h.resolved[host]
	if last != nil && time.Since(last.at) < lookUpAge {
		return last
	}
	next := &resolution{done: make(chan struct{}), at: time.Now()}
	if h.resolved == nil {
		h.resolved = map[string]*resolution{}
	}
	h.resolved[host] = next
	go func() {
		const mostAddresses = 64
		defer close(next.done)
		ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
		defer cancel()
		found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		for _, address := range found {
			next.addresses = append(next.addresses, address.Unmap())
		}
		if last != nil && last.wait(ctx) {
			next.addresses = append(next.addresses, last.addresses[:min(len(last.addresses), mostAddresses)]...)
		}
	}()
	return next
}
