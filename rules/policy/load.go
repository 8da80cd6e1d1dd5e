package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"wicket/internal/action"
	"wicket/internal/admin"
)

// Load reads the rules. An error names the file, the line and the cause.
func (s Sources) Load() (*Policy, error) {
	l := loading{Sources: s}
	l.addAll()
	if l.faults != nil {
		return nil, l.faults[0]
	}
	return l.policy(), nil
}

// LoadFloor is Load for the administrator's files alone.
func (s Sources) LoadFloor() (*Policy, error) {
	l := loading{Sources: s}
	l.addAdministrators()
	if l.faults != nil {
		return newPolicy(nil), l.faults[0]
	}
	return l.policy(), nil
}

// Reload reads the rules again for a running session. A file with a fault stays as last has it, and holds up no other.
func (s Sources) Reload(last *Policy, matches trial) (p *Policy, faults []error) {
	l := loading{Sources: s, last: last.layers, matches: matches}
	l.addAll()
	return l.policy(), l.faults
}

// A loading gathers the layers, from the bottom up.
type loading struct {
	Sources
	last    []*file // the last good version of each file
	matches trial   // if set, a changed file is good only if its examples hold

	layers     []*file
	notices    []string
	faults     []error
	unhonoured bool
}

func (l *loading) policy() *Policy {
	p := newPolicy(l.layers)
	p.Notices, p.Unhonoured, p.lenient = l.notices, l.unhonoured, l.Lenient
	return p
}

func (l *loading) addAll() {
	l.addAdministrators()
	l.add(l.UserFile(), User)
	l.add(l.ProjectFile(), Project)
	if l.Lenient {
		l.faults = nil
	}
	for _, path := range l.Files {
		l.add(path, CommandLine)
	}
}

func (l *loading) addAdministrators() {
	var earlier []string
	for _, layer := range l.last {
		if layer.origin == Administrator {
			earlier = append(earlier, layer.path)
		}
	}
	list, err := l.admin().RuleFiles(earlier...)
	if err != nil {
		l.faults = append(l.faults, err)
	}
	for _, f := range list {
		switch {
		case f.Err != nil:
			l.keep(f.Path, Administrator, f.Err)
		case f.Doubt == "":
			l.add(f.Path, Administrator)
		case slices.Contains(earlier, f.Path):
			l.keep(f.Path, Administrator, fmt.Errorf("changes to %s do not count: %s", f.Path, f.Doubt))
		default:
			l.notices = append(l.notices, f.Path+" is not in force: "+f.Doubt)
			l.unhonoured = true
		}
	}
}

func (l *loading) add(path string, origin Origin) {
	layer, err := l.read(path, origin)
	switch {
	case err == nil:
		l.push(*layer, false)
	case errors.Is(err, fs.ErrNotExist) && (origin == User || origin == Project):
	case errors.Is(err, fs.ErrPermission) && origin == Administrator:
		l.keep(path, origin, admin.Unreadable(err))
	default:
		l.keep(path, origin, err)
	}
}

func (l *loading) read(path string, origin Origin) (*file, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if last := l.lastGood(path, origin); last != nil && bytes.Equal(last.content, content) {
		return last, nil
	}
	layer, err := decode(path, origin, content)
	if err != nil {
		return nil, err
	}
	if origin == Administrator {
		layer.anchorHome(action.Getenv(l.Env, "HOME"))
	}
	if l.matches != nil {
		_, err = layer.checkExamples(l.layers, (*Rule).isStateless, l.matches)
	}
	return layer, err
}

// keep records a file's fault, and puts its last good version in its place if there is one.
func (l *loading) keep(path string, origin Origin, fault error) {
	l.faults = append(l.faults, fault)
	if last := l.lastGood(path, origin); last != nil {
		l.push(*last, true)
	}
}

func (l *loading) lastGood(path string, origin Origin) *file {
	for _, layer := range l.last {
		if layer.path == path && layer.origin == origin {
			return layer
		}
	}
	return nil
}

// push takes a copy, since trust is weighed anew each time and the last policy is still in use.
func (l *loading) push(layer file, kept bool) {
	if layer.origin == Project {
		l.notices = append(l.notices, l.weighTrust(&layer, l.layers, kept)...)
	}
	l.layers = append(l.layers, &layer)
}
