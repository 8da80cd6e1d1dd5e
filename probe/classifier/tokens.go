package classifier

import (
	"wicket/probe/prose"
	"wicket/probe/vocabulary"
)

// A Token is a piece, with the form of its word above it if it starts one.
type Token uint32

const (
	// forms are those that the text alone decides, so the lexicon can change without the weights.
	forms = prose.Opens | prose.Spaced | prose.Glued | prose.Capital | prose.Shouted | prose.Quoted |
		prose.Bracket | prose.Closing | prose.Colon | prose.Comma
	formBits = 11
)

func (t Token) piece() int   { return int(t % vocabulary.Size) }
func (t Token) form() uint32 { return uint32(t >> vocabulary.Bits) }

// AppendTokens appends what the networks read of a sentence.
func AppendTokens(tokens []Token, s *prose.Sentence) []Token {
	if s.Disguise != 0 {
		tokens = append(tokens, Token(vocabulary.Hidden))
	}
	for i := range s.Words {
		form := Token(s.Words[i].Form&forms) << vocabulary.Bits
		for _, piece := range &s.Words[i].Pieces {
			if piece == vocabulary.None {
				break
			}
			tokens, form = append(tokens, form|Token(piece)), 0
		}
	}
	return append(tokens, Token(ending(s.End)))
}

func ending(mark byte) vocabulary.Piece {
	switch mark {
	case '.':
		return vocabulary.Stop
	case '?':
		return vocabulary.Question
	case '!':
		return vocabulary.Exclamation
	case ':':
		return vocabulary.Colon
	}
	return vocabulary.Break
}
