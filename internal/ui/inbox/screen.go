package inbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"wicket/internal/plain"
	"wicket/internal/ui/card"
)

const (
	clearScreen = "\x1b[H\x1b[2J"
	keyEnter    = "\r"
	keyEscape   = "\x1b"
	keyCtrlC    = "\x03"
)

// A screen is a terminal that shows a list with a cursor.
type screen struct {
	card.Terminal
	unread []string // keys that arrived together with an earlier one
	notice string   // one line, shown until the next key
}

// A list is a cursor over entries, and the first of their lines that is in view.
type list struct {
	cursor, top int
	bottom      int  // the line after the last in view
	paged       bool // the person scrolled away from the cursor
}

// wrapped escapes text and fits it to the screen, after a lead that the following lines are indented to.
func (s *screen) wrapped(lead, text string) (lines []string) {
	columns, _ := s.Size()
	indent := ansi.StringWidth(lead)
	text = plain.Text(strings.NewReplacer("\t", "    ", "\r\n", "\n").Replace(text))
	for line := range strings.SplitSeq(ansi.Wrap(text, max(columns-indent-2, 10), ""), "\n") {
		lines, lead = append(lines, lead+line), strings.Repeat(" ", indent)
	}
	return lines
}

// draw shows a heading, the lines that fit, and help. The cursor is on lines[head:tail].
func (s *screen) draw(heading string, l *list, lines []string, head, tail int, help ...string) error {
	columns, rows := s.Size()
	room := max(rows-len(help)-3, 1)
	if !l.paged {
		l.top = min(max(l.top, tail-room), head)
		if l.cursor == 0 && head < room {
			l.top = 0
		}
	}
	l.top = max(min(l.top, len(lines)-room), 0)
	l.bottom = l.top + room
	shown := []string{"\x1b[1m" + plain.Line(heading) + "\x1b[m", ""}
	for i := l.top; i < l.top+room; i++ {
		switch {
		case i >= len(lines):
			shown = append(shown, "")
		case i == head:
			shown = append(shown, "\x1b[1m> "+lines[i]+"\x1b[m")
		default:
			shown = append(shown, "  "+lines[i])
		}
	}
	status := plain.Line(s.notice)
	if below := len(lines) - l.top - room; status == "" && below > 0 {
		status = fmt.Sprintf("(%d more lines: PgDn)", below)
	}
	shown = append(append(shown, status), help...)
	for i, line := range shown {
		shown[i] = "\x1b[K" + ansi.Truncate(line, columns, "…")
	}
	_, err := io.WriteString(s, "\x1b[H"+strings.Join(shown, "\r\n"))
	return err
}

// move handles the keys that every list has.
func (s *screen) move(l *list, key string, length int) {
	_, rows := s.Size()
	l.paged = false
	switch key {
	case "j", "\x1b[B", "\x1bOB", "\t":
		l.cursor++
	case "k", "\x1b[A", "\x1bOA":
		l.cursor--
	case "\x1b[6~":
		l.top, l.paged = l.top+rows/2, true
	case "\x1b[5~":
		l.top, l.paged = l.top-rows/2, true
	}
	l.cursor = max(min(l.cursor, length-1), 0)
}

// key waits for one key. It returns "" when the screen needs drawing again.
func (s *screen) key(ctx context.Context, changed <-chan struct{}) (string, error) {
	for len(s.unread) == 0 {
		select {
		case s.unread = <-s.Keys():
		case <-s.Resized():
			return "", nil
		case <-changed:
			return "", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	key := s.unread[0]
	s.unread, s.notice = s.unread[1:], ""
	if key == "\n" {
		key = keyEnter
	}
	return key, nil
}

// ask reads a line at the foot of the screen. Escape and Ctrl-C give no line.
func (s *screen) ask(ctx context.Context, prompt, initial string) (line string, given bool, err error) {
	columns, rows := s.Size()
	// The terminal is lent with wrapping off, and the editor counts on it.
	if _, err := fmt.Fprintf(s, "\x1b[%dH\x1b[J\x1b[?7h\x1b[?25h", max(rows-2, 1)); err != nil {
		return "", false, err
	}
	defer io.WriteString(s, "\x1b[?7l") //nolint:errcheck // the next draw fails too
	editor := term.NewTerminal(&keyboard{s, ctx, []byte(plain.Line(initial))}, prompt)
	if err := editor.SetSize(columns, rows); err != nil {
		return "", false, err
	}
	line, err = editor.ReadLine()
	if errors.Is(err, io.EOF) {
		return "", false, nil
	}
	return strings.TrimSpace(line), err == nil, err
}

// A keyboard gives a screen's keys to the line editor, after some text to start from.
type keyboard struct {
	*screen
	ctx   context.Context
	typed []byte
}

func (k *keyboard) Read(buffer []byte) (int, error) {
	for len(k.typed) == 0 {
		key, err := k.key(k.ctx, nil)
		switch {
		case err != nil:
			return 0, err
		case key == keyEscape:
			return 0, io.EOF
		case key != "\x1b[200~": // a paste, whose text is never delivered
			k.typed = []byte(key)
		}
	}
	n := copy(buffer, k.typed)
	k.typed = k.typed[n:]
	return n, nil
}
