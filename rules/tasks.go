package rules

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/shell"
)

// followPackageScript judges a script of package.json, and reports whether there is one.
// Where a deeper level will see its commands, they are left to it.
func (c *invocation) followPackageScript(cmd *shell.Command, task []string) bool {
	s := c.scope
	if !s.shallow {
		return false
	}
	var manifest struct{ Scripts map[string]string }
	for {
		text := s.reader.Content(s, cmd.Path("package.json")).String()
		if json.Unmarshal([]byte(files.Text(text)), &manifest) == nil {
			break
		}
		if cmd.Dir == filepath.Dir(cmd.Dir) || cmd.Dir == s.project {
			return false
		}
		cmd.Dir = filepath.Dir(cmd.Dir)
	}
	name, args := task[0], slices.DeleteFunc(slices.Clone(task[1:]), func(word string) bool { return word == "--" })
	if _, ok := manifest.Scripts[name]; !ok {
		return false
	}
	for _, step := range []string{"pre" + name, name, "post" + name} {
		if script, ok := manifest.Scripts[step]; ok {
			if step == name {
				script += " " + action.Quote(args)
			}
			c.script(s, cmd.Path("package.json")+": "+step, script, cmd)
		}
	}
	return true
}

// A makefile is the plain part of a Makefile: its explicit rules and simple variables.
type makefile struct {
	first     string
	needs     map[string][]string
	recipes   map[string][]string
	variables map[string]string
}

func parseMakefile(text string) *makefile {
	m := &makefile{needs: map[string][]string{}, recipes: map[string][]string{}, variables: map[string]string{"RM": "rm -f", "MAKE": "make"}}
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			for _, target := range targets {
				m.recipes[target] = append(m.recipes[target], strings.TrimLeft(strings.TrimSpace(recipe), "@-+"))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		name, value, assigns := strings.Cut(line, "=")
		if bare := strings.TrimSpace(strings.TrimRight(name, ":?+")); assigns && !strings.ContainsAny(bare, ": ") {
			if strings.HasSuffix(name, "+") {
				value = m.variables[bare] + " " + value
			}
			m.variables[bare] = strings.TrimSpace(value)
		} else if names, needs, ok := strings.Cut(line, ":"); ok {
			targets = strings.Fields(names)
			targets = targets[:min(len(targets), 16)]
			for _, target := range targets {
				m.needs[target] = append(m.needs[target], strings.Fields(needs)...)
				if m.first == "" && target[0] != '.' {
					m.first = target
				}
			}
		}
	}
	return m
}

// expand fills in $(NAME). Whatever else make would work out is a hole.
func (m *makefile) expand(text string, depth int) string {
	var out strings.Builder
	for {
		before, rest, ok := strings.Cut(text, "$")
		out.WriteString(before)
		if !ok || rest == "" || out.Len() > 1<<14 {
			return out.String()
		}
		end := 0
		for open := 0; end < len(rest)-1; end++ {
			open += strings.Count("({", rest[end:end+1]) - strings.Count(")}", rest[end:end+1])
			if open <= 0 {
				break
			}
		}
		switch value, known := m.variables[strings.Trim(rest[:end+1], "(){}")]; {
		case rest[0] == '$':
			out.WriteByte('$')
		case known && depth < 3 && strings.Count(value, "$") < 16:
			out.WriteString(m.expand(value, depth+1))
		default:
			out.WriteString(shell.Hole)
		}
		text = rest[end+1:]
	}
}

// followMakefile judges the recipes of make's targets, and reports whether it found them all.
func (c *invocation) followMakefile(cmd *shell.Command, words []string) bool {
	s := c.scope
	if !s.shallow {
		return false
	}
	names := append(c.args.Values("-f"), "GNUmakefile", "makefile", "Makefile")
	text := ""
	for i := 0; i < len(names) && !strings.Contains(text, ":"); i++ {
		text = s.reader.Content(s, cmd.Path(names[i])).String()
	}
	m := parseMakefile(text)
	var pending []string
	for _, word := range words {
		if name, value, ok := strings.Cut(word, "="); ok {
			m.variables[name], cmd.Env = value, append(slices.Clip(cmd.Env), word)
		} else {
			pending = append(pending, word)
		}
	}
	if pending == nil {
		pending = []string{m.first}
	}
	found := !slices.ContainsFunc(pending, func(target string) bool { _, ok := m.needs[target]; return !ok })
	// Most of a Makefile's names are computed, and nearly all are its own products, so a hole asks nothing.
	lenient := *s
	lenient.lenient = true
	for done := map[string]bool{}; len(pending) > 0; pending = pending[1:] {
		if target := pending[0]; !done[target] {
			done[target], pending = true, append(pending, m.needs[target]...)
			for _, line := range m.recipes[target] {
				c.script(&lenient, cmd.Dir+": make "+target, m.expand(line, 0), cmd)
			}
		}
	}
	return found
}
