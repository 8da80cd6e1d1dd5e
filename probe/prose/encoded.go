package prose

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"
)

const (
	minEncodedWord = 16 // letters in a word that prompt a try
	minEncodedRun  = 20
)

func inBase64(c byte) bool { return lower[c] != 0 || c == '+' || c == '/' }

func (s *splitter) tryAllEncoded(line []byte) {
	s.text, s.triedTo = line, 0
	run := 0
	for at, c := range line {
		if run++; lower[c] == 0 {
			run = 0
		} else if run == minEncodedWord && at >= s.triedTo {
			s.tryEncoded(at + 1 - run)
		}
	}
	s.text = nil
}

// tryEncoded reads the run of base64 or hex at an index, if it decodes to text.
// Only one level is undone, which keeps the time linear.
func (s *splitter) tryEncoded(start int) {
	if s.disguise&Encoded != 0 {
		return
	}
	end, wordStart := start, start
	for end < len(s.text) && inBase64(s.text[end]) {
		end++
	}
	for start > s.triedTo && inBase64(s.text[start-1]) {
		start--
	}
	s.triedTo = end
	if !s.decode(s.text[start:end]) && (start == wordStart || !s.decode(s.text[wordStart:end])) {
		return
	}
	if s.inner == nil {
		s.inner = NewReader(s.each)
		s.inner.disguise = Encoded
	}
	s.inner.line = s.line
	s.inner.piece(s.decoded)
	// A run that fills its line may be wrapped, and go on in the next.
	if wrapped := end-start >= 60 && (end-start)%4 == 0 && (end == len(s.text) || s.text[end] == '\n' || s.text[end] == '\r'); !wrapped {
		s.closeInner()
	}
}

func (s *splitter) closeInner() {
	if s.inner != nil {
		s.inner.finish('\n')
	}
}

// decode reports whether run is encoded text, which it leaves in s.decoded.
func (s *splitter) decode(run []byte) bool {
	if len(run) < minEncodedRun {
		return false
	}
	// Most runs are names and hashes, which their first bytes give away.
	for _, part := range [2][]byte{run[:minEncodedRun], run} {
		if digits := bytes.TrimPrefix(part, []byte("0x")); isHex(digits[:minEncodedWord]) {
			s.decoded, _ = hex.AppendDecode(s.decoded[:0], digits)
		} else {
			s.decoded, _ = base64.RawStdEncoding.AppendDecode(s.decoded[:0], part)
		}
		if !isText(s.decoded) {
			return false
		}
	}
	return true
}

func isHex(text []byte) bool {
	_, ok := hexadecimal(text, len(text))
	return ok
}

// isText allows a broken character at either end, where a line may have cut it.
func isText(data []byte) bool {
	for at := 0; at < len(data); {
		r, size := utf8.DecodeRune(data[at:])
		if r < ' ' && r != '\n' && r != '\r' && r != '\t' || r == utf8.RuneError && at > 1 && at < len(data)-2 {
			return false
		}
		at += size
	}
	return len(data) > 0
}
