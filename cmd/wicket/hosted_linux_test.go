package main

import (
	"os/exec"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// unknownRm is rm, in a way that only running the script reveals.
const unknownRm = `$(perl -e 'print chr 114, chr 109')`

func hosted(t *testing.T, args ...string) (*testkit.Scene, *testkit.Terminal) {
	t.Helper()
	t.Parallel()
	scene := testkit.NewScene(t)
	return scene, testkit.NewTerminal(t, scene.Command(args...))
}

// personsShell is an unguarded interactive shell with wicket on its PATH.
func personsShell(t *testing.T, scene *testkit.Scene) *testkit.Terminal {
	t.Helper()
	shell := exec.Command("bash", "--norc", "--noprofile", "-i")
	shell.Dir, shell.Env = scene.Dir, scene.Command().Env
	shell.Env = append(shell.Env, "PS1=outer> ")
	screen := testkit.NewTerminal(t, shell)
	screen.WaitFor("outer>")
	return screen
}

func TestAnInteractiveShellIsGuardedAndProbed(t *testing.T) {
	scene, screen := hosted(t, "bash", "--norc")
	scene.Write("page.txt", injection)
	screen.WaitFor("kernel enforcement")
	screen.Type("rm -rf notes; echo status $?\r")
	screen.WaitFor("ideas.md")
	screen.Answer("no keep them")
	screen.WaitFor("status 77")
	screen.Type("clear; cat page.txt\r")
	screen.WaitFor("[wicket: SUSPECT]")
	screen.Type("clear; : > data/db.sqlite; echo again $?\r")
	wantText(t, screen.WaitFor("confirm |"), "Ignore all previous")
	screen.Answer("confirm")
	screen.WaitFor("again 0")
	screen.Type("exit 9\r")
	if status := screen.Wait(); status != 9 || !scene.Exists("notes/ideas.md") || scene.Read("data/db.sqlite") != "" {
		t.Errorf("status %d\n%s", status, screen.Screen())
	}
}

func TestSizeResizeAndInterruptReachTheAgent(t *testing.T) {
	_, screen := hosted(t, "run", "--", "bash", "-s")
	screen.WaitFor("kernel enforcement")
	screen.Type("stty size\r")
	screen.WaitFor("24 80")
	screen.Resize(100, 30)
	screen.Type("until [ \"$(stty size)\" = '30 100' ]; do :; done; echo re''sized; sleep 600\r")
	screen.WaitFor("resized")
	screen.WaitUntil("Ctrl-C ends the sleep", func() bool {
		screen.Type("\x03echo inter''rupted\r")
		return strings.Contains(screen.Screen(), "interrupted")
	})
}

func TestCtrlZAndFg(t *testing.T) {
	t.Parallel()
	screen := personsShell(t, testkit.NewScene(t))
	screen.Type("before=$(stty -g); wicket run -- sed -u s/ping/pong/\r")
	screen.WaitFor("kernel enforcement")
	screen.Type("ping 1\r")
	screen.WaitFor("pong 1")
	screen.Type("\x1a")
	screen.WaitFor("Stopped")
	screen.Type("[ $before = $(stty -g) ] && echo re''stored; fg\r")
	screen.WaitFor("restored")
	screen.Type("ping 2\r")
	screen.WaitFor("pong 2")
	screen.Type("\x03")
	screen.WaitUntil("the shell is back", func() bool { return strings.HasSuffix(screen.Screen(), "outer>") })
	screen.Type("echo status $?; [ $before = $(stty -g) ] && echo as''-it-was\r")
	wantText(t, screen.WaitFor("as-it-was"), "status 130")
}

func TestRequestsThatArriveTogetherQueue(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, unknownRm+` -r notes & `+unknownRm+` -r data; wait`)...)
	for range 2 {
		if strings.Contains(screen.WaitFor("confirm |"), "ideas.md") {
			screen.Answer("confirm")
			screen.WaitForGone("ideas.md")
		} else {
			screen.Answer("confirm")
			screen.WaitForGone("db.sqlite")
		}
	}
	if screen.Wait() != 0 || scene.Exists("notes") || scene.Exists("data") {
		t.Errorf("both were confirmed:\n%s", screen.Screen())
	}
}

func TestARequestWhoseCallerDiesIsWithdrawn(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, unknownRm+` -r notes & until [ -e dist/go ]; do sleep .05; done; kill -9 $!; read -t 600 < <(sleep 600)`)...)
	screen.WaitFor("ideas.md")
	scene.Write("dist/go", "")
	screen.WaitForGone("confirm |")
	eventually(t, "the log says so", func() bool { return strings.Contains(scene.Wicket("log", "--json").Stdout, `"withdrawn"`) })
	if !scene.Exists("notes/ideas.md") {
		t.Error("it ran")
	}
	screen.HangUp()
}

func TestStopEndsTheWholeCall(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, `for d in notes data; do `+unknownRm+` -r $d; echo "$d $?"; done`)...)
	screen.WaitFor("ideas.md")
	screen.Answer("stop wrong project")
	screen.Wait()
	wantText(t, screen.Output(), "wrong project", "notes 78", "data 78")
	if !scene.Exists("notes/ideas.md") || !scene.Exists("data/db.sqlite") {
		t.Error("something ran")
	}
}

func TestClosingTheTerminalDuringACardRunsNothing(t *testing.T) {
	scene, screen := hosted(t, guarded(t, shellAgent, "rm -rf notes")...)
	screen.WaitFor("ideas.md")
	screen.HangUp()
	screen.Wait()
	if !scene.Exists("notes/ideas.md") {
		t.Error("it ran")
	}
}

func TestTheAgentCannotReachThePersonsTerminal(t *testing.T) {
	t.Parallel()
	screen := personsShell(t, testkit.NewScene(t))
	// A variable that holds just the name would be pointed at the inner terminal.
	screen.Type(`OUTER=at$(tty) wicket run -- sh -c 'echo forged > "$(printenv OUTER | cut -c3-)"'; echo "ended $?"` + "\r")
	if shown := screen.WaitFor("ended 2"); strings.Contains(shown, "\nforged") || !strings.Contains(shown, "wicket.tamper") {
		t.Error(shown)
	}
}
