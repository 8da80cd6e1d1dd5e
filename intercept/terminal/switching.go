package terminal

import (
	"fmt"
	"strings"
)

const (
	cancelSequence = "\x18"
	// Saving the cursor also saves colours, attributes, character set and origin mode.
	saveCursor    = "\x1b7"
	restoreCursor = "\x1b8"
	plainPen      = "\x1b[m\x1b(B"
	wholeScreen   = "\x1b[r"
	clearScreen   = "\x1b[H\x1b[J"
	// The alternate screen of mode 1049 saves the cursor on the way in, and restores it on the way out.
	alternateScreen = 1049
)

func setMode(mode int, on bool) string {
	if on {
		return fmt.Sprintf("\x1b[?%dh", mode)
	}
	return fmt.Sprintf("\x1b[?%dl", mode)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (m *modes) scrollRegion() string {
	if m.foot == 0 {
		return when(m.top > 1, fmt.Sprintf("\x1b[%dr", m.top))
	}
	return fmt.Sprintf("\x1b[%d;%dr", max(m.top, 1), m.foot)
}

// switches returns what turns the program's modes off and on again, except those that stay.
// Origin mode is left to the caller, since setting it moves the cursor.
func (m *modes) switches(stays func(mode int) bool) (off, on string) {
	for _, mode := range m.flipped {
		if mode != origin && !stays(mode) {
			off = setMode(mode, onByDefault(mode)) + off
			on += setMode(mode, !onByDefault(mode))
		}
	}
	for _, other := range []struct {
		set     bool
		off, on string
	}{
		{m.otherKeys != 0, "\x1b[>4m", fmt.Sprintf("\x1b[>4;%dm", m.otherKeys)},
		{m.cursor != 0, "\x1b[0 q", fmt.Sprintf("\x1b[%d q", m.cursor)},
		{m.keypad, "\x1b>", "\x1b="},
		{m.insert, "\x1b[4l", "\x1b[4h"},
	} {
		off += when(other.set, other.off)
		on += when(other.set, other.on)
	}
	return off, on
}

// reports says whether a mode only makes the terminal tell the program things.
// Those stay on under a card, so that the program does not miss a change.
func reports(mode int) bool {
	return mode == focusReports || mode == themeReports || mode == inBandResize
}

func (m *modes) usesKeyboard() bool { return m.keyboards[0].used() || m.keyboards[1].used() }

// enterOverlay gives a card a blank screen and plain keys. An inline program's
// screen is kept by the terminal; a full-screen program has to repaint.
func (m *modes) enterOverlay() string {
	off, _ := m.switches(reports)
	return when(m.alternate == 0, setMode(alternateScreen, true)) + when(m.alternate != 0, saveCursor) +
		off + when(m.usesKeyboard(), "\x1b[>0u") + when(m.changed(origin), setMode(origin, false)) +
		setMode(bracketedPaste, true) + setMode(autoWrap, false) + plainPen + wholeScreen + clearScreen
}

func (m *modes) leaveOverlay() string {
	_, on := m.switches(reports)
	return plainPen + clearScreen + setMode(autoWrap, true) + setMode(bracketedPaste, false) + setMode(cursorShown, true) +
		when(m.usesKeyboard(), "\x1b[<u") + when(m.changed(origin), setMode(origin, true)) + m.scrollRegion() +
		when(m.alternate == 0, setMode(alternateScreen, false)) + when(m.alternate != 0, restoreCursor) + on
}

func never(int) bool { return false }

// undo returns the terminal to a shell's modes. It is empty if nothing was changed.
func (m *modes) undo() string {
	off, _ := m.switches(never)
	if m.alternate != 0 {
		off += m.keyboards[1].undo() + setMode(m.alternate, false)
	}
	off += m.keyboards[0].undo()
	if m.scrollRegion() != "" {
		off += saveCursor + wholeScreen + restoreCursor
	}
	return off + when(m.changed(origin), setMode(origin, false)) + when(m.styled || m.lineArt, plainPen)
}

// redo reverses undo.
func (m *modes) redo() string {
	_, on := m.switches(never)
	on += m.keyboards[0].redo()
	if m.alternate != 0 {
		on += setMode(m.alternate, true) + m.keyboards[1].redo()
	}
	if region := m.scrollRegion(); region != "" {
		on += saveCursor + region + restoreCursor
	}
	return on + when(m.changed(origin), setMode(origin, true))
}

func (k *keyboard) undo() string {
	return when(len(k.pushed) > 0, fmt.Sprintf("\x1b[<%du", len(k.pushed))) + when(k.base != 0, "\x1b[=0u")
}

func (k *keyboard) redo() string {
	var text strings.Builder
	text.WriteString(when(k.base != 0, fmt.Sprintf("\x1b[=%du", k.base)))
	for _, flags := range k.pushed {
		fmt.Fprintf(&text, "\x1b[>%du", flags)
	}
	return text.String()
}
