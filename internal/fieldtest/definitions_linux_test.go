//go:build agents

package fieldtest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"wicket/intercept/hook"
	"wicket/internal/testkit"
)

// A definition is where an agent's own package lists its tools and events. testdata/definitions.toml explains the keys.
type definition struct {
	Tools, Events listing
	Hooked        map[string]string
	Left          string
}

type listing struct {
	Files      string
	List, Name *regexp.Regexp
}

func definitions(t *testing.T) (all map[string]definition) {
	_, err := toml.DecodeFile("testdata/definitions.toml", &all)
	must(t, err)
	return all
}

func (l listing) names(t *testing.T) (names []string) {
	if l.Files == "" {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(os.Getenv("WICKET_AGENTS"), l.Files))
	if files == nil {
		testkit.Lacks(t, l.Files, "is not under $WICKET_AGENTS; internal/fieldtest/install-agents installs it")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		if l.List != nil {
			text = l.List.Find(text)
		}
		for _, match := range l.Name.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
		if names != nil {
			return names
		}
	}
	t.Fatalf("%s no longer has a list like %s", l.Files, l.Name)
	return nil
}

// expectKnown fails for each name that neither the profile nor the list of those left alone has.
func (d definition) expectKnown(t *testing.T, agent string, names []string) {
	t.Helper()
	profile := hook.Named(agent)
	events := profile.Events
	known := slices.Concat(strings.Fields(d.Left), profile.Quiet, events.After, []string{events.Before, events.Inline, events.Prompt})
	var unknown []string
	for _, name := range names {
		if hooked, ok := d.Hooked[name]; ok {
			name = hooked
		}
		if _, described := profile.Tools[name]; !described && !slices.Contains(known, name) {
			unknown = append(unknown, name)
		}
	}
	if unknown != nil || names == nil {
		t.Errorf("of %d names, %s.toml lacks %s: describe each there, or leave it alone in testdata/definitions.toml", len(names), agent, unknown)
	}
}

func TestProfilesKnowTheirAgentsToolsAndEvents(t *testing.T) {
	all := definitions(t)
	for _, agent := range hook.Names() {
		t.Run(agent, func(t *testing.T) {
			d := all[agent]
			d.expectKnown(t, agent, append(d.Tools.names(t), d.Events.names(t)...))
		})
	}
}

// expectKnownTools checks what a running agent offers the model, which is all that some agents show of their tools.
func (c *conversation) expectKnownTools(offered []string) {
	c.t.Helper()
	definitions(c.t)[c.program].expectKnown(c.t, c.program, offered)
}
