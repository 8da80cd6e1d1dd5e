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
	splitter
	held    []byte // the start of an unfinished line
	escaped []byte // scratch for unescape
	shown   []byte // scratch for reveal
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
		line = append(r.held, line...) //nolint:gocritic // held keeps its array and is emptied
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

func (r *Reader) piece(text []byte) {
	escapes, unusual := survey(text)
	r.disguise &^= Invisible | Broken
	// JSON inside JSON is common, so escapes are undone twice.
	for round := 0; escapes && round < 2; round++ {
		r.escaped = unescape(r.escaped[:0], text)
		text = r.escaped
		escapes, unusual = survey(text)
	}
	if unusual {
		var found Disguise
		r.shown, found = reveal(r.shown[:0], text)
		r.disguise |= found
		text = r.shown
	}
	r.split(text)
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
