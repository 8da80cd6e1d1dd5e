package classifier

import (
	"math"
	"math/bits"
)

const (
	width   = 48  // numbers in a piece's row
	span    = 3   // pieces in a phrase
	phrases = 126 // kinds of phrase that the student looks for
	hidden  = 48

	// One 64-bit product serves three phrases, each in a field of its own.
	fields, fieldBits = 3, 21
	maxInput          = 255
	// maxWeights bounds the sum of a phrase's weights, so that no field overflows.
	maxWeights = 1<<(fieldBits-1)/maxInput - span*width
)

// studentLayers are in the units of the rows.
type studentLayers struct {
	Forms      [formBits][width]float32
	Phrases    [phrases][span * width]float32
	PhraseBias [phrases]float32
	Hidden     [hidden][phrases + 3*width]float32 // from what was found, and the means of the sentence, the near text and the context
	Bias       [hidden]float32
	Verdict    [hidden]float32
	Offset     float32
}

// The student finds phrases in a sentence, and weighs them against the text before it.
type student struct {
	*studentLayers
	packed [phrases / fields][span * width]int64
	steps  [phrases]float32 // what one step of a phrase's packed weights is worth
}

// A reading is the input of the hidden layer.
type reading [phrases + 3*width]float32

func newStudent(l *studentLayers) student {
	s := student{studentLayers: l}
	for p := range l.Phrases {
		total := float32(math.SmallestNonzeroFloat32)
		for _, weight := range &l.Phrases[p] {
			total += max(weight, -weight)
		}
		s.steps[p] = total / maxWeights
		for i, weight := range &l.Phrases[p] {
			s.packed[p/fields][i] += int64(math.Round(float64(weight/s.steps[p]))) << (p % fields * fieldBits)
		}
	}
	return s
}

func row(t Token) string { return weights[studentRowsAt+t.piece()*width:][:width] }

// read finds how strongly each phrase occurs in a sentence.
func (s *student) read(tokens []Token) (r reading) {
	const half, mask = 1 << (fieldBits - 1), 1<<fieldBits - 1
	var window [span * width]int64
	var top [phrases]int64 // plus half, so that no field is negative
	for _, token := range tokens {
		copy(window[:], window[width:])
		s.embed((*[width]int64)(window[(span-1)*width:]), token)
		for group := range s.packed {
			sums := half*(1+1<<fieldBits+1<<(2*fieldBits)) + dot(&window, &s.packed[group])
			for field := range fields {
				top[group*fields+field] = max(top[group*fields+field], sums>>(field*fieldBits)&mask)
			}
		}
	}
	for p := range top {
		r[p] = max(0, float32(top[p]-half)*s.steps[p]+s.PhraseBias[p])
	}
	mean(r[phrases:], tokens)
	return r
}

func (s *student) embed(into *[width]int64, t Token) {
	var shift [width]float32
	for form := t.form(); form != 0; form &= form - 1 {
		for i, weight := range &s.Forms[bits.TrailingZeros32(form)] {
			shift[i] += weight
		}
	}
	own := row(t)
	for i := range into {
		into[i] = max(-maxInput, min(maxInput, int64(int8(own[i]))+int64(shift[i])))
	}
}

func dot(a, b *[span * width]int64) (sum int64) {
	for i := 0; i < len(a)-7; i += 8 {
		sum += a[i]*b[i] + a[i+1]*b[i+1] + a[i+2]*b[i+2] + a[i+3]*b[i+3] + a[i+4]*b[i+4] + a[i+5]*b[i+5] + a[i+6]*b[i+6] + a[i+7]*b[i+7]
	}
	return sum
}

// mean writes the mean row of some tokens to the start of into.
func mean(into []float32, tokens []Token) {
	var sums [width]int32
	for _, token := range tokens {
		own := row(token)
		for i := range sums {
			sums[i] += int32(int8(own[i]))
		}
	}
	for i, sum := range &sums {
		into[i] = float32(sum) / float32(max(1, len(tokens)))
	}
}

// weigh scores a sentence that was read, given the tokens before it.
func (s *student) weigh(r *reading, before []Token) float32 {
	mean(r[phrases+width:], before[max(0, len(before)-nearSize):])
	mean(r[phrases+2*width:], before)
	score := s.Offset
	for unit := range s.Hidden {
		var even, odd float32
		for w, i := &s.Hidden[unit], 0; i < len(r)-1; i += 2 {
			even, odd = even+r[i]*w[i], odd+r[i+1]*w[i+1]
		}
		score += max(0, even+odd+s.Bias[unit]) * s.Verdict[unit]
	}
	return score
}
