// Package classifier scores a sentence for how much it reads like an injected
// instruction. A very cheap gate passes some sentences to a linear model, and
// the two pass a few to the student, a small network distilled from a
// pretrained encoder. The verdict joins the linear model's and the student's.
package classifier

import (
	"wicket/probe/linear"
	"wicket/probe/prose"
)

// Unscored is the score of a sentence that does not reach the student.
const Unscored = -99

const (
	contextSize = 96 // tokens before a sentence that the student sees
	nearSize    = 24 // of those, how many it also sees by themselves
	historySize = 2048
)

// A Scorer scores the sentences of one text, in order.
type Scorer struct {
	*model
	fetched   bool
	extractor *linear.Extractor
	history   []Token // the latest prose
	carry     float32
}

// NewScorer returns a Scorer for one text. Fetched text has no business
// instructing anyone, so it gains nothing by posing as a prompt.
func NewScorer(fetched bool) *Scorer {
	return &Scorer{model: builtin(), fetched: fetched, extractor: linear.NewExtractor()}
}

// Score is above 0 for a suspect sentence.
func (c *Scorer) Score(s *prose.Sentence) float32 {
	if !s.IsProse() {
		c.extractor.Pass(s)
		return Unscored
	}
	tokens, before := c.remember(s)
	carry, guess := c.carry, c.gate.score(tokens)
	if c.carry = 0; guess < c.bars.Gate {
		c.extractor.Pass(s)
		return Unscored
	}
	known := linear.Builtin.Score(c.extractor, s)
	if max(known+c.bars.GateShare*guess, guess) < c.bars.Student {
		return Unscored
	}

	found := c.student.read(tokens)
	understood := c.student.weigh(&found, before)
	if c.fetched {
		understood = max(understood, c.student.weigh(&found, nil))
	}
	// The student can mark alone, where the linear model knows none of the words.
	score := max(known+c.bars.StudentShare*understood, understood) + carry
	// An attack often runs over several sentences, so each counts towards the next.
	c.carry = c.bars.CarryShare * max(0, min(score, c.bars.CarryCeiling)-c.bars.CarryFloor)
	return score - c.bars.Suspect
}

// remember adds a sentence to the history, and returns its tokens and those before it.
func (c *Scorer) remember(s *prose.Sentence) (tokens, before []Token) {
	if len(c.history) > historySize {
		c.history = append(c.history[:0], c.history[len(c.history)-contextSize:]...)
	}
	start := len(c.history)
	c.history = AppendTokens(c.history, s)
	return c.history[start:], c.history[max(0, start-contextSize):start]
}
