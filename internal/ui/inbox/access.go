package inbox

import (
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"time"
)

const (
	// LinkLife is how long a link that nobody has opened stays good.
	LinkLife = 2 * time.Minute
	// reloadGrace is how long a page that has gone may come back with its ticket.
	reloadGrace = 10 * time.Second
)

// A page's token is only ever in memory, here and in the page. A browser writes
// addresses, cookies and storage to files that an agent could read, and gives
// cookies to every port of a host. So what passes through those is a ticket:
// good for one token, and not for long.
type access struct {
	mu      sync.Mutex
	now     func() time.Time
	tickets map[digest]*pass
	tokens  map[digest]*pass
}

// Secrets are looked up by digest, so that timing tells nothing about them.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

// A pass is one link, or one open page.
type pass struct {
	token   digest
	until   time.Time // for its ticket, unless the page is connected
	streams int
}

// credentials are what a page gets for a ticket. The new ticket is for its next reload.
type credentials struct {
	Token  string `json:"token"`
	Ticket string `json:"ticket"`
}

func newAccess() *access {
	return &access{now: time.Now, tickets: map[digest]*pass{}, tokens: map[digest]*pass{}}
}

func (a *access) issue() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	ticket := rand.Text()
	a.tickets[digestOf(ticket)] = &pass{until: a.now().Add(LinkLife)}
	return ticket
}

func (a *access) redeem(ticket string) (credentials, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	old := a.tickets[digestOf(ticket)]
	if old == nil || old.streams == 0 && a.now().After(old.until) {
		return credentials{}, false
	}
	delete(a.tickets, digestOf(ticket))
	delete(a.tokens, old.token)
	fresh := credentials{rand.Text(), rand.Text()}
	page := &pass{token: digestOf(fresh.Token), until: a.now().Add(reloadGrace)}
	a.tokens[page.token], a.tickets[digestOf(fresh.Ticket)] = page, page
	return fresh, true
}

func (a *access) admits(token string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.tokens[digestOf(token)] != nil
}

// connect keeps a page's ticket good until shortly after leave is called.
func (a *access) connect(token string) (leave func()) {
	count := func(change int) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if page := a.tokens[digestOf(token)]; page != nil {
			page.streams, page.until = page.streams+change, a.now().Add(reloadGrace)
		}
	}
	count(1)
	return func() { count(-1) }
}
