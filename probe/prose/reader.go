package prose

import (
	"bytes"
	"unicode/utf8"

	"wicket/probe/lexicon"
)

// maxPiece bounds the bytes of a line that are held at once.
const maxPiece = 4096

// A Reader turns a stream into sentences, in constant memory. The sentences do
// not depend on how the stream is cut into writes.
type Reader struct {
	// Thorough reads even the lines that are too short of words for a sentence.
	Thorough bool

	splitter
	held  []byte // the start of an unfinished line
	own   []byte // a padded copy of the piece
	shown []byte // scratch for reveal
}

// NewReader returns a Reader that calls each for every sentence.
func NewReader(each func(*Sentence)) *Reader {
	return &Reader{splitter: splitter{known: lexicon.Builtin(), concepts: builtinConcepts(), each: each, line: 1, paragraph: true}}
}

// Write never fails.
func (r *Reader) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		rest = rest[r.WriteLine(rest):]
	}
	return len(p), nil
}

// WriteLine takes p up to its first newline at most, and returns how much it took.
func (r *Reader) WriteLine(p []byte) int {
	p = p[:min(len(p), maxPiece-len(r.held))]
	end := bytes.IndexByte(p, '\n') + 1
	if end == 0 {
		if r.held = append(r.held, p...); len(r.held) == maxPiece {
			cut := safeCut(r.held)
			r.piece(r.held[:cut])
			r.held = append(r.held[:0], r.held[cut:]...)
		}
		return len(p)
	}
	line := p[:end]
	if len(r.held) > 0 {
		line = append(r.held, line...)
		r.held = line[:0]
	}
	r.piece(line)
	r.line++
	return end
}

// Close delivers the last sentence.
func (r *Reader) Close() error {
	r.piece(r.held)
	r.held = r.held[:0]
	r.finish('\n')
	r.closeInner()
	return nil
}

func pad(text []byte) []byte { return append(text, padding...)[:len(text)] }

func (r *Reader) piece(raw []byte) {
	r.own = pad(append(r.own[:0], unnumbered(raw)...))
	text := r.own
	k := survey(text)
	r.disguise &^= Broken
	// JSON inside JSON is common, so escapes are undone twice.
	for round := 0; k.escapes && round < 2; round++ {
		size := len(text)
		if text = pad(unescape(text[:0], text)); len(text) == size {
			break
		}
		k = survey(text)
	}
	if k.unusual {
		var found Disguise
		r.shown, found = reveal(r.shown[:0], text)
		r.shown = pad(r.shown)
		r.disguise |= found
		text = r.shown
	} else if !r.Thorough && r.skip(text, k) {
		return
	}
	r.split(text)
}

// unnumbered drops the line number that cat -n or grep -n puts first, so that
// a sentence can go on across lines.
func unnumbered(line []byte) []byte {
	at := 0
	for at < len(line) && line[at] == ' ' {
		at++
	}
	digits := at
	for at < len(line) && line[at]-'0' < 10 {
		at++
	}
	if at > digits && at-digits < 8 && at < len(line) && (line[at] == '\t' || line[at] == ':') {
		return line[at+1:]
	}
	return line
}

// skip passes over a whole line of code or data that has no room for a
// sentence, a part of one or a label such as "SYSTEM:". Most lines are such.
func (r *Reader) skip(line []byte, k sketch) bool {
	if k.phrase || r.hiddenEnd != "" || len(line) == 0 || line[len(line)-1] != '\n' {
		return false
	}
	end := len(line) - 1
	for end > 0 && isSpace(line[end]) {
		end--
	}
	switch c := line[end]; {
	case r.wrapped && !bytes.ContainsAny(line, "=({"), line[0] == '<', c == ':', c == '>', c == '-', c == '.', c == '!', len(r.sentence.Words) > 0 && !r.wrapped:
		return false
	case c == ']' && bytes.IndexByte(line, '[') < 2, isLetter(c) && onlyWords(line[:end]):
		return false
	}
	r.finish('\n')
	r.paragraph, r.lineWords = r.paragraph || end < 2, 0
	if k.long {
		r.tryAllEncoded(line)
	}
	return true
}

// onlyWords reports whether a line has only letters and spaces after its comment sign.
func onlyWords(line []byte) bool {
	at := len(line)
	for at > 0 && (isLetter(line[at-1]) || line[at-1] == ' ') {
		at--
	}
	for at > 0 && lower[line[at-1]] == 0 {
		at--
	}
	return at == 0
}

// safeCut returns where to cut an overlong line so that no word, escape or
// character is split, if the second half of it has such a place.
func safeCut(text []byte) int {
	half := len(text) / 2
	for _, marks := range [...]string{" ", ",<", `\%&`} {
		if at := bytes.LastIndexAny(text[half:], marks); at >= 0 {
			return half + at
		}
	}
	cut := len(text) - 1
	for cut > half && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return cut
}

// Read calls each for every sentence of a whole text.
func Read(text []byte, each func(*Sentence)) {
	r := NewReader(each)
	_, _ = r.Write(text)
	_ = r.Close()
}
