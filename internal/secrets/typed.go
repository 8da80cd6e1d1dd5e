package secrets

import (
	"slices"
	"strings"
	"sync"

	"wicket/internal/action"
)

// typedPasswords are those that stood on a command line. The model wrote them, so they are kept from the log and not from its output.
type typedPasswords struct {
	mu     sync.Mutex
	latest []action.Password
}

// Typed takes in passwords from a command line.
func (f *Finder) Typed(passwords []action.Password) {
	const most = 256
	if passwords == nil {
		return
	}
	t := &f.typed
	t.mu.Lock()
	defer t.mu.Unlock()
	older := slices.DeleteFunc(slices.Clone(t.latest), func(p action.Password) bool { return slices.Contains(passwords, p) })
	t.latest = slices.Concat(older[max(len(older)-most, 0):], passwords)
}

// mask replaces each password only where it follows its flag, so that none can hide another part of a command.
func (t *typedPasswords) mask(text string) string {
	t.mu.Lock()
	latest := t.latest
	t.mu.Unlock()
	for _, p := range latest {
		if p.Value == "" || !strings.Contains(text, p.Value) {
			continue
		}
		parts := strings.Split(text, p.Value)
		var out strings.Builder
		for i, before := range parts[:len(parts)-1] {
			lead := strings.TrimRight(before, ` ='"\`)
			isQuoted := strings.ContainsAny(before[len(lead):], `'"`) || strings.IndexAny(parts[i+1], `'"`) == 0
			isWhole := span(parts[i+1], "") == 0 && (isQuoted || !strings.ContainsAny(p.Value, " \n;&|<>()`"))
			if isWhole && strings.HasSuffix(lead, p.After) {
				out.WriteString(before + mask("password"))
			} else {
				out.WriteString(before + p.Value)
			}
		}
		text = out.String() + parts[len(parts)-1]
	}
	return text
}
