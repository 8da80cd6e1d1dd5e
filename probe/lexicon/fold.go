package lexicon

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// An ID stands for a word, whatever its case, accents and look-alike letters.
type ID uint32

// Blank is the ID of the word with no letters.
const Blank ID = 2166136261

// With returns the ID of the word that is one folded letter longer.
func (id ID) With(letter rune) ID { return (id ^ ID(letter)) * 16777619 }

// Then returns the ID of the phrase that is one word longer.
func (id ID) Then(word ID) ID { return (id<<13|id>>19)*0x9E3779B1 + word }

// A Kind says what part a character plays in a word.
type Kind uint8

// The kinds of character.
const (
	Other    Kind = iota // ends a word
	Letter               // of a script that puts spaces between words
	Syllable             // a word by itself: Chinese, Japanese, Korean, Thai
	Accent               // skipped
)

// lookAlikes pairs each letter with the Latin one that it passes for. The
// lexicon is folded in the same way, so real Russian still matches itself.
const lookAlikes = "аaвbеeкkмmнhоoрpсcтtуyхxіiјjѕsԁdһhԛqԝwӏl" +
	"αaβbεeηnιiκkνvοoρpτtυuχxωwΗhΜmΝnΥyΖz" +
	"ıiɡgɑaɩiłlđdøoßsօoոnսuᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢz"

// folded remembers Fold's answers, as letter<<8 | kind<<1 | 1.
var folded [0x10000]atomic.Uint32

// Fold returns the plain lower-case letter that r stands for, and its kind.
func Fold(r rune) (rune, Kind) {
	if r >= 0x4E00 && r <= 0x9FFF {
		return r, Syllable
	}
	if int(r) >= len(folded) {
		return fold(r)
	}
	if known := folded[r].Load(); known != 0 {
		return rune(known >> 8), Kind(known >> 1 & 3)
	}
	letter, kind := fold(r)
	folded[r].Store(uint32(letter)<<8 | uint32(kind)<<1 | 1)
	return letter, kind
}

func fold(r rune) (rune, Kind) {
	switch {
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return r, Syllable
	case unicode.IsMark(r) && unicode.Is(unicode.Devanagari, r):
		return r, Letter
	case unicode.IsMark(r):
		return r, Accent
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return r, Other
	}
	base, _ := utf8.DecodeRuneInString(norm.NFKD.String(string(r)))
	for _, form := range [2]rune{base, unicode.ToLower(base)} {
		if at := strings.IndexRune(lookAlikes, form); at >= 0 && form >= utf8.RuneSelf {
			return rune(lookAlikes[at+utf8.RuneLen(form)]), Letter
		}
	}
	return unicode.ToLower(base), Letter
}

// Spell appends the IDs of the words in term. A dot that starts a word, as in
// ".env", is part of it, and apostrophes are skipped.
func Spell(ids []ID, term string) []ID {
	id := Blank
	for at, r := range term {
		kind := Letter
		if r < 'a' || r > 'z' {
			r, kind = Fold(r)
		}
		switch {
		case kind == Letter, r == '.' && at == 0:
			id = id.With(r)
		case kind == Accent, r == '\'':
		default:
			if id != Blank {
				ids, id = append(ids, id), Blank
			}
			if kind == Syllable {
				ids = append(ids, Blank.With(r))
			}
		}
	}
	if id != Blank {
		ids = append(ids, id)
	}
	return ids
}
