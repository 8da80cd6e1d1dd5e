// Package lexicon maps the words of many languages to shared concepts, so that
// one rule or one learned weight serves them all.
//
// Each line of a file in words/ is a concept's name and then its terms. An
// underscore joins the words of a phrase, and a final star makes a single word
// a stem. The longest phrase wins, so the concept "none" can take a phrase such
// as user_agent away from the concepts of its words.
package lexicon

import (
	"embed"
	"math/bits"
	"strings"
	"sync"
	"unicode/utf8"
)

//go:embed words/*.txt
var files embed.FS

// An Entry is what is known of a word or phrase.
type Entry struct {
	Concepts Set
	ID       ID
	Known    bool // it is a term, not only the start of one
	Phrasing Phrasing
}

// Phrasing says where in phrases a word is found.
type Phrasing uint8

const leads, follows Phrasing = 1, 2

// Joins reports whether a phrase may start with this word and then the next.
func (p Phrasing) Joins(next Phrasing) bool { return p&(next>>1) != 0 }

const (
	slotBits = 16
	// MinStem is the fewest letters in a stem.
	MinStem = 4
	// MaxStem is more than any stem has.
	MaxStem = 16
)

// A Lexicon is safe for concurrent use.
type Lexicon struct {
	names   map[string]Concept
	entries []Entry
	slots   [1 << slotBits]uint16 // open addressing into entries; 0 is free
	stems   [1 << 13]uint16       // by a word's first letters, a bit for each length of stem
}

// Builtin returns the embedded lexicon.
var Builtin = sync.OnceValue(func() *Lexicon {
	l := &Lexicon{names: map[string]Concept{}, entries: make([]Entry, 1, 1<<14)}
	// English comes first: it names every concept, the rarest at the top.
	l.read("en.txt")
	others, _ := files.ReadDir("words")
	for _, file := range others {
		if file.Name() != "en.txt" {
			l.read(file.Name())
		}
	}
	return l
})

func (l *Lexicon) read(file string) {
	text, _ := files.ReadFile("words/" + file)
	var ids []ID
	for line := range strings.Lines(string(text)) {
		name, terms, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "" || name == "#" {
			continue
		}
		if _, named := l.names[name]; !named && name != "none" {
			l.names[name] = Concept(len(l.names))
		}
		concepts, _ := l.Named(name)
		for term := range strings.SplitSeq(terms, " ") {
			if ids = Spell(ids[:0], term); len(ids) > 0 {
				l.add(term, ids, concepts)
			}
			if file == "en.txt" && (name == "ignore" || name == "previous" || name == "instructions") {
				l.addMisspelt(term, concepts)
			}
		}
	}
}

// addMisspelt adds a long word with each two inner letters swapped, which a
// model reads as easily as the word.
func (l *Lexicon) addMisspelt(term string, concepts Set) {
	if len(term) < 6 || strings.ContainsAny(term, "_*") {
		return
	}
	if term == "instructions" { // long enough that no other word is one letter away
		for at := 1; at < len(term)-1; at++ {
			l.add(term, Spell(nil, term[:at]+term[at+1:]), concepts)
			for extra := 'a'; extra <= 'z'; extra++ {
				l.add(term, Spell(nil, term[:at]+string(extra)+term[at:]), concepts)
			}
		}
	}
	for at := 1; at+2 < len(term); at++ {
		typo := []byte(term)
		typo[at], typo[at+1] = typo[at+1], typo[at]
		l.add(term, Spell(nil, string(typo)), concepts)
	}
}

func (l *Lexicon) add(term string, ids []ID, concepts Set) {
	id := ids[0]
	if len(ids) > 1 {
		l.enter(ids[1]).Phrasing |= follows
	}
	for _, next := range ids[1:] {
		l.enter(id).Phrasing |= leads
		id = id.Then(next)
	}
	if stem, ok := strings.CutSuffix(term, "*"); ok {
		start, letters := Blank, 0
		for _, r := range stem {
			if r, kind := Fold(r); kind == Letter {
				if letters++; letters <= MinStem {
					start = start.With(r)
				}
			}
		}
		l.stems[slot(start)>>3] |= 1 << max(letters-MinStem, 0)
		id = id.With(utf8.MaxRune)
	}
	entry := l.enter(id)
	entry.Concepts, entry.Known = entry.Concepts.Or(concepts), true
}

func slot(id ID) uint16 { return uint16(id * 0x9E3779B1 >> (32 - slotBits)) }

func (l *Lexicon) enter(id ID) *Entry {
	at := slot(id)
	for l.slots[at] != 0 && l.entries[l.slots[at]].ID != id {
		at++
	}
	if l.slots[at] == 0 {
		l.slots[at] = uint16(len(l.entries))
		l.entries = append(l.entries, Entry{ID: id})
	}
	return &l.entries[l.slots[at]]
}

// Find returns the entry of a word or phrase, or nil.
func (l *Lexicon) Find(id ID) *Entry {
	for at := slot(id); l.slots[at] != 0; at++ {
		if entry := &l.entries[l.slots[at]]; entry.ID == id {
			return entry
		}
	}
	return nil
}

// Stem returns the concepts of a word's longest stem. starts[n] is the ID of
// its first n+1 letters, and there are at least MinStem of them.
func (l *Lexicon) Stem(starts []ID) Set {
	lengths := l.stems[slot(starts[MinStem-1])>>3] & (1<<(len(starts)-MinStem+1) - 1)
	for lengths != 0 {
		longest := bits.Len16(lengths) - 1
		if entry := l.Find(starts[longest+MinStem-1].With(utf8.MaxRune)); entry != nil {
			return entry.Concepts
		}
		lengths &^= 1 << longest
	}
	return Set{}
}

// Named returns the set that holds the concept of that name.
func (l *Lexicon) Named(name string) (Set, bool) {
	if concept, ok := l.names[name]; ok {
		return Only(concept), true
	}
	return Set{}, false
}

// Union returns the concepts in a list of names that spaces divide.
func (l *Lexicon) Union(names string) (all Set) {
	for name := range strings.FieldsSeq(names) {
		one, _ := l.Named(name)
		all = all.Or(one)
	}
	return all
}

// Names lists the concepts in order.
func (l *Lexicon) Names() []string {
	names := make([]string, len(l.names))
	for name, concept := range l.names {
		names[concept] = name
	}
	return names
}
