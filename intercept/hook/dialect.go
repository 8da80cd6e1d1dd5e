// Package hook speaks to each agent's own hooks: it reads their events as actions,
// words the answers, and adds wicket to them, for one run or for good.
package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wicket/intercept/agent"
	"wicket/internal/places"
)

// A Dialect speaks to one agent's hooks.
type Dialect struct {
	Agent string
	*agent.Hooks
}

// For returns an agent's dialect, or nil if it has none.
func For(profile *agent.Profile) *Dialect {
	if profile == nil || profile.Hooks == nil {
		return nil
	}
	return &Dialect{profile.Name, profile.Hooks}
}

// Named is For by the agent's name. A profile that cannot be read has no dialect.
func Named(name string) *Dialect {
	profile, _ := agent.Named(name)
	return For(profile)
}

// encode returns compact JSON with sorted keys and no needless escapes, which is also the form that Codex hashes.
func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// Home returns the folder of the agent's own settings.
func (d *Dialect) Home() string {
	for _, folder := range d.Lasting.Home {
		if home := places.Expand(folder, os.Environ()); home != "" {
			return filepath.Clean(home)
		}
	}
	return ""
}

// Names lists the agents that have hooks.
func Names() []string {
	return slices.DeleteFunc(agent.Names(), func(name string) bool { return Named(name) == nil })
}

// Borrower returns the dialect of another agent that has made this call, as Cursor calls Claude's hooks, or nil.
// Such an agent's input has a field NAME_version, so the usual call loads no profile for this.
func (c *Call) Borrower() *Dialect {
	var fields map[string]json.RawMessage
	if !bytes.Contains(c.Input, []byte(`_version"`)) || json.Unmarshal(c.Input, &fields) != nil {
		return nil
	}
	for field := range fields {
		if name, ok := strings.CutSuffix(field, "_version"); ok {
			if other := Named(name); other != nil && other.Borrows == c.Agent {
				return other
			}
		}
	}
	return nil
}
