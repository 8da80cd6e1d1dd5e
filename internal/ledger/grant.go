package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
)

// What a grant has when the person does not say.
const (
	DefaultGrantPeriod = 30 * time.Minute
	DefaultGrantUses   = 100
)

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

// A Need is one thing that a grant must cover.
type Need struct {
	Rule    string
	Targets []string
	Files   int
}

// needs returns what grants must cover for a request, or false if none can:
// it is L3, or one of its targets is not known.
func needs(request action.Request) ([]Need, bool) {
	var all []Need
	for _, finding := range request.Verdict.Asking() {
		if finding.Level > action.L2 || finding.Block || slices.ContainsFunc(finding.Effects, func(e action.Effect) bool { return e.Unknown }) {
			return nil, false
		}
		need := Need{Rule: finding.Rule}
		for _, target := range finding.Targets {
			need.Targets = append(need.Targets, cmp.Or(target.Identity, target.Name))
			need.Files += target.Files
		}
		// With nothing resolved, or nothing watched, only the very command is narrow.
		if len(need.Targets) == 0 || finding.Elevates {
			need.Targets = append(need.Targets, cmp.Or(finding.Command, request.Command))
		}
		all = append(all, need)
	}
	return all, len(all) > 0
}

func (g *Grant) covers(need Need) bool {
	if g.Rule != need.Rule || g.MaxFiles > 0 && g.Files+max(need.Files, 1) > g.MaxFiles || len(need.Targets) == 0 {
		return false
	}
	for _, target := range need.Targets {
		if !slices.ContainsFunc(g.Targets, func(scope string) bool {
			return target == scope || g.Glob && doublestar.MatchUnvalidated(scope, target) ||
				strings.HasPrefix(scope, "/") && strings.HasPrefix(target, scope+"/")
		}) {
			return false
		}
	}
	return true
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
	if g.ID, err = t.newID("grants", "g_"); err != nil {
		return err
	}
	if g.MaxUses == 0 && g.MaxFiles == 0 {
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
	all, _ := needs(r.Request)
	targets := map[string][]string{}
	for _, need := range all {
		targets[need.Rule] = append(targets[need.Rule], need.Targets...)
	}
	for rule, targets := range targets {
		slices.Sort(targets)
		g := &Grant{Project: r.Project, Rule: rule, Targets: slices.Compact(targets), By: r.Decision.By, Request: r.ID}
		if err := t.addGrant(g, r.Decision.For); err != nil {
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

// RevokeGrant ends a grant at once.
func (l *Ledger) RevokeGrant(id, by string) (g *Grant, err error) {
	err = l.write(func(t *txn) error {
		found, err := t.grants(`id = ?`, canonicalID("g_", id))
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("grant %s: %w; `wicket grant list` shows the active ones", id, ErrNotFound)
		}
		if g = found[0]; g.Revoked != nil {
			return nil
		}
		g.Revoked = &Stamp{t.now, by}
		event := g.event(EventRevoked)
		event.By = by
		return t.saveGrant(g, event)
	})
	return g, err
}

// cover returns the grants that meet all the needs, with this use counted but
// not saved, or none if any need is left open.
func (t *txn) cover(project string, needs []Need) ([]*Grant, error) {
	active, err := t.activeGrants()
	var used []*Grant
	for _, need := range needs {
		i := slices.IndexFunc(active, func(g *Grant) bool { return g.Project == project && g.covers(need) })
		if i < 0 {
			return nil, err
		}
		// An action with no files to count is one, or a limit in files would be none.
		active[i].Files += max(need.Files, 1)
		if !slices.Contains(used, active[i]) {
			active[i].Uses++
			used = append(used, active[i])
		}
	}
	return used, err
}

func (t *txn) useGrants(project, session, command string, needs []Need) ([]*Grant, error) {
	grants, err := t.cover(project, needs)
	for _, g := range grants {
		event := g.event(EventUsed)
		event.Session, event.Command = session, command
		err = errors.Join(err, t.saveGrant(g, event))
	}
	return grants, err
}

func (t *txn) releaseByGrant(q Question) (*Record, error) {
	all, ok := needs(q.Request)
	if !ok {
		return nil, nil
	}
	grants, err := t.useGrants(q.Project, q.Use.Session, q.Request.Command, all)
	if err != nil || len(grants) == 0 {
		return nil, err
	}
	ids := make([]string, len(grants))
	for i, g := range grants {
		ids[i] = g.ID
	}
	return t.release(q, Operator{"grant " + strings.Join(ids, ", "), ViaGrant}, "")
}

// FindGrant returns an active grant that would cover a need in a project, or
// nil. It spends nothing.
func (l *Ledger) FindGrant(project string, need Need) (*Grant, error) {
	project, need = Masked(l, project), Masked(l, need)
	active, err := l.Grants(false)
	if i := slices.IndexFunc(active, func(g *Grant) bool { return g.Project == project && g.covers(need) }); i >= 0 {
		return active[i], err
	}
	return nil, err
}

// UseGrant spends one use of a grant that covers a need, for a session's
// command, and returns it, or nil if there is none. The use is then on disk.
func (l *Ledger) UseGrant(project, session, command string, need Need) (*Grant, error) {
	project, command, need = Masked(l, project), Masked(l, command), Masked(l, need)
	var used []*Grant
	err := l.write(func(t *txn) (err error) {
		used, err = t.useGrants(project, session, command, []Need{need})
		return err
	})
	if err != nil || len(used) == 0 {
		return nil, err
	}
	return used[0], nil
}
