package terminal

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	bell       = 0x07
	cancel     = 0x18
	substitute = 0x1a
	esc        = 0x1b

	// sequenceLimit bounds what is kept of one sequence. Only images and clipboards are longer.
	sequenceLimit = 4096
)

type scanState uint8

const (
	inText    scanState = iota
	inEscape            // after ESC
	inControl           // after ESC [
	inCommand           // after ESC ], which BEL also ends
	inString            // after ESC P and its kin
)

// A tracker reads a program's output as a terminal would, for its modes and for
// where its sequences end. It skips text at the speed of a byte search.
type tracker struct {
	modes   modes
	midLine bool
	state   scanState
	partial []byte // the unfinished sequence or character
}

func (t *tracker) atBoundary() bool { return len(t.partial) == 0 }

func (t *tracker) betweenFrames() bool { return t.atBoundary() && !t.modes.changed(synchronized) }

// abandon forgets the unfinished sequence, and returns it.
func (t *tracker) abandon() []byte {
	partial := t.partial
	t.finish()
	return partial
}

func (t *tracker) finish() { t.state, t.partial = inText, t.partial[:0] }

func (t *tracker) scan(data []byte) {
	for len(data) > 0 {
		data = data[t.step(data):]
	}
}

// nextBoundary returns how much of data leads to a point between frames. It changes nothing.
func (t *tracker) nextBoundary(data []byte) int {
	ahead := tracker{modes: modes{flipped: slices.Clone(t.modes.flipped)}, state: t.state, partial: slices.Clone(t.partial)}
	n := 0
	for n < len(data) && !ahead.betweenFrames() {
		n += ahead.step(data[n : n+1])
	}
	return n
}

func (t *tracker) step(data []byte) int {
	switch t.state {
	case inText:
		return t.text(data)
	case inEscape:
		t.escape(data[0])
		return 1
	case inControl:
		return t.control(data)
	}
	return t.payload(data)
}

func (t *tracker) text(data []byte) int {
	start := bytes.IndexByte(data, esc)
	if start < 0 {
		t.midLine = data[len(data)-1] != '\n'
		t.keepCutCharacter(data)
		return len(data)
	}
	if start > 0 {
		t.midLine = data[start-1] != '\n'
	}
	t.partial = append(t.partial[:0], esc)
	t.state = inEscape
	if start+1 < len(data) && data[start+1] == '[' {
		t.partial, t.state = append(t.partial, '['), inControl
		return start + 2 + t.control(data[start+2:])
	}
	return start + 1
}

func (t *tracker) keepCutCharacter(text []byte) {
	tail := append(t.partial, text[max(0, len(text)-utf8.UTFMax):]...) //nolint:gocritic // its end is stored below
	start := len(tail) - 1
	for start > 0 && !utf8.RuneStart(tail[start]) {
		start--
	}
	t.partial = tail[:0]
	if !utf8.FullRune(tail[start:]) {
		t.partial = append(t.partial, tail[start:]...)
	}
}

func (t *tracker) escape(b byte) {
	if b < ' ' {
		t.interrupt(b)
		return
	}
	first := len(t.partial) == 1
	t.keep([]byte{b})
	switch {
	case b < '0': // an intermediate byte
	case first && b == '[':
		t.state = inControl
	case first && b == ']':
		t.state = inCommand
	case first && (b == 'P' || b == 'X' || b == '^' || b == '_'):
		t.state = inString
	default:
		t.modes.escape(t.partial[1:])
		t.finish()
	}
}

func (t *tracker) control(data []byte) int {
	for i, b := range data {
		if b >= ' ' && b < '@' {
			continue
		}
		parameters := data[:i]
		if len(t.partial) > 2 || b < ' ' {
			t.keep(parameters)
			parameters = t.partial[2:]
		}
		if b < ' ' {
			t.interrupt(b)
		} else {
			t.modes.control(parameters, b)
			t.finish()
		}
		return i + 1
	}
	t.keep(data)
	return len(data)
}

// payload skips a string. The ESC of its terminator starts a sequence of its own.
func (t *tracker) payload(data []byte) int {
	for i, b := range data {
		if b == bell && t.state == inCommand {
			t.finish()
			return i + 1
		}
		if b == esc || b == cancel || b == substitute {
			t.interrupt(b)
			return i + 1
		}
	}
	t.keep(data)
	return len(data)
}

// interrupt handles a control character inside a sequence. Most leave it going.
func (t *tracker) interrupt(b byte) {
	switch b {
	case esc:
		t.state, t.partial = inEscape, append(t.partial[:0], esc)
	case cancel, substitute:
		t.finish()
	}
}

func (t *tracker) keep(data []byte) {
	t.partial = append(t.partial, data[:min(len(data), sequenceLimit-len(t.partial))]...)
}
