package terminal

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func scanned(output string) *tracker {
	t := &tracker{}
	t.scan([]byte(output))
	return t
}

func TestWhatIsSwitchedOffAtExit(t *testing.T) {
	for output, want := range map[string]string{
		"text\x1b[2J\x1b[u\x1b[?u\x1b[>q\x1b[?2026$p": "",
		"\x1b[?1002;1006h":                            "\x1b[?1006l\x1b[?1002l",
		"\x1b[?1000h\x1b[?1003h\x1b[?1003l":           "",
		"\x1b[?25l\x1b[?7l\x1b[?7h":                   "\x1b[?25h",
		"\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[>7u":         "\x1b[<2u\x1b[?1049l\x1b[<1u",
		"\x1b[>1u\x1b[?1049h\x1b[<u\x1b[?1049l":       "\x1b[<1u",
		"\x1b[=5u\x1b[=4;3u":                          "\x1b[=0u",
		"\x1b[>4;2m":                                  "\x1b[>4m",
		"\x1b[>4;2m\x1b[>4m":                          "",
		"\x1b[2;9r":                                   "\x1b7\x1b[r\x1b8",
		"\x1b[2;9r\x1b[r":                             "",
		"\x1b[31m\x1b(0q\x1b(B\x1b[0m":                "",
		"\x1b[31m":                                    plainPen,
		"\x1b[?1049h\x1b[?1000h\x1bc":                 "",
		"\x1b]0;✳ [?25l\a":                            "", // the title holds byte 0x9C
		"\x1b[?25\x18l":                               "",
	} {
		if got := scanned(output).modes.undo(); got != want {
			t.Errorf("after %q: %q, want %q", output, got, want)
		}
	}
}

var pieces = []string{
	"a", "\n", "é", "界", "😀", "\x1b7", "\x1b(0", "\x1b=", "\x1b[1;31m", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?1003;1006h",
	"\x1b[?1000h", "\x1b[?1000l", "\x1b[?25l", "\x1b[?7l", "\x1b[?6h", "\x1b[?2004h", "\x1b[?1004h", "\x1b[>5u", "\x1b[<u", "\x1b[=3u",
	"\x1b[>4;2m", "\x1b[3;9r", "\x1b[4h", "\x1b[5 q", "\x1b]0;✳\a", "\x1bPq\a#\x1b\\",
}

func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, property)
}

func TestBoundariesAndModesDoNotDependOnReads(t *testing.T) {
	check(t, func(t *rapid.T) {
		output := rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "output")
		var divided tracker
		for _, piece := range output {
			for rest := []byte(piece); len(rest) > 0; {
				n := rapid.IntRange(1, len(rest)).Draw(t, "read")
				divided.scan(rest[:n])
				rest = rest[n:]
				if divided.atBoundary() != (len(rest) == 0) {
					t.Fatalf("with %q of %q to come, atBoundary is %v", rest, piece, divided.atBoundary())
				}
			}
		}
		if got, want := divided.modes.redo(), scanned(strings.Join(output, "")).modes.redo(); got != want {
			t.Fatalf("%q, want %q", got, want)
		}
	})
}

func TestSwitchingIsReversible(t *testing.T) {
	// The order of unrelated modes does not matter.
	sequences := func(output string) []string {
		return slices.Sorted(strings.SplitSeq(scanned(output).modes.redo(), "\x1b"))
	}
	check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "output"), "")
		m := scanned(output).modes
		if left := scanned(output + m.undo()).modes.redo(); left != "" {
			t.Fatalf("undo leaves %q", left)
		}
		for _, away := range []string{m.undo() + m.redo(), m.enterOverlay() + m.leaveOverlay()} {
			if got, want := sequences(output+away), sequences(output); !slices.Equal(got, want) {
				t.Fatalf("after %q: %q, want %q", away, got, want)
			}
		}
	})
}

func TestAnOverlayWaitsForTheEndOfAFrame(t *testing.T) {
	const rest = "1mtext\x1b[?2026l"
	if n := scanned("\x1b[?2026h\x1b[3").nextBoundary([]byte(rest + "next")); n != len(rest) {
		t.Errorf("stopped after %d bytes, want %d", n, len(rest))
	}
}

func TestTheRestOfAnAnswerToAWithdrawnCardIsDropped(t *testing.T) {
	for gap, want := range map[time.Duration]string{100 * time.Millisecond: "next", 2 * time.Second: "firm\rnext"} {
		in, now := input{waker: waker{none, none}}, time.Now()
		in.divert(&Loan{})
		in.route([]byte("con"), now)
		in.divert(nil)
		in.route([]byte("firm\r"), now.Add(gap))
		in.route([]byte("next"), now.Add(gap))
		if string(in.queue) != want {
			t.Errorf("after %v the program gets %q, want %q", gap, in.queue, want)
		}
	}
}

func TestAPasteStaysWithWhoeverHadItsStart(t *testing.T) {
	in, now := input{waker: waker{none, none}}, time.Now()
	loan := &Loan{keys: make(chan []string, 100)}
	trickle := func(text string) {
		for i := range len(text) {
			in.route([]byte{text[i]}, now)
		}
	}
	trickle(pasteStart + "for the ")
	in.divert(loan)
	trickle("agent\r" + pasteEnd + "界\x1b[A\x1b[1;1R" + pasteStart + "confirm\r")
	in.divert(nil)
	trickle("more\r" + pasteEnd + "typed")

	if want := pasteStart + "for the agent\r" + pasteEnd + "\x1b[1;1Rtyped"; string(in.queue) != want {
		t.Errorf("the program gets %q, want %q", in.queue, want)
	}
	var keys []string
	for len(loan.keys) > 0 {
		keys = append(keys, <-loan.keys...)
	}
	if keys, want := slices.Compact(keys), []string{"界", "\x1b[A", pasteStart}; !slices.Equal(keys, want) {
		t.Errorf("the card gets %q, want %q", keys, want)
	}
}
