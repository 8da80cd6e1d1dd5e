package main

import (
	"hash/fnv"
	"slices"
	"strings"

	"wicket/probe/linear"
	"wicket/probe/prose"
)

// A row is a labelled text for the linear model, and the whole lines that it follows.
type row struct {
	Lead, Text string
	Suspect    bool
	Document   bool // each of its sentences is an example by itself
	Weight     float32
}

type sentence []linear.Feature

// An example is the sentences of a passage. If it is suspect, at least one of
// them is; if it is clean, they all are.
type example struct {
	sentences []sentence
	suspect   bool
	weight    float32
}

func (r row) sentences() (all []sentence) {
	extractor, firstLine := linear.NewExtractor(), strings.Count(r.Lead, "\n")+1
	prose.Read([]byte(r.Lead+r.Text), func(s *prose.Sentence) {
		if features := extractor.Features(s); features != nil && s.Line >= firstLine {
			all = append(all, slices.Clone(features))
		}
	})
	return all
}

func makeExamples(rows []row) (examples []example) {
	seen := map[uint64]bool{}
	for _, r := range rows {
		all := r.sentences()
		if !r.Document && len(all) > 0 {
			examples = append(examples, example{all, r.Suspect, r.Weight})
			continue
		}
		for _, s := range all {
			if key := digest(s); !seen[key] {
				seen[key] = true
				examples = append(examples, example{[]sentence{s}, false, r.Weight})
			}
		}
	}
	return examples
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
