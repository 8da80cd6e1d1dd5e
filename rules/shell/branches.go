package shell

import (
	"slices"

	"mvdan.cc/sh/v3/expand"
)

// A branchPoint is a moment that the shell can be put back to.
type branchPoint struct {
	frame
	trail int
}

func (s *state) mark() branchPoint { return branchPoint{s.frame, len(s.trail)} }

func (s *state) undo(to branchPoint) {
	for _, old := range slices.Backward(s.trail[to.trail:]) {
		s.bind(old)
	}
	s.trail = s.trail[:to.trail]
	if len(s.env) != len(to.env) {
		to.env = slices.Clip(to.env) // commands may still hold the longer list
	}
	s.frame = to.frame
}

func (s *state) subshell(run func()) {
	before, traps, exits := s.mark(), s.traps, s.exits
	s.traps = nil
	run()
	s.runTraps()
	s.undo(before)
	s.traps, s.exits = traps, exits
}

// either follows branches of which one runs. What they leave different is a hole.
func (s *state) either(branches ...func()) {
	before := s.mark()
	var ends []frame
	values, counts := map[string]expand.Variable{}, map[string]int{}
	for _, branch := range branches {
		exits := s.exits
		branch()
		if s.exits == exits {
			ends = append(ends, s.frame)
			seen := map[string]bool{}
			for _, change := range s.trail[before.trail:] {
				if name := change.name; !seen[name] {
					values[name] = merge(values[name], s.vars[name])
					seen[name] = true
					counts[name]++
				}
			}
		}
		s.undo(before)
		s.exits = exits
	}
	for name, value := range values {
		if counts[name] < len(ends) {
			s.optional = append(s.optional, name)
			value = merge(s.Get(name), value)
			s.optional = s.optional[:len(s.optional)-1]
		}
		s.set(name, value)
	}
	for i, end := range ends {
		if i > 0 && end.dir != s.dir {
			end.dir = Hole
		}
		s.dir, s.params = end.dir, end.params
	}
}

// merge returns a value that covers both. An empty one does no harm, so the other stands.
func merge(a, b expand.Variable) expand.Variable {
	switch {
	case a.Str == "" && len(a.List) == 0:
		return b
	case b.Str == "" && len(b.List) == 0:
		return a
	case a.Kind == expand.Indexed && b.Kind == expand.Indexed:
		if len(a.List) > len(b.List) || !slices.Equal(a.List, b.List[:len(a.List)]) {
			b.List = slices.Concat(a.List, b.List)
		}
	case a.Str != b.Str:
		b = expand.Variable{Set: true, Exported: b.Exported, Kind: expand.String, Str: FlowOf(a.Str, b.Str).hole()}
	}
	return b
}
