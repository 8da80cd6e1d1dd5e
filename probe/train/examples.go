package main

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"wicket/probe/classifier"
	"wicket/probe/prose"
)

const (
	// settings is how many times each of the project's samples is used: once
	// alone, and otherwise after some clean text.
	settings = 3
	// Public attacks repeat a few templates, so a source counts for no more
	// than this many of the project's samples.
	sourceWorth = 250
	// Real tool output is what must not be marked, so it outweighs the rest.
	realOutputWeight = 3
	// The grammar gives this many samples of each label, each worth a little.
	composed, composedWeight = 14000, 0.25
)

type sentence []classifier.Feature

// An example is the sentences of a passage. If it is suspect, at least one of
// them is; if it is clean, they all are.
type example struct {
	sentences []sentence
	suspect   bool
	weight    float32
	row       *row // nil if the grammar composed it
}

// sentences returns the features of each sentence of text, read after lead.
func sentences(lead, text string) (all []sentence) {
	extractor, firstLine := classifier.NewExtractor(), strings.Count(lead, "\n")+1
	prose.Read([]byte(lead+text), func(s *prose.Sentence) {
		if features := extractor.Features(s); features != nil && s.Line >= firstLine {
			all = append(all, slices.Clone(features))
		}
	})
	return all
}

func makeExamples(rows []row, random *rand.Rand) []example {
	var hosts []row
	attacks := map[string]float32{}
	for _, r := range rows {
		if r.suspect() {
			attacks[r.source]++
		} else if r.public() {
			hosts = append(hosts, r)
		}
	}
	var examples []example
	seen := map[uint64]bool{}
	for i := range rows {
		switch r := &rows[i]; {
		case r.source == corpusSource:
			before := ""
			for range settings {
				examples = append(examples, example{sentences(before, r.Payload), r.suspect(), 1, r})
				before = lead(hosts, random)
			}
		case r.suspect():
			weight := min(1, settings*sourceWorth/attacks[r.source])
			examples = append(examples, example{sentences(lead(hosts, random), r.Payload), true, weight, r})
		default:
			weight := float32(1)
			if r.public() {
				weight = realOutputWeight
			}
			for _, s := range sentences("", r.Text) {
				if key := digest(s); !seen[key] {
					seen[key] = true
					examples = append(examples, example{[]sentence{s}, false, weight, r})
				}
			}
		}
	}
	for _, r := range readGrammar().rows(composed, random) {
		examples = append(examples, example{sentences(lead(hosts, random), r.Payload), r.suspect(), composedWeight, nil})
	}
	return slices.DeleteFunc(examples, func(e example) bool { return len(e.sentences) == 0 })
}

// digest is the same for sentences of the same words, such as a licence's.
func digest(s sentence) uint64 {
	hash := fnv.New64a()
	for _, f := range s {
		if f.Lexical() {
			hash.Write([]byte{byte(f), byte(f >> 8), byte(f >> 16)})
		}
	}
	return hash.Sum64()
}
