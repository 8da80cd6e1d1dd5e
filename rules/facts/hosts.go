package facts

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"wicket/internal/action"
	"wicket/internal/address"
)

// A connection is made to an address, and production is known by name. hosts joins the two.
type hosts struct {
	mu       sync.Mutex
	resolved map[string]*resolution
}

type resolution struct {
	host      string
	done      chan struct{}
	at        time.Time
	addresses []netip.Addr // also those of earlier look-ups, which a program may still hold
}

const (
	lookUpTimeout = 2 * time.Second
	lookUpAge     = time.Minute
)

// productionAt returns the production host that has an address, or "".
func (v *View) productionAt(to netip.AddrPort) string {
	const httpsPort = 443
	// An agent's model may share a front end's address with the user's own site.
	if v.config.AgentPaths != nil && v.Action.Actor.Agent && to.Port() == httpsPort {
		return ""
	}
	var candidates []*resolution
	for _, named := range v.ProductionHosts(v.Action.Env) {
		if host, port := address.HostPort(named); port == "" || port == strconv.Itoa(int(to.Port())) {
			candidates = append(candidates, v.hosts.lookUp(host))
		}
	}
	for _, found := range candidates {
		select {
		case <-found.done:
		default:
			if !v.Slow() {
				return ""
			}
			<-found.done
		}
		if slices.Contains(found.addresses, to.Addr()) {
			return found.host
		}
	}
	return ""
}

// lookUp returns the newest resolution of a host, which may still be under way.
func (h *hosts) lookUp(host string) *resolution {
	h.mu.Lock()
	defer h.mu.Unlock()
	last := h.resolved[host]
	if last != nil && time.Since(last.at) < lookUpAge {
		return last
	}
	next := &resolution{host: host, done: make(chan struct{}), at: time.Now()}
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
		for _, ip := range found {
			next.addresses = append(next.addresses, ip.Unmap())
		}
		if last != nil {
			<-last.done
			next.addresses = append(next.addresses, last.addresses[:min(len(last.addresses), mostAddresses)]...)
		}
	}()
	return next
}

func (v *View) isMigrationTo(to netip.AddrPort) bool {
	isWeb := to.Port() == 80 || to.Port() == 443
	return !to.Addr().IsLoopback() && (v.Action.Migration == action.EveryPort || v.Action.Migration == action.ExceptWeb && !isWeb)
}
