package card

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"wicket/internal/action"
)

// prompt appears only once the card takes answers.
const prompt = "> "

// A view draws a card that scrolls above a footer that does not.
type view struct {
	painter
	terminal      Terminal
	request       action.Request
	columns, rows int
	body          []string
	top, room     int      // the first row of the body that shows, and how many do
	drawn         []string // so that a key redraws one row
}

func newView(terminal Terminal, request action.Request) *view {
	v := &view{painter: coloured, terminal: terminal, request: request}
	if os.Getenv("TERM") == "dumb" {
		v.painter = unstyled
	} else if os.Getenv("NO_COLOR") != "" {
		v.painter = colourless
	}
	v.measure()
	return v
}

// measure lays the card out for the terminal's size, and has the next draw start afresh.
func (v *view) measure() {
	v.columns, v.rows = v.terminal.Size()
	v.body, v.drawn = layOut(v.request, v.columns, v.painter), nil
}

// scroll reports whether key was one that scrolls.
func (v *view) scroll(key string) bool {
	switch key {
	case "\x1b[A", "\x1bOA", "\x10":
		v.top--
	case "\x1b[B", "\x1bOB", "\x0e":
		v.top++
	case "\x1b[5~":
		v.top -= max(v.room-1, 1)
	case "\x1b[6~":
		v.top += max(v.room-1, 1)
	default:
		return false
	}
	return true
}

// draw shows the card over a hint, a question and the line being typed, which is nil until answers count.
func (v *view) draw(hint, question string, line *editor) error {
	footer := &page{painter: v.painter, width: v.columns}
	if hint != "" {
		footer.line(warning, hint)
	}
	footer.line(bold, question)
	typed, column := "", 0
	if line != nil {
		typed, column = line.window(v.columns - len(prompt))
		typed, column = prompt+typed, column+len(prompt)
	}
	footer.rows = append(footer.rows, typed)

	v.room = min(max(v.rows-len(footer.rows)-1, 1), len(v.body))
	v.top = max(min(v.top, len(v.body)-v.room), 0)
	more := v.paint(warning, clip(v.more(), v.columns))
	screen := slices.Concat(v.body[v.top:v.top+v.room], []string{more}, footer.rows)
	if over := len(screen) - v.rows; over > 0 { // a tiny terminal still gets its prompt
		screen = screen[over:]
	}
	return v.update(screen, column)
}

func (v *view) more() string {
	switch below := len(v.body) - v.top - v.room; {
	case below > 0:
		return fmt.Sprintf("-- %d more below: Down or PgDn --", below)
	case v.top > 0:
		return fmt.Sprintf("-- %d more above: Up or PgUp --", v.top)
	}
	return ""
}

func (v *view) update(screen []string, column int) error {
	var out strings.Builder
	if len(screen) != len(v.drawn) {
		out.WriteString("\x1b[H\x1b[J")
		for i, row := range screen {
			if i > 0 {
				out.WriteString("\r\n")
			}
			out.WriteString(row)
		}
	} else {
		for i, row := range screen {
			if row != v.drawn[i] {
				fmt.Fprintf(&out, "\x1b[%dH\x1b[K%s", i+1, row)
			}
		}
	}
	fmt.Fprintf(&out, "\x1b[%d;%dH", len(screen), column+1)
	v.drawn = screen
	_, err := io.WriteString(v.terminal, out.String())
	return err
}
