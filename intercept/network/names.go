// Package network reads what a process says of where it is going: the names that it looks up, and those that it gives a proxy.
package network

import (
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Names is what one program has looked up. Many hosts share an address, so another program's look-ups say nothing of its connections.
// The zero value is ready, and safe for concurrent use.
type Names struct {
	mu      sync.Mutex
	lookups []*lookup // the latest last
}

type lookup struct {
	name      string
	at        time.Time
	addresses []netip.Addr
	waiting   []chan struct{} // each is closed when an answer has come
	denied    bool            // the server said that there is no such name
	used      bool            // a connection has followed it
}

const (
	mostLookups   = 4096
	mostAddresses = 64
)

// lookingUp notes a name, and returns what takes its answer.
func (n *Names) lookingUp(name string) (answered func(addresses []netip.Addr, denied bool)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l, done := &lookup{name: name}, make(chan struct{})
	if at := slices.IndexFunc(n.lookups, func(old *lookup) bool { return old.name == name }); at >= 0 {
		l = n.lookups[at]
		n.lookups = slices.Delete(n.lookups, at, at+1)
	}
	l.at, l.used, l.waiting = time.Now(), false, append(l.waiting, done)
	n.lookups = append(n.lookups[max(len(n.lookups)-mostLookups, 0):], l)
	return func(addresses []netip.Addr, denied bool) {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, address := range addresses {
			l.add(address)
		}
		l.denied, l.waiting = denied && l.addresses == nil, slices.DeleteFunc(l.waiting, func(c chan struct{}) bool { return c == done })
		close(done)
	}
}

func (l *lookup) add(address netip.Addr) {
	if !slices.Contains(l.addresses, address) {
		l.addresses = append(l.addresses[max(len(l.addresses)-mostAddresses, 0):], address)
	}
}

func (n *Names) waiting() (answers []chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range slices.Backward(n.lookups) {
		if time.Since(l.at) > answerTimeout {
			break
		}
		if !l.used {
			answers = append(answers, l.waiting...)
		}
	}
	return answers
}

// Has reports whether a look-up is known to have led to an address.
func (n *Names) Has(address netip.Addr) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.lookups, func(l *lookup) bool { return slices.Contains(l.addresses, address) })
}

// Await waits a little for the answers that may still name an address.
func (n *Names) Await(address netip.Addr) {
	const patience = 300 * time.Millisecond // the program has had its own answer by now
	late := time.After(patience)
	for _, answer := range n.waiting() {
		if n.isFresh(address) {
			return
		}
		select {
		case <-answer:
		case <-late:
			return
		}
	}
}

// Ready reports whether Await would return at once.
func (n *Names) Ready(address netip.Addr) bool { return n.isFresh(address) || n.waiting() == nil }

func (n *Names) isFresh(address netip.Addr) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.lookups, func(l *lookup) bool { return !l.used && slices.Contains(l.addresses, address) })
}

// Of returns the names by which the program came to an address, the likeliest first. With uses, a connection now follows that one.
func (n *Names) Of(address netip.Addr, uses bool) (names []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var fresh, old []*lookup
	for _, l := range n.lookups {
		switch {
		case !slices.Contains(l.addresses, address):
		case l.used:
			old = append(old, l)
		default:
			fresh = append(fresh, l)
		}
	}
	if fresh == nil && old == nil {
		if listed := hostsFile()[address]; listed != "" {
			return []string{listed}
		}
		fresh = n.unexplained(address)
	}
	if fresh == nil {
		slices.Reverse(old)
		fresh = old
	}
	for i, l := range fresh {
		names, l.used = append(names, l.name), l.used || uses && i == 0
	}
	return names
}

// unexplained returns the look-up that has just been made and has led nowhere, since a server may give each asker other addresses.
func (n *Names) unexplained(address netip.Addr) []*lookup {
	for _, l := range slices.Backward(n.lookups) {
		if !l.used && !l.denied && time.Since(l.at) < answerTimeout && !address.IsLoopback() {
			l.add(address)
			return []*lookup{l}
		}
	}
	return nil
}
