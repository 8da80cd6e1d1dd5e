package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
)

// What a grant has when the person does not say.
const (
	DefaultGrantPeriod = 30 * time.Minute
	DefaultGrantUses   = 100
)

// untilRevoked is the period of a grant that the project remembers.
const untilRevoked = 100 * 365 * 24 * time.Hour

// LendRule is the rule of a grant that lends a credential. Its target is the variable.
const LendRule = "lend"

// A Grant is standing permission, with a scope, a limit and an expiry.
type Grant struct {
	ID      string   `json:"id"`
	Project string   `json:"project"`
	Rule    string   `json:"rule"`
	Targets []string `json:"targets"`        // identities; a path covers what is under it
	Glob    bool     `json:"glob,omitempty"` // the targets are also patterns

	MaxUses  int `json:"max_uses,omitempty"`
	MaxFiles int `json:"max_files,omitempty"`
	Uses     int `json:"uses"`
	Files    int `json:"files"`

	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	By      string    `json:"by"`
	Request string    `json:"request,omitempty"` // the card that it was given on
	Revoked *Stamp    `json:"revoked,omitempty"`
}

// State returns active, revoked, spent or expired.
func (g *Grant) State(now time.Time) string {
	switch {
	case g.Revoked != nil:
		return "revoked"
	case g.MaxUses > 0 && g.Uses >= g.MaxUses, g.MaxFiles > 0 && g.Files >= g.MaxFiles:
		return "spent"
	case !now.Before(g.Expires):
		return "expired"
	}
	return "active"
}

func (g *Grant) event(kind EventKind) Event {
	return Event{Kind: kind, ID: g.ID, Dir: g.Project, Level: action.L2, Rule: g.Rule, Detail: strings.Join(g.Targets, ", ")}
}

// Permit returns what the grant allows.
func (g *Grant) Permit() *action.Permit {
	extent := action.Below
	if g.Glob {
		extent = action.Matching
	}
	p := &action.Permit{Allow: true, Until: g.Expires}
	for _, target := range g.Targets {
		p.Reach = append(p.Reach, action.Reach{Level: action.L2, Rule: g.Rule, Target: target, Extent: extent})
	}
	return p
}

// grantable returns the findings of a request that grants must answer, or none if a target is not known.
func grantable(request action.Request) []action.Finding {
	asking := request.Verdict.Asking()
	for i, finding := range asking {
		if slices.ContainsFunc(finding.Effects, func(e action.Effect) bool { return e.Unknown }) {
			return nil
		}
		asking[i].Command = cmp.Or(finding.Command, request.Command)
	}
	return asking
}

func (t *txn) grants(clauses string, args ...any) ([]*Grant, error) {
	return collect(t, func(rows *sql.Rows) (*Grant, error) {
		var g Grant
		var id, body, seal string
		if err := rows.Scan(&id, &body, &seal); err != nil {
			return nil, err
		}
		return &g, t.unseal("grant", id, body, seal, &g)
	}, `SELECT id, body, seal FROM grants WHERE `+clauses, args...)
}

func (t *txn) activeGrants() ([]*Grant, error) {
	grants, err := t.grants(`expires >= ? ORDER BY expires`, t.now.UnixMilli())
	return slices.DeleteFunc(grants, func(g *Grant) bool { return g.State(t.now) != "active" }), err
}

func (t *txn) saveGrant(g *Grant, event Event) error {
	body, seal, seq, err := t.sealed("grant", g, event)
	if err == nil {
		_, err = t.Exec(`INSERT OR REPLACE INTO grants (id, expires, event, seal, body) VALUES (?, ?, ?, ?, ?)`, g.ID, g.Expires.UnixMilli(), seq, seal, body)
	}
	return err
}

func (t *txn) addGrant(g *Grant, period time.Duration) (err error) {
	g.ID, err = t.newID("grants", "g_")
	if err != nil {
		return err
	}
	if g.MaxUses == 0 && g.MaxFiles == 0 && period != untilRevoked {
		g.MaxUses = DefaultGrantUses
	}
	g.Created, g.Expires = t.now, t.now.Add(cmp.Or(period, DefaultGrantPeriod))
	event := g.event(EventGranted)
	event.By = g.By
	return t.saveGrant(g, event)
}

// AddGrant stores a grant's project, rule, targets, limits and giver, for a period.
func (l *Ledger) AddGrant(g Grant, period time.Duration) (*Grant, error) {
	if g.Project == "" || g.Rule == "" || len(g.Targets) == 0 || slices.Contains(g.Targets, "") {
		return nil, errors.New("a grant needs a project, a rule and a target")
	}
	if g.MaxUses < 0 || g.MaxFiles < 0 || period < 0 {
		return nil, errors.New("a grant's limits cannot be negative")
	}
	g = Masked(l, g)
	return &g, l.write(func(t *txn) error { return t.addGrant(&g, period) })
}

// grantLike makes a grant for each rule of an approved request.
func (t *txn) grantLike(r *Record) error {
	if r.Verdict.Level() > action.L2 {
		return fmt.Errorf("%s is L3, and only L2 can be granted; approve it once instead", r.ID)
	}
	if slices.ContainsFunc(r.Verdict.Asking(), func(f action.Finding) bool { return f.Administrator }) {
		return fmt.Errorf("%s is asked by the administrator's rules, which no grant covers; approve it once instead", r.ID)
	}
	targets, periods := map[string][]string{}, map[string]time.Duration{}
	for _, finding := range grantable(r.Request) {
		if finding.Lasting {
			periods[finding.Rule] = untilRevoked
		}
		for _, claim := range finding.Claims() {
			targets[finding.Rule] = append(targets[finding.Rule], claim.Target)
		}
	}
	for rule, targets := range targets {
		slices.Sort(targets)
		g := &Grant{Project: r.Project, Rule: rule, Targets: slices.Compact(targets), By: r.Decision.By, Request: r.ID}
		if err := t.addGrant(g, cmp.Or(r.Decision.For, periods[rule])); err != nil {
			return err
		}
	}
	return nil
}

// Grants returns the active grants, or with all every grant, the soonest to expire first.
func (l *Ledger) Grants(all bool) (grants []*Grant, err error) {
	err = l.read(func(t *txn) error {
		if all {
			grants, err = t.grants(`true ORDER BY expires`)
		} else {
			grants, err = t.activeGrants()
		}
		return err
	})
	return grants, err
}

// RevokeGrant ends a grant at once, and with it all else of the answer that gave it.
func (l *Ledger) RevokeGrant(id, by string) (g *Grant, err error) {
	err = l.write(func(t *txn) error {
		found, err := t.grants(`id = ?`, canonicalID("g_", id))
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("grant %s: %w; `wicket grant list` shows the active ones", id, ErrNotFound)
		}
		g = found[0]
		if err := t.revokeGrant(g, by); err != nil || g.Request == "" {
			return err
		}
		r, err := t.record(g.Request)
		if errors.Is(err, ErrNotFound) { // a grant may outlast the log
			r = &Record{Request: action.Request{ID: g.Request}}
		} else if err != nil {
			return err
		}
		_, err = t.revokeAnswer(r, "with "+g.ID, by)
		return err
	})
	return g, err
}

func (t *txn) revokeGrant(g *Grant, by string) error {
	if g.Revoked != nil {
		return nil
	}
	g.Revoked = &Stamp{t.now, by}
	event := g.event(EventRevoked)
	event.By = by
	return t.saveGrant(g, event)
}

// grantsFor returns the grants that answer all of a request, with this use counted but not saved, or none.
func (t *txn) grantsFor(project string, request action.Request) ([]*Grant, error) {
	active, err := t.activeGrants()
	var used []*Grant
	for _, finding := range grantable(request) {
		count, claims := 0, finding.Claims()
		for _, target := range finding.Targets {
			count += target.Files
		}
		count = max(count, 1) // or a limit in files would be none for an action with no files
		i := slices.IndexFunc(active, func(g *Grant) bool {
			return g.Project == project && (g.MaxFiles == 0 || g.Files+count <= g.MaxFiles) && g.Permit().Answers(claims)
		})
		if i < 0 {
			return nil, err
		}
		active[i].Files += count
		if !slices.Contains(used, active[i]) {
			active[i].Uses++
			used = append(used, active[i])
		}
	}
	return used, err
}

// GrantsFor returns the grants that would release a request in a project. It spends nothing.
func (l *Ledger) GrantsFor(project string, request action.Request) (grants []*Grant, err error) {
	project, request = Masked(l, project), Masked(l, request)
	err = l.read(func(t *txn) error {
		grants, err = t.grantsFor(project, request)
		return err
	})
	return grants, err
}

func (t *txn) useGrants(project string, request action.Request) ([]*Grant, error) {
	grants, err := t.grantsFor(project, request)
	for _, g := range grants {
		event := g.event(EventUsed)
		event.Session, event.Command = request.Session, request.Command
		err = errors.Join(err, t.saveGrant(g, event))
	}
	return grants, err
}

func (t *txn) releaseByGrant(q Question) (*Record, error) {
	grants, err := t.useGrants(q.Project, q.Request)
	if err != nil || len(grants) == 0 {
		return nil, err
	}
	ids := make([]string, len(grants))
	for i, g := range grants {
		ids[i] = g.ID
	}
	return t.release(q, Operator{"grant " + strings.Join(ids, ", "), ViaGrant}, "")
}

// Lend spends one use of a grant that lends a variable to a session's command, and reports whether there was one.
func (l *Ledger) Lend(project, session, command, variable string) (lent bool, err error) {
	loan := action.Finding{Level: action.L2, Rule: LendRule, Targets: []action.Target{{Kind: action.Resource, Identity: variable}}}
	project, request := Masked(l, project), Masked(l, action.Request{Session: session, Command: command, Verdict: action.Verdict{Findings: []action.Finding{loan}}})
	err = l.write(func(t *txn) error {
		used, err := t.useGrants(project, request)
		lent = len(used) > 0
		return err
	})
	return lent && err == nil, err
}
