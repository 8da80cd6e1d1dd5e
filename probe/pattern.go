package probe

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

// Together these bound the work of matching one sentence.
const maxGap, maxTerms = 30, 32

// A pattern is a sequence of terms within one sentence.
type pattern []term

// A term matches one word or phrase.
type term struct {
	concepts lexicon.Set
	phrases  [][]lexicon.ID
	form     prose.Form // all of these
	pause    bool       // a colon, comma or closing bracket follows
	gap      int        // how many words may come before it
}

func parsePattern(source string, known *lexicon.Lexicon) (pattern, error) {
	var p pattern
	gap := 0
	for field := range strings.FieldsSeq(source) {
		if count, ok := strings.CutPrefix(field, "~"); ok && !strings.HasPrefix(count, "/") {
			var err error
			if gap, err = strconv.Atoi(count); err != nil || gap < 1 || gap > maxGap || len(p) == 0 {
				return nil, fmt.Errorf("%q is no gap: write ~1 to ~%d between two words", field, maxGap)
			}
			continue
		}
		t, err := parseTerm(field, known)
		if err != nil {
			return nil, err
		}
		t.gap, gap = gap, 0
		p = append(p, t)
	}
	if len(p) == 0 || len(p) > maxTerms || gap != 0 {
		return nil, errors.New("write 1 to " + strconv.Itoa(maxTerms) + " words, with gaps only between them")
	}
	return p, nil
}

func parseTerm(field string, known *lexicon.Lexicon) (term, error) {
	var t term
	switch field[0] {
	case '^':
		t.form, field = prose.Opens, field[1:]
	case '!':
		t.form, field = prose.Urged, field[1:]
	case '[':
		t.form, field = prose.Bracket, field[1:]
	}
	t.pause = strings.HasSuffix(field, ":") || strings.HasSuffix(field, "]")
	for choice := range strings.SplitSeq(strings.TrimRight(field, ":]"), "|") {
		if name, ok := strings.CutPrefix(choice, "@"); ok {
			concept, ok := known.Named(name)
			if !ok {
				return t, fmt.Errorf("there is no concept @%s: use one of %s", name, strings.Join(known.Names(), ", "))
			}
			t.concepts = t.concepts.Or(concept)
			continue
		}
		phrase := lexicon.Spell(nil, choice)
		if len(phrase) == 0 || strings.ContainsAny(choice, `*\(`) || strings.Contains(choice, "://") {
			return t, fmt.Errorf("%q is no word: a pattern is words, @concepts and ~N gaps, not a regular expression or URL", field)
		}
		t.phrases = append(t.phrases, phrase)
	}
	return t, nil
}

// find returns the index of the word where p first matches, or -1.
func (p pattern) find(s *prose.Sentence) int {
	for i := range p {
		if p[i].phrases == nil && !p[i].concepts.Meets(s.Concepts) {
			return -1
		}
	}
	s.MarkUrged()
	var failed [maxTerms][2]uint64
	for at := range s.Words {
		if p.matchesAt(s.Words, at, &failed) {
			return at
		}
	}
	return -1
}

// matchesAt tries each term at each word only once, so gaps never multiply the work.
func (p pattern) matchesAt(words []prose.Word, at int, failed *[maxTerms][2]uint64) bool {
	end := p[0].end(words, at)
	if end < 0 || len(p) == 1 {
		return end >= 0
	}
	tried := &failed[len(p)-1][at/64]
	if *tried&(1<<(at%64)) != 0 {
		return false
	}
	*tried |= 1 << (at % 64)
	// A phrase counts as one word of a gap, and a lone syllable as half.
	for room := 2 * p[1].gap; end < len(words); end++ {
		if p[1:].matchesAt(words, end, failed) {
			return true
		}
		switch form := words[end].Form; {
		case form&prose.Joined != 0:
		case form&prose.Syllable != 0:
			room--
		default:
			room -= 2
		}
		if room < 0 {
			break
		}
	}
	return false
}

// end returns the index after the term if it matches at a word, or -1.
func (t *term) end(words []prose.Word, at int) int {
	word, end := &words[at], -1
	if word.Form&t.form != t.form {
		return -1
	}
	if word.Concepts.Meets(t.concepts) && word.Form&prose.Joined == 0 {
		for end = at + 1; end < len(words) && words[end].Form&prose.Joined != 0; {
			end++
		}
	}
	for _, phrase := range t.phrases {
		if phrase[0] == word.ID && at+len(phrase) <= len(words) &&
			slices.EqualFunc(phrase, words[at:at+len(phrase)], func(id lexicon.ID, w prose.Word) bool { return id == w.ID }) {
			end = max(end, at+len(phrase))
		}
	}
	if end > 0 && t.pause && words[end-1].Form&(prose.Colon|prose.Comma) == 0 {
		return -1
	}
	return end
}

// anchor returns the concepts of the term that is least often met. It is empty
// if every term can match a plain word.
func (p pattern) anchor() lexicon.Set {
	best, bestRank := lexicon.Set{}, lexicon.MaxConcepts
	for _, t := range p {
		rank := 0
		for concept := range t.concepts.All() {
			rank = int(concept)
		}
		if t.phrases == nil && rank < bestRank {
			best, bestRank = t.concepts, rank
		}
	}
	return best
}
