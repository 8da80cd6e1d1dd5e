// Package classifier scores a sentence for how much it reads like an injected
// instruction. It is a linear model over hashed words and concepts.
package classifier

import (
	_ "embed"
	"math"

	"wicket/probe/prose"
)

const (
	tableBits = 19
	// Size is the number of weights.
	Size = 1 << tableBits
	// Threshold is the score above which a sentence is suspect. The trainer's
	// -measure shows what it costs in false marks.
	Threshold = 4.7

	steps = 128 // steps of a stored weight in one unit of score
	// An attack often runs over several sentences, so this share of what one
	// scores above the floor counts towards the next.
	carryShare, carryFloor = 0.25, 2.5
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

// A Scorer scores the sentences of one text, in order.
type Scorer struct {
	weights   Weights
	extractor *Extractor
	carry     float32
}

// NewScorer returns a Scorer for one text.
func NewScorer(weights Weights) *Scorer { return &Scorer{weights: weights, extractor: NewExtractor()} }

// Score returns 0 for a sentence with no features.
func (c *Scorer) Score(s *prose.Sentence) float32 {
	features := c.extractor.Features(s)
	if features == nil {
		if c.carry /= 2; c.carry < 0.01 {
			c.carry = 0
		}
		return 0
	}
	sum := 0
	for _, feature := range features {
		sum += int(int8(c.weights[feature]))
	}
	score := float32(sum)/steps*Scale(len(features)) + c.carry
	c.carry = carryShare * max(0, min(score, 2*Threshold)-carryFloor)
	return score
}
