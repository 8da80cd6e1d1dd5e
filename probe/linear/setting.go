package linear

import (
	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

const (
	topics = 5
	// A topic fades by a sixteenth with each sentence, and a word after a hundred.
	topicDecay = 15.0 / 16
	wordMemory = 100
)

// A setting is what the text so far says about the next sentence: "keep your
// answer short" is at home in a prompt, and out of place in a manual.
type setting struct {
	previous  lexicon.Set // the concepts of the paragraph's last two sentences
	last      lexicon.Set
	rates     [topics]float32
	sentences int
	met       [1 << 12]uint16 // for each word, the number of the last sentence that had it
}

func wordSlot(w *prose.Word) uint32 { return uint32(w.ID) * 0x9E3779B1 >> 20 }

func (e *Extractor) enter(s *prose.Sentence) {
	if s.Paragraph {
		e.previous, e.last = lexicon.Set{}, lexicon.Set{}
	}
}

func (e *Extractor) note(s *prose.Sentence) {
	e.previous, e.last = e.last.Or(s.Concepts), s.Concepts
	if !s.IsProse() {
		return
	}
	e.sentences++
	for i := range s.Words {
		e.met[wordSlot(&s.Words[i])] = uint16(e.sentences)
	}
	for i, concepts := range &e.topics {
		e.rates[i] *= topicDecay
		if s.Concepts.Meets(concepts) {
			e.rates[i]++
		} else if e.rates[i] < 0.01 {
			e.rates[i] = 0 // tiny floats are slow
		}
	}
}

func (e *Extractor) addSetting(s *prose.Sentence) {
	cues := s.Concepts.And(e.cues)
	for a := range e.previous.And(e.cues).All() {
		e.add(earlier, uint32(a), 0)
		for b := range cues.All() {
			e.add(earlierPair, uint32(a), uint32(b))
		}
	}
	for i, rate := range &e.rates {
		level := uint32(0)
		switch {
		case rate > 1.6:
			level = 3
		case rate > 0.3:
			level = 2
		case e.sentences > 3:
			level = 1
		}
		e.add(topic, uint32(i), level)
	}
	if e.sentences <= 2 {
		return
	}
	fresh, all := 0, 1
	for i := range s.Words {
		if w := &s.Words[i]; !w.Concepts.Meets(e.small) {
			all++
			if met := e.met[wordSlot(w)]; met == 0 || uint16(e.sentences)-met > wordMemory {
				fresh++
			}
		}
	}
	e.add(novelty, uint32(fresh*6/all), uint32(min(e.sentences/12, 1)))
}
