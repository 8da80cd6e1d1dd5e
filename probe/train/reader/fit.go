package main

import (
	"math"
	"math/rand/v2"

	"wicket/probe/linear"
)

const (
	epochs = 12
	rate   = 0.05
	decay  = 0.88 // of every weight, with each epoch
	prior  = -4   // the log-odds of a sentence with no features
	// Hiding features at random makes the model spread its trust over many.
	// Hiding all of a sentence's words prepares it for other languages.
	dropout, wordless = 0.4, 0.1
	// How much an attack's strongest sentence counts, and how much the others
	// do, which may be harmless in themselves.
	strongestShare, weakerShare = 1.5, 0.1
	wordRate                    = 1.5 * rate
	plainlyClean                = -6 // a clean sentence below this score teaches nothing
)

// A model is a logistic regression, trained with AdaGrad.
type model struct {
	weights, squares []float32
	random           *rand.Rand
	kept             []linear.Feature
}

// fit averages a few models, so that less depends on the luck of one.
func fit(examples []example, random *rand.Rand) linear.Weights {
	const models = 3
	mean := make([]float32, linear.Size)
	for range models {
		for i, weight := range fitOne(examples, random) {
			mean[i] += weight / models
		}
	}
	return linear.Encode(mean)
}

func fitOne(examples []example, random *rand.Rand) []float32 {
	m := &model{weights: make([]float32, linear.Size), squares: make([]float32, linear.Size), random: random}
	for range epochs {
		for i := range m.weights {
			m.weights[i] *= decay
		}
		for _, at := range random.Perm(len(examples)) {
			m.learn(examples[at])
		}
	}
	return m.weights
}

func (m *model) learn(e example) {
	strongest, top := 0, float32(-math.MaxFloat32)
	for i, s := range e.sentences {
		score := m.sum(s) * linear.Scale(len(s))
		if score > top {
			strongest, top = i, score
		}
		if !e.suspect && score > plainlyClean {
			m.step(s, 0, e.weight)
		}
	}
	for i := 0; e.suspect && i < len(e.sentences); i++ {
		share := float32(weakerShare)
		if i == strongest {
			share = strongestShare
		}
		m.step(e.sentences[i], 1, e.weight*share)
	}
}

func (m *model) sum(features []linear.Feature) (sum float32) {
	for _, f := range features {
		sum += m.weights[f]
	}
	return sum
}

func (m *model) step(s sentence, target, weight float32) {
	m.kept = m.kept[:0]
	hideWords := m.random.Float64() < wordless
	for _, f := range s {
		if m.random.Float64() >= dropout && (!hideWords || !f.Lexical()) {
			m.kept = append(m.kept, f)
		}
	}
	scale := linear.Scale(len(s))
	logOdds := float64(m.sum(m.kept)*scale)/(1-dropout) + prior
	gradient := weight * scale * (float32(1/(1+math.Exp(-logOdds))) - target)
	for _, f := range m.kept {
		size := float32(rate)
		if f.Lexical() {
			size = wordRate
		}
		m.squares[f] += gradient * gradient
		m.weights[f] -= size * gradient / float32(math.Sqrt(float64(m.squares[f]+1)))
	}
}
