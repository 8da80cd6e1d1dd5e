package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/plain"
)

const (
	noticeTime  = 5 * time.Second
	noticesKept = 10
)

type notices struct {
	waiting []string
	fleeted []string // shown over a full-screen program, so easily missed
}

// Notice tells the person one line, escaped and starting with "wicket: ",
// without moving what the program has drawn. During an overlay it waits.
func (h *Host) Notice(text string) {
	o := &h.output
	o.Lock()
	defer o.Unlock()
	if !o.closed {
		line := "wicket: " + plain.Line(strings.TrimPrefix(strings.TrimSpace(text), "wicket: "))
		o.notices.waiting = remember(o.notices.waiting, line)
		h.showNotices()
	}
}

func remember(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines[max(0, len(lines)-noticesKept+1):], line)
}

func (h *Host) showNotices() {
	o := &h.output
	if len(o.notices.waiting) == 0 || o.holding || !o.betweenFrames() {
		return
	}
	for _, line := range o.notices.waiting {
		switch {
		case o.modes.alternate != 0:
			h.printAtTop("", line)
			o.notices.fleeted = remember(o.notices.fleeted, line)
			time.AfterFunc(noticeTime, h.wipeNotice)
		case h.programEditsScreen():
			// An inline program redraws relative to the cursor, so no row may move.
			// Scroll the top rows into the scrollback, and use their place.
			columns, rows := h.out.cells()
			needed := min((len(line)+columns-1)/columns, rows)
			h.printAtTop(fmt.Sprintf("\x1b[%dH%s\x1b[H\x1b[%dL", rows, strings.Repeat("\n", needed), needed), line)
		default:
			h.printLine(line)
		}
	}
	o.notices.waiting = nil
}

func (h *Host) programEditsScreen() bool {
	settings, err := h.master.settings()
	return err == nil && settings.Lflag&unix.ICANON == 0
}

func (h *Host) printAtTop(makeRoom, line string) {
	m := &h.output.modes
	h.print(saveCursor + plainPen + wholeScreen + makeRoom + "\x1b[H\x1b[7m" + line + "\x1b[m\x1b[K" + m.scrollRegion() + restoreCursor)
}

func (h *Host) printLine(line string) {
	if h.output.midLine {
		line = "\r\n" + line
	}
	h.print(line + "\r\n")
	h.output.midLine = false
}

func (h *Host) wipeNotice() {
	h.output.Lock()
	defer h.output.Unlock()
	if !h.output.closed && !h.output.holding {
		h.repaint()
	}
}

func (h *Host) repeatNotices() {
	for _, line := range slices.Concat(h.output.notices.fleeted, h.output.notices.waiting) {
		h.printLine(line)
	}
}
