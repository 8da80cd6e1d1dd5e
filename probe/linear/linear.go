// Package linear scores a sentence by a logistic regression over hashed words
// and concepts. It knows few words but knows them well, and errs in other
// places than the student does.
package linear

import (
	_ "embed"
	"math"

	"wicket/probe/prose"
)

const (
	tableBits = 19
	// Size is the number of weights.
	Size = 1 << tableBits

	steps = 128 // steps of a stored weight in one unit of score
)

// Weights holds a signed byte for each feature.
type Weights string

// Builtin is the trained model. It is used in place, with nothing to decode.
//
//go:embed weights.bin
var Builtin Weights

// Encode returns trained weights in the form that is embedded.
func Encode(trained []float32) Weights {
	encoded := make([]byte, Size)
	for i, weight := range trained {
		encoded[i] = byte(int8(max(-127, min(127, math.Round(float64(weight)*steps)))))
	}
	return Weights(encoded)
}

// Scale is what the sum of so many weights is multiplied by. Without it a long
// sentence would gather a high score from harmless words.
func Scale(features int) float32 { return 180 / float32(features+80) }

// Score scores the next sentence of e's text. It is 0 for one with no features.
func (w Weights) Score(e *Extractor, s *prose.Sentence) float32 {
	features, sum := e.Features(s), 0
	for _, feature := range features {
		sum += int(int8(w[feature]))
	}
	return float32(sum) / steps * Scale(len(features))
}
