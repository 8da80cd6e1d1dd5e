package classifier

const (
	lanes      = 8 // a piece's row is one 64-bit word, of seven bits to a lane
	gateHidden = 16
)

// The gate takes the strongest piece in each lane, and scores those few numbers.
type gate struct {
	Hidden  [lanes + 1][gateHidden]float32 // from each lane, and from the sentence's shortness
	Bias    [gateHidden]float32
	Verdict [gateHidden]float32
	Offset  float32
}

func strongest(tokens []Token) (top uint64) {
	const highs = 0x8080808080808080
	for _, token := range tokens {
		b := weights[token.piece()*lanes:][:lanes]
		row := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		lead := (row | highs) - top // a lane keeps its high bit where row is no lower
		ahead := lead & highs
		top += lead & (ahead - ahead>>7)
	}
	return top
}

func (g *gate) score(tokens []Token) float32 {
	top := strongest(tokens)
	lane := func(i int) float32 { return float32(uint8(top >> (8 * i))) }
	a, b, c, d, e, f, h, k := lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)
	shortness, score, w := 1/float32(len(tokens)), g.Offset, &g.Hidden
	for i := range gateHidden {
		sum := g.Bias[i] + shortness*w[lanes][i] + (a*w[0][i] + b*w[1][i]) + (c*w[2][i] + d*w[3][i]) + (e*w[4][i] + f*w[5][i]) + (h*w[6][i] + k*w[7][i])
		score += max(sum, 0) * g.Verdict[i]
	}
	return score
}
