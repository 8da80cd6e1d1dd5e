package terminal

import (
	"bytes"
	"slices"
)

// DEC private modes that are treated specially.
const (
	origin         = 6
	autoWrap       = 7
	cursorShown    = 25
	focusReports   = 1004
	bracketedPaste = 2004
	synchronized   = 2026
	themeReports   = 2031
	inBandResize   = 2048
)

// keyboardStackLimit is at least any terminal's own; a full stack drops its oldest entry.
const keyboardStackLimit = 64

// modes is how a program's terminal differs from the one that a shell hands over.
type modes struct {
	flipped   []int // private modes that are not at their default, oldest first
	alternate int   // the mode that entered the alternate screen, or 0
	keyboards [2]keyboard
	otherKeys int // xterm's modifyOtherKeys
	cursor    int // its shape
	top, foot int // the scroll region; 0 is the screen's edge
	keypad    bool
	insert    bool
	styled    bool // colours or attributes may be on
	lineArt   bool // letters draw lines
}

// keyboard is the kitty keyboard protocol's state. Each screen has its own.
type keyboard struct {
	base   int
	pushed []int
}

func (k *keyboard) used() bool { return k.base != 0 || len(k.pushed) > 0 }

func (m *modes) keyboard() *keyboard { return &m.keyboards[min(m.alternate, 1)] }

func (m *modes) changed(mode int) bool { return slices.Contains(m.flipped, mode) }

func onByDefault(mode int) bool { return mode == autoWrap || mode == cursorShown }

func tracksMouse(mode int) bool { return mode == 9 || mode >= 1000 && mode <= 1003 }

func (m *modes) escape(sequence []byte) {
	switch string(sequence) {
	case "c":
		*m = modes{}
	case "=", ">":
		m.keypad = sequence[0] == '='
	case "(0", "(B":
		m.lineArt = sequence[1] == '0'
	}
}

func (m *modes) control(parameters []byte, final byte) {
	var marker byte
	if len(parameters) > 0 && parameters[0] >= '<' {
		marker, parameters = parameters[0], parameters[1:]
	}
	switch final {
	case 'm':
		if marker == 0 {
			m.styled = len(parameters) > 2 || number(parameters) != 0
		} else if resource, value := pair(parameters); marker == '>' && (resource == 4 || len(parameters) == 0) {
			m.otherKeys = value
		}
	case 'h', 'l':
		for field := range bytes.SplitSeq(parameters, []byte(";")) {
			if mode := number(field); marker == '?' {
				m.private(mode, final == 'h')
			} else if marker == 0 && mode == 4 {
				m.insert = final == 'h'
			}
		}
	case 'u':
		m.keyboard().change(marker, parameters)
	case 'r':
		if marker == 0 && !bytes.HasSuffix(parameters, []byte("$")) {
			m.top, m.foot = pair(parameters)
		}
	case 'q':
		if marker == 0 && bytes.HasSuffix(parameters, []byte(" ")) {
			m.cursor = number(parameters)
		}
	case 'p':
		if string(parameters) == "!" { // a soft reset
			m.flipped = slices.DeleteFunc(m.flipped, func(mode int) bool { return mode == 1 || mode == origin || mode == cursorShown })
			m.top, m.foot, m.keypad, m.insert = 0, 0, false, false
		}
	}
}

func (m *modes) private(mode int, on bool) {
	switch mode {
	case 47, 1047, 1049:
		m.alternate = 0
		if on {
			m.alternate = mode
		}
	case 1, 5, origin, autoWrap, 9, cursorShown, 1000, 1001, 1002, 1003, focusReports, 1005, 1006, 1015, 1016,
		bracketedPaste, synchronized, themeReports, inBandResize:
		// Switching off any kind of mouse tracking switches off all of them.
		m.flipped = slices.DeleteFunc(m.flipped, func(other int) bool {
			return other == mode || !on && tracksMouse(mode) && tracksMouse(other)
		})
		if on != onByDefault(mode) {
			m.flipped = append(m.flipped, mode)
		}
	}
}

func (k *keyboard) change(marker byte, parameters []byte) {
	value, how := pair(parameters)
	switch marker {
	case '>':
		k.pushed = append(k.pushed[max(0, len(k.pushed)-keyboardStackLimit+1):], value)
	case '<':
		count := max(value, 1)
		if count > len(k.pushed) {
			k.base = 0
		}
		k.pushed = k.pushed[:max(0, len(k.pushed)-count)]
	case '=':
		flags := &k.base
		if len(k.pushed) > 0 {
			flags = &k.pushed[len(k.pushed)-1]
		}
		switch how {
		case 2:
			*flags |= value
		case 3:
			*flags &^= value
		default:
			*flags = value
		}
	}
}

func pair(parameters []byte) (first, second int) {
	_, rest, _ := bytes.Cut(parameters, []byte(";"))
	return number(parameters), number(rest)
}

// number reads leading digits. Terminals cap a parameter too.
func number(field []byte) int {
	n := 0
	for _, b := range field {
		if b < '0' || b > '9' {
			break
		}
		n = min(n*10+int(b-'0'), 1<<16-1)
	}
	return n
}
