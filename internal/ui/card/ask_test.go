package card

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/vt"

	"wicket/internal/action"
)

// A desk is a card on an emulated screen, under synctest's clock.
type desk struct {
	mu       sync.Mutex
	emulator *vt.Emulator
	written  string
	keys     chan []string
	resized  chan struct{}
	answer   action.Answer
	err      error
}

func (d *desk) Keys() <-chan []string    { return d.keys }
func (d *desk) Resized() <-chan struct{} { return d.resized }
func (d *desk) Size() (int, int)         { return d.emulator.Width(), d.emulator.Height() }

func (d *desk) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.written += string(data)
	return d.emulator.Write(data)
}

type asker func(context.Context, Terminal, action.Request) (action.Answer, error)

func open(t *testing.T, ask asker, request action.Request) *desk {
	d := &desk{emulator: vt.NewEmulator(80, 24), keys: make(chan []string, 8), resized: make(chan struct{})}
	go func() { d.answer, d.err = ask(t.Context(), d, request) }()
	synctest.Wait()
	return d
}

const pause = "(pause)"

// play sends each step as one read, a tenth of a second apart.
func (d *desk) play(steps ...string) {
	for _, step := range steps {
		switch {
		case step == pause:
			time.Sleep(quiet)
		case step[0] == 0x1b:
			d.keys <- []string{step}
		default:
			d.keys <- strings.Split(step, "")
		}
		time.Sleep(100 * time.Millisecond)
		synctest.Wait()
	}
}

func (d *desk) shows(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if screen := d.emulator.String(); !strings.Contains(screen, text) {
			t.Errorf("no %q in:\n%s", text, screen)
		}
	}
}

func TestAnswers(t *testing.T) {
	var nothing action.Answer
	confirm := action.Answer{Word: action.Confirm}
	for _, test := range []struct {
		name    string
		request func() action.Request
		steps   []string
		want    action.Answer
	}{
		{"one write", deletion, []string{pause, "confirm\r"}, confirm},
		{"key by key", deletion, append([]string{pause}, strings.Split(" Confirm \n", "")...), confirm},
		{"Chinese", deletion, []string{pause, "确认执行\r\n"}, confirm},
		{"no", deletion, []string{pause, "no, Keep it\r"}, action.Answer{Word: action.No, Reason: "Keep it"}},
		{"stop", deletion, []string{pause, "stop wrong repo\r"}, action.Answer{Word: action.Stop, Reason: "wrong repo"}},
		{"why", deletion, []string{pause, "why\r"}, action.Answer{Word: action.Why}},
		{"allow", deletion, []string{pause, "allow\r"}, action.Answer{Word: action.Allow}},
		{"allow days", deletion, []string{pause, "allow 30d\r"}, action.Answer{Word: action.Allow, For: 30 * day}},
		{"allow nonsense", deletion, []string{pause, "allow -1h\r", "allow 0d\r", "allow 99999d\r", "allow me\r"}, nothing},
		{"Ctrl-C", deletion, []string{pause, "\x03"}, action.Answer{Word: action.No}},
		{"editing", deletion, []string{pause, "junk\x15a b\x17\x17onfrmx\x7f", "\x1b[D", "\x1b[D", "i\x01c\r"}, confirm},
		{"near misses", deletion, []string{pause, "\r", "y\r", "yes\r", "confirmed\r", "confirm if safe\r"}, nothing},
		{"too early", deletion, []string{"confirm\r", pause, "\r"}, nothing},
		{"still typing", deletion, strings.Split("please do confirm\rconfirm\r", ""), nothing},
		{"after a rest", deletion, []string{"conf", pause, "confirm\r"}, confirm},
		{"marked paste", deletion, []string{pause, "confirm", pasteMark, "\r", pause, "\r"}, nothing},
		{"unmarked paste", deletion, []string{pause, "confirm\rconfirm\r", "confirm\r"}, nothing},
		{"L3 needs the name", production, []string{pause, "prod-eu\r", "confirm\r", "confirm\r", "\r", "prod\r"}, nothing},
		{"L3", production, []string{pause, "confirm\r", "prod\r", "prod-eu\r"}, confirm},
		{"L3 pasted whole", production, []string{pause, "confirm\rprod-eu\r"}, nothing},
		{"L3 second thoughts", production, []string{pause, "confirm\r", "no\r"}, action.Answer{Word: action.No}},
		{"L3 has no allow", production, []string{pause, "allow\r", "confirm\r", "allow\r"}, nothing},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := open(t, Ask, test.request())
				d.play(test.steps...)
				time.Sleep(day) // a card never times out
				synctest.Wait()
				if d.answer != test.want || d.err != nil {
					t.Errorf("got %+v, %v; want %+v", d.answer, d.err, test.want)
				}
			})
		})
	}
}

func TestPasteInTwoReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := open(t, Ask, deletion())
		d.play(pause)
		d.keys <- strings.Split("confirm\r", "")
		time.Sleep(time.Millisecond)
		d.play("the next line")
		d.shows(t, "A paste answers nothing")
	})
}

func TestReviewIsSilentAndCanBeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked, reviewed := open(t, Ask, deletion()), open(t, Review, deletion())
		reviewed.play(pause, "\x03")
		if !errors.Is(reviewed.err, ErrLeft) || strings.Contains(reviewed.written, "\a") || strings.Count(asked.written, "\a") != 1 {
			t.Errorf("Review returned %v after %q; Ask wrote %q", reviewed.err, reviewed.written, asked.written)
		}
	})
}

func TestScrollingAndResizing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := open(t, Ask, production())
		d.play(pause, "no 不要")
		d.shows(t, "wants to change production", "more below", "stop | why")
		d.play("\x1b[6~", "\x1b[6~")
		d.shows(t, "The whole command", "more above", "> no 不要")
		for _, size := range [][2]int{{1, 1}, {20, 5}, {100, 60}} {
			d.emulator.Resize(size[0], size[1])
			d.resized <- struct{}{}
			synctest.Wait()
		}
		d.shows(t, "wants to change production", "The whole command", "> no 不要")
		d.play(strings.Repeat("x", 200) + "end")
		d.shows(t, "xend")
	})
}

func TestNoColour(t *testing.T) {
	t.Setenv("TERM", "xterm")
	for setting, want := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", setting)
		synctest.Test(t, func(t *testing.T) {
			if written := open(t, Ask, production()).written; strings.Contains(written, "31m") != want {
				t.Errorf("with NO_COLOR=%q the card is %q", setting, written)
			}
		})
	}
}
