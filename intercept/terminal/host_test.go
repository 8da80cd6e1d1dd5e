package terminal

import (
	"strconv"
	"strings"
	"testing"
)

// fullScreen is what Claude Code and its kin switch on.
const fullScreen = `\e[?1049h\e[?1000h\e[?1003h\e[?1006h\e[?1004h\e[?2004h\e[>5u\e[>4;2m\e[?25l\e[5 q`

func TestSizeSettingsAndStatusPassThrough(t *testing.T) {
	s := shell(t, `stty erase ^H; stty -g >outer; "$HOST" "$SCRIPT"; echo status $?; stty -g >after`,
		`stty -g >inner; trap 'stty size; exit 7' WINCH; stty size; step never`)
	s.WaitFor("24 80")
	s.Resize(100, 30)
	s.WaitFor("30 100")
	s.WaitFor("status 7")
	s.Wait()
	if outer := s.file("outer"); outer == "" || s.file("inner") != outer || s.file("after") != outer {
		t.Errorf("settings were %q, then %q inside and %q after", outer, s.file("inner"), s.file("after"))
	}
}

func TestInterruptReachesTheProgramAlone(t *testing.T) {
	s := host(t, `trap 'exit 9' INT; echo ready; step never`)
	s.WaitFor("ready")
	s.Type("\x03")
	if status := s.Wait(); status != 9 {
		t.Errorf("status %d", status)
	}
}

func TestTypeAheadArrivesAndIsEchoedOnce(t *testing.T) {
	s := shell(t, `step typed; exec "$HOST" "$SCRIPT"`, `read -r line; echo "${line}!" | tr a-z A-Z`)
	s.Type("first\rsecond")
	s.WaitFor("second")
	s.step("typed")
	s.Wait()
	if want := "first\nsecondFIRST!"; s.Screen() != want {
		t.Errorf("the screen is %q, want %q", s.Screen(), want)
	}
}

func numbers(count int, separator string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strconv.Itoa(i+1) + separator)
	}
	return text.String()
}

func TestLargePasteThatIsEchoedLosesNothing(t *testing.T) {
	paste := pasteStart + numbers(300_000, "\x00") + pasteEnd
	s := host(t, `stty raw -echo; echo ready; head -c `+strconv.Itoa(len(paste))+` | tee pasted | tr -c '' '\0'`)
	s.WaitFor("ready")
	s.Type(paste)
	s.Wait()
	if s.file("pasted") != paste {
		t.Errorf("%d of %d bytes arrived", len(s.file("pasted")), len(paste))
	}
}

func TestLastOutputIsDeliveredUnchanged(t *testing.T) {
	s := host(t, `seq 5000`)
	s.Wait()
	if s.Output() != numbers(5000, "\r\n") {
		t.Errorf("the output differs, and ends:\n%s", s.Screen())
	}
}

func TestModesOfAKilledProgramAreSwitchedOff(t *testing.T) {
	s := shell(t, `echo before; "$HOST" "$SCRIPT"; echo after`, `printf '\e[>1u`+fullScreen+`\e[2;9r\e[31mTUI\e]0;cut'; kill -9 $$`)
	s.Wait()
	if s.Screen() != "before\nafter" || s.modes() != "" {
		t.Errorf("modes %q remain, and the screen is:\n%s", s.modes(), s.Screen())
	}
}

func TestSuspendAndResume(t *testing.T) {
	s := shell(t, `set -m; stty -g >before; "$HOST" "$SCRIPT"; stty -g >stopped; echo shell; read -r line; echo "shell got $line"; step fg; fg`,
		`printf '`+fullScreen+`'; trap 'echo painted' WINCH; kill -STOP $$; step read; read -r line; echo "program got $line"; step never`)
	s.WaitFor("shell")
	if s.modes() != "" || s.file("stopped") != s.file("before") {
		t.Errorf("while stopped, modes are %q and settings %q", s.modes(), s.file("stopped"))
	}
	s.Type("one\r")
	s.WaitFor("shell got one")
	s.step("fg")
	s.WaitFor("painted")
	if !strings.Contains(s.modes(), "\x1b[?1003h") || !strings.Contains(s.modes(), "\x1b[?1049h\x1b[>5u") {
		t.Errorf("after fg, modes are %q", s.modes())
	}
	s.step("read")
	s.Type("two\r")
	s.WaitFor("program got two")
}

func TestClosingTheTerminalHangsUpProgramAndCard(t *testing.T) {
	s := host(t, `trap 'echo hung up >fate; step over; exit 3' HUP; echo ready; step never`)
	s.WaitFor("ready")
	s.showCard()
	s.HangUp()
	s.waitForFile("fate", "hung up")
	s.waitForFile("answers", "r_ONE")
	if strings.Contains(s.file("answers"), "confirm") {
		t.Error("a hang-up approved")
	}
	s.step("over")
	if status := s.Wait(); status != 3 {
		t.Errorf("status %d", status)
	}
}

func TestAnnotationSkipsTheAlternateScreen(t *testing.T) {
	s := host(t, `step set; printf 'one\n\e[?1049htwo\n\e[?1049lthree\n'`)
	s.order("annotate it")
	s.waitForFile("answers", "it done")
	s.step("set")
	s.Wait()
	if want := "one\r\n!\r\n\x1b[?1049htwo\r\n\x1b[?1049lthree\r\n!\r\nclosed\r\n"; s.Output() != want {
		t.Errorf("the output is %q, want %q", s.Output(), want)
	}
}

func TestNoticeInLineOutput(t *testing.T) {
	s := host(t, `printf working; step never`)
	s.WaitFor("working")
	s.order("notice rules\x1b[2J")
	s.WaitFor("working\nwicket: rules\\x1b[2J")
}

func TestNoticeMovesNoRowOfAnInlineProgram(t *testing.T) {
	s := host(t, `stty -icanon; printf 'one\ntwo\nthr'; step more; printf ee; step never`)
	s.WaitFor("thr")
	s.order("notice reloaded")
	s.WaitFor("reloaded")
	s.step("more")
	s.WaitFor("wicket: reloaded\ntwo\nthree")
}

func TestNoticeOverAFullScreenProgramIsRepeatedAtExit(t *testing.T) {
	s := host(t, `printf '`+fullScreen+`\n\nTUI'; step end`)
	s.WaitFor("TUI")
	s.order("notice reloaded")
	s.WaitFor("wicket: reloaded\n\nTUI")
	s.step("end")
	s.Wait()
	if strings.TrimSpace(s.Screen()) != "wicket: reloaded" {
		t.Errorf("the screen is:\n%s", s.Screen())
	}
}
