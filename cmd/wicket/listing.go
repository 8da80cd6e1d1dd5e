package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"wicket/internal/plain"
)

// writeJSONLine prints one object. Whatever could hide or reorder text is
// escaped, since JSON is read on terminals too.
func writeJSONLine(out io.Writer, value any) error {
	var encoded, line strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r < utf8.RuneSelf-1 || plain.Line(string(r)) == string(r) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(out, line.String())
	return err
}

// outputWidth returns the width of the terminal on standard output, or 0.
func outputWidth() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return max(width, 0)
}

// writeColumns prints escaped rows in aligned columns, cut to the terminal's width.
func writeColumns(rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			row[i] = plain.Line(cell)
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	out, limit := bufio.NewWriter(os.Stdout), outputWidth()
	for _, row := range rows {
		var line string
		for i, cell := range row[:len(row)-1] {
			line += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2)
		}
		line += row[len(row)-1]
		if limit > 0 {
			line = ansi.Truncate(line, limit, "…")
		}
		fmt.Fprintln(out, strings.TrimRight(line, " "))
	}
	return out.Flush()
}

// A period is a flag's positive length of time. It also takes days, as 30d.
type period time.Duration

const oneDay = 24 * time.Hour

func (p *period) Type() string { return "duration" }

func (p *period) String() string {
	if *p == 0 {
		return "0"
	}
	return roughly(time.Duration(*p))
}

func (p *period) Set(text string) error {
	length, _ := time.ParseDuration(text)
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			length = time.Duration(days) * oneDay
		}
	}
	if length <= 0 {
		return errors.New("give a length of time, such as 30m, 8h or 30d")
	}
	*p = period(length)
	return nil
}

// ago returns the time that long ago, or the zero time for no period.
func (p *period) ago() time.Time {
	if *p == 0 {
		return time.Time{}
	}
	return time.Now().Add(-time.Duration(*p))
}

// roughly gives a length of time in its largest unit.
func roughly(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return strconv.FormatFloat(max(d, 0).Round(100*time.Millisecond).Seconds(), 'f', -1, 64) + "s"
	case d < 90*time.Second:
		return fmt.Sprintf("%.0fs", d.Seconds())
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 2*oneDay:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fd", d.Hours()/24)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }
