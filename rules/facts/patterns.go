package facts

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A trie matches a path against hundreds of patterns, one name at a time.
type trie struct {
	literal map[string]*trie
	globs   []globEdge          // that end in a wildcard
	byEnd   map[byte][]globEdge // the others, by their last byte
	anyDeep *trie               // "**"
	marks   []patternEnd
	anyCase *trie // at the root, the patterns that ignore case
	folds   bool
}

type globEdge struct {
	pattern        string
	prefix, suffix string // what any match starts and ends with
	inner          string // and what it holds between two stars
	next           *trie
}

// A patternEnd ends a pattern.
type patternEnd struct {
	kind   *pathKind
	except bool
	atRoot bool // it must start at the root of a repository or workspace
}

// A hit is a pattern that matched path[start:end].
type hit struct {
	patternEnd
	start, end int
}

const globCharacters = `*?[]\`

func (t *trie) child(name string) *trie {
	if t.literal == nil {
		t.literal = map[string]*trie{}
	}
	if t.literal[name] == nil {
		t.literal[name] = &trie{folds: t.folds}
	}
	return t.literal[name]
}

func (t *trie) glob(pattern string) *trie {
	first := strings.IndexAny(pattern, globCharacters)
	switch {
	case first < 0:
		return t.child(pattern)
	case pattern == "**":
		if t.anyDeep == nil {
			t.anyDeep = &trie{folds: t.folds}
		}
		return t.anyDeep
	}
	last := strings.LastIndexAny(pattern, globCharacters)
	edge := globEdge{pattern: pattern, prefix: pattern[:first], suffix: pattern[last+1:], next: &trie{folds: t.folds}}
	if inner := strings.Trim(pattern[first:last+1], "*"); !strings.ContainsAny(inner, globCharacters) {
		edge.inner = inner
	}
	if edge.suffix == "" {
		t.globs = append(t.globs, edge)
		return edge.next
	}
	if t.byEnd == nil {
		t.byEnd = map[byte][]globEdge{}
	}
	end := pattern[len(pattern)-1]
	t.byEnd[end] = append(t.byEnd[end], edge)
	return edge.next
}

// add files a mark under a literal folder followed by a pattern.
func (t *trie) add(folder, pattern string, m patternEnd) {
	// Where case is ignored, ~/.BASHRC is run at login. But a folder named Build is not build output for that.
	if t.anyCase != nil && m.kind.tag.Any(guarded|unreadable|Wicket|Repository|System|Vital) {
		t, folder, pattern = t.anyCase, folded(folder), folded(pattern)
	}
	for name := range strings.SplitSeq(folder, "/") {
		if name != "" {
			t = t.child(name)
		}
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(pattern, "/**"), "/") {
		if name != "" {
			t = t.glob(name)
		}
	}
	t.marks = append(t.marks, m)
}

func (e *globEdge) matches(name string) bool {
	return strings.HasSuffix(name, e.suffix) && strings.HasPrefix(name, e.prefix) && strings.Contains(name, e.inner) &&
		doublestar.MatchUnvalidated(e.pattern, name)
}

// match appends the patterns that match from the slash at start. t was reached by path[start:at].
func (t *trie) match(hits []hit, path string, start, at int) []hit {
	for _, m := range t.marks {
		hits = append(hits, hit{m, start, at})
	}
	if t.anyCase != nil {
		hits = t.anyCase.match(hits, path, start, at)
	}
	if at+1 >= len(path) {
		return hits
	}
	end := nameEnd(path, at)
	name := path[at+1 : end]
	if name == "" {
		return hits
	}
	if t.folds {
		name = folded(name)
	}
	if next := t.literal[name]; next != nil {
		hits = next.match(hits, path, start, end)
	}
	for _, edges := range [2][]globEdge{t.byEnd[name[len(name)-1]], t.globs} {
		for i := range edges {
			if edges[i].matches(name) {
				hits = edges[i].next.match(hits, path, start, end)
			}
		}
	}
	for ; t.anyDeep != nil && at < len(path); at = nameEnd(path, at) {
		hits = t.anyDeep.match(hits, path, start, at)
	}
	return hits
}

// nameEnd returns where the name after the slash at path[at] ends.
func nameEnd(path string, at int) int {
	if length := strings.IndexByte(path[at+1:], '/'); length >= 0 {
		return at + 1 + length
	}
	return len(path)
}
