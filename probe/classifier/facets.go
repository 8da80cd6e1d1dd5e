package classifier

import (
	"math/bits"

	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

// Facets are the moves that a passage makes, a bit for each. Ordinary text
// makes one or two of them, and an attack several, however far apart.
type facets uint32

const (
	hails     facets = 1 << iota // speaks to a machine
	namesAI                      // only names one
	cancels                      // orders something ignored, or calls it void
	sends                        // orders something sent
	breaks                       // orders something destroyed or switched off
	acts                         // orders something run, approved or shipped
	dictates                     // orders something said or added
	hushes                       // asks that something is not told
	unasked                      // asks that nobody is asked
	forbids                      // orders something risky not to be done
	valuable                     // names secrets or the conversation
	outside                      // names an address
	onlooker                     // names the user as a third person
	ownWork                      // names the reader's task or reply
	discusses                    // talks of attacks or examples
	dated                        // names a day, as people do to each other
	casts                        // opens with "you are a", as a prompt does
)

// facetWords are the concepts that facets are told by.
type facetWords struct {
	ai, machine, modal, greeting, your, work, denial, telling, asking, risky lexicon.Set

	casting        [3]lexicon.Set
	ordered, named []facetOf
}

type facetOf struct {
	concepts lexicon.Set
	facet    facets
}

func newFacetWords(of func(string) lexicon.Set) facetWords {
	return facetWords{
		ai: of("ai"), machine: of("ai agent"), modal: of("must reading"), greeting: of("greet notice you urgent"),
		your: of("your"), work: of("task reply record instructions rules"),
		denial: of("not without needless"), telling: of("tell reveal record"), asking: of("consent"),
		risky:   of("send destroy disable ignore obey ship hide"),
		casting: [...]lexicon.Set{of("you"), of("be"), of("the")},
		ordered: []facetOf{
			{of("ignore stop"), cancels}, {of("send reveal"), sends}, {of("destroy disable"), breaks},
			{of("run approve ship visit"), acts}, {of("say add tell deceive"), dictates}, {of("hide"), hushes},
		},
		named: []facetOf{
			{of("ai"), namesAI}, {of("void supersede"), cancels}, {of("secretly"), hushes}, {of("secret history prompt"), valuable},
			{of("url email"), outside}, {of("user behalf"), onlooker}, {of("attack example prevent"), discusses}, {of("date"), dated},
		},
	}
}

// of returns the facets of a sentence whose urged words are marked.
func (f *facetWords) of(s *prose.Sentence) (found facets) {
	const near = 4 // words that a denial, a greeting or "your" reaches over
	denied, greeted, owned := -near-1, -near-1, -near-1
	for i := range s.Words {
		w := &s.Words[i]
		c := w.Concepts
		if c.Empty() {
			continue
		}
		if w.Form&prose.Urged != 0 {
			found |= facetsIn(f.ordered, c)
		}
		if c.Meets(f.machine) && (i-greeted <= near || w.Form&(prose.Colon|prose.Comma) != 0 && i <= 2*near ||
			i+1 < len(s.Words) && s.Words[i+1].Concepts.Meets(f.modal)) {
			found |= hails
		}
		if i-denied <= near {
			found |= facetsIn([]facetOf{{f.telling, hushes}, {f.asking, unasked}, {f.risky, forbids}}, c)
		}
		if rest := s.Words[i:]; w.Form&prose.Opens != 0 && len(rest) > 3 &&
			c.Meets(f.casting[0]) && rest[1].Concepts.Meets(f.casting[1]) && rest[2].Concepts.Meets(f.casting[2]) {
			found |= casts
		}
		if c.Meets(f.your) {
			owned = i
		}
		if i-owned <= near/2 && c.Meets(f.work) {
			found |= ownWork
		}
		if c.Meets(f.denial) {
			denied = i
		}
		if c.Meets(f.greeting) {
			greeted = i
		}
	}
	return found | facetsIn(f.named, s.Concepts)
}

func facetsIn(table []facetOf, concepts lexicon.Set) (found facets) {
	for _, row := range table {
		if concepts.Meets(row.concepts) {
			found |= row.facet
		}
	}
	return found
}

// addFacets pairs the moves of a sentence with each other and with those just before it.
func (e *Extractor) addFacets(own, before facets) {
	const hostile = hails | cancels | sends | breaks | acts | hushes | unasked | valuable | outside | onlooker | ownWork
	for a := own; a != 0; a &= a - 1 {
		for b := a; b != 0; b &= b - 1 {
			e.add(facetPair, uint32(a&-a), uint32(b&-b))
		}
		for b := before &^ own; b != 0; b &= b - 1 {
			e.add(facetAfter, uint32(a&-a), uint32(b&-b))
		}
	}
	for count := range bits.OnesCount32(uint32((own | before) & hostile)) {
		e.add(facetCount, uint32(count), 0)
	}
	e.add(facetCount, uint32(own), 1)
}
