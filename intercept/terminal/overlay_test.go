package terminal

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
)

func (s *stage) styledScreen() (screen string) {
	s.Inspect(func(e *vt.Emulator) { screen = e.Render() })
	return screen
}

func TestInlineProgramComesBackAsItWas(t *testing.T) {
	s := host(t, `printf '\e[?2004h\e[>7u\e[>4;2m\e[?25l\e[2;20rhistory\n\e[31mred'; step card; printf ' held'; echo yes >wrote; step never`)
	s.WaitFor("red")
	before := s.modes()
	s.showCard()
	if during, want := s.modes(), "\x1b[?2004h\x1b[?7l\x1b[>7u\x1b[?1049h\x1b[>0u"; during != want {
		t.Errorf("under the card, modes are %q, want %q", during, want)
	}
	s.step("card")
	s.waitForFile("wrote", "yes")
	if strings.Contains(s.Output(), "held") {
		t.Error("the program drew on the card")
	}
	s.Answer("confirm")
	s.WaitFor("history\nred held")
	if s.modes() != before || !strings.Contains(s.styledScreen(), "\x1b[31mred held") {
		t.Errorf("modes were %q and are %q, on %q", before, s.modes(), s.styledScreen())
	}
	s.waitForFile("answers", "r_ONE confirm")
}

func TestFullScreenProgramRepaints(t *testing.T) {
	s := host(t, `paint() { printf '\e[H\e[JTUI %s' "$(stty size)"; }; trap paint WINCH; printf '`+fullScreen+`'; paint; step never`)
	s.WaitFor("TUI 24 80")
	before := s.modes()
	s.showCard()
	if during := s.modes(); strings.Contains(during, "1003") || strings.Contains(during, ">4;2m") {
		t.Errorf("under the card, modes are %q", during)
	}
	s.Resize(50, 20)
	s.Answer("no")
	if screen := s.WaitFor("TUI 20 50"); screen != "TUI 20 50" || len(s.modes()) != len(before) {
		t.Errorf("modes were %q and are %q, on:\n%s", before, s.modes(), screen)
	}
}

// Claude Code is frozen until its command is released, and repaints only if it then finds a new size.
func TestFrozenProgramRepaintsWhenItThaws(t *testing.T) {
	s := host(t, `printf '`+fullScreen+`TUI'; step thaw; printf '\e[Hthawed at %s' "$(stty size)"; until [ "$(stty size)" = "24 80" ]; do sleep 0.02; done; echo ' restored'; step never`)
	s.WaitFor("TUI")
	s.showCard()
	s.Answer("confirm")
	s.WaitForGone("r_ONE")
	time.Sleep(2 * repaintHold)
	s.step("thaw")
	s.WaitFor("thawed at 23 80 restored")
}

func TestOutputPastTheHeldLimitIsNotLost(t *testing.T) {
	s := host(t, `echo ready; step card; echo yes >writing; head -c 5000000 /dev/zero; echo end`)
	s.WaitFor("ready")
	s.showCard()
	s.step("card")
	s.waitForFile("writing", "yes")
	s.Answer("confirm")
	s.Wait()
	if count := strings.Count(s.Output(), "\x00"); count != 5000000 || s.Screen() != "ready\nend" {
		t.Errorf("%d bytes arrived, and the screen is:\n%s", count, s.Screen())
	}
}

func TestCardOverAProgramThatStalledMidSequence(t *testing.T) {
	s := host(t, `printf 'ready\e[3'; step card; printf '1mred'; step never`)
	s.WaitUntil("half a sequence", func() bool { return strings.HasSuffix(s.Output(), "\x1b[3") })
	s.showCard()
	s.step("card")
	s.Answer("no")
	s.WaitFor("readyred")
}

func TestCardsOverABusyProgramCutNothing(t *testing.T) {
	const frame = "\x1b[?2026h\x1b[31m界\x1b[m\r\x1b[?2026l"
	s := host(t, `echo ready; until [ -e over ]; do printf '\e[?2026h\e[3'; printf '1m\xe7'; sleep 0.01; printf '\x95\x8c\e[m\r\e[?2026l'; done`)
	s.WaitFor("界")
	s.showCard()
	s.Answer("no")
	s.step("over")
	s.Wait()
	// On a stalled machine the wait for a boundary runs out, and the sequence is cancelled instead.
	if before, _, _ := strings.Cut(s.Output(), "\x1b[?1049h"); !strings.HasSuffix(before, frame) && !strings.HasSuffix(before, cancelSequence) {
		t.Errorf("the card began after %q", before[max(0, len(before)-30):])
	}
}

func TestRepliesReachTheProgramAndKeysDoNot(t *testing.T) {
	const replies = "\x1b[5;1R\x1b]11;rgb:0/0/0\x1b\\\x1b[?62c\x1b[O"
	s := host(t, `stty raw -echo; echo ready; exec cat >input`)
	s.WaitFor("ready")
	s.showCard()
	s.Type("early\x1b[<35;1;1M" + replies + "\x1b[13;1:3u")
	s.WaitFor("were ignored")
	s.Answer("confirm")
	s.WaitFor("ready")
	s.Type("later")
	s.waitForFile("input", "later")
	if s.file("input") != replies+"later" {
		t.Errorf("the program read %q", s.file("input"))
	}
}

func TestCardIsAnsweredWhileTheProgramReadsNothing(t *testing.T) {
	s := host(t, `stty raw -echo; echo ready; step never`)
	s.WaitFor("ready")
	s.Type(pasteStart + strings.Repeat("text ", 100_000) + pasteEnd)
	s.showCard()
	s.Answer("confirm")
	s.waitForFile("answers", "r_ONE confirm")
}

func TestCardsQueueAndLeaveWhenCancelled(t *testing.T) {
	s := host(t, `echo ready; step never`)
	s.WaitFor("ready")
	s.showCard()
	s.order("ask r_TWO\nask r_THREE\ncancel r_TWO")
	s.waitForFile("answers", "r_TWO context canceled")
	s.Answer("stop")
	s.WaitFor("r_THREE")
	s.order("cancel r_THREE")
	s.waitForFile("answers", "r_TWO context canceled\nr_ONE stop\nr_THREE context canceled\n")
	s.WaitFor("ready")
}

func TestProgramEndsUnderACard(t *testing.T) {
	s := host(t, `echo ready; step card; echo last words`)
	s.WaitFor("ready")
	s.showCard()
	s.step("card")
	s.Wait()
	if s.Screen() != "ready\nlast words" || s.modes() != "" {
		t.Errorf("modes %q remain, and the screen is:\n%s", s.modes(), s.Screen())
	}
}

func TestBorrowingAPlainTerminal(t *testing.T) {
	s := shell(t, `stty -g >before; echo history; TERMINAL_TEST_ROLE=borrow "$HOST" </dev/null; stty -g >after`, "")
	s.WaitFor("\n>")
	s.Type(pasteStart + "confirm\r" + pasteEnd)
	s.WaitFor("A paste answers nothing")
	s.Answer("why")
	s.Wait()
	if s.file("answers") != "r_ALONE why\n" || s.file("after") != s.file("before") || s.modes() != "" || s.Screen() != "history\n<nil>" {
		t.Errorf("answers %q, modes %q, screen:\n%s", s.file("answers"), s.modes(), s.Screen())
	}
}
