package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestA32BitProgramRunsAndIsJudged(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("only i386 is followed")
	}
	testkit.Needs(t, "go")
	scene := testkit.NewScene(t)
	build := exec.Command("go", "build", "-o", scene.Path("dist/narrow"), "./testdata/narrow")
	build.Env = append(os.Environ(), "GOARCH=386", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if exec.Command(scene.Path("dist/narrow")).Run() != nil {
		t.Skip("this kernel runs no 32-bit programs")
	}
	scene.Write("../.config/wicket/rules.toml", "[production]\nhosts = ['127.0.0.9']\n")
	got := scene.Wicket("-c", "dist/narrow 'write README.md' 'run touch made' 'dial 127.0.0.1:9' 'dial 127.0.0.9:9' 'delete notes/ideas.md' 'run rm data/db.sqlite'")
	wantText(t, got.Stdout, "README.md: <nil>", "made: <nil>", "127.0.0.1:9: <nil>", "127.0.0.9:9: connect: operation not permitted",
		"remove notes/ideas.md: operation not permitted", "db.sqlite: exit status 7")
	scene.Wicket("undo", "--yes", "--since", "start")
	if scene.Read("README.md") != "# Project\n" || scene.Exists("made") || !scene.Exists("data/db.sqlite") {
		t.Error("its work was not taken back")
	}
}

func TestAProgramThatCannotBeReadRunsAndIsJudged(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.DropRoot()
	scene.Shell("cp /bin/cat dist/show; cp /bin/rm dist/tidy; cp /bin/bash dist/bash; chmod 111 dist/show dist/tidy dist/bash")
	got := scene.Wicket(guarded(t, shellAgent, "dist/show README.md", "dist/tidy notes/ideas.md; dist/bash -c 'cat src/app.py; true'")...)
	wantText(t, got.Stdout, "# Project\n[exit status 0]", "wicket: pending", "print('hello')")
	wantText(t, scene.Wicket("run", "--", "dist/show", "README.md").Stdout, "# Project")
}

func TestFileCapabilitiesAreKeptOrTheLossIsSaid(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file capabilities")
	}
	testkit.Needs(t, "setcap")
	scene := testkit.NewScene(t)
	scene.DropRoot()
	for _, name := range []string{"ping", "server"} {
		path := scene.Path("../" + name)
		if out, err := exec.Command("sh", "-c", `cp /bin/cat "$0" && setcap cap_net_raw+ep "$0"`, path).CombinedOutput(); err != nil {
			t.Skipf("%v: %s", err, out)
		}
	}
	const raw, none = "CapEff:\t0000000000002000", "CapEff:\t0000000000000000"
	if !strings.Contains(scene.Shell("~/ping /proc/self/status"), raw) {
		t.Skip("this file system ignores capabilities")
	}
	session := startLive(t, scene)
	wantText(t, session.call("~/ping /proc/self/status /dev/fd/7 7<README.md"), raw, "# Project")
	wantText(t, session.call("~/server /proc/self/status"), none, "wicket: "+scene.Path("../server")+" runs without", "sudo")
	if again := session.call("~/server /dev/null"); again != "[0]" {
		t.Errorf("it is said again: %s", again)
	}
}

// Each script has a fast timer whose handler lacks SA_RESTART, and prints what went wrong.
var timedScripts = map[string]string{
	"file calls": `
signal.setitimer(signal.ITIMER_REAL, .001, .001)
for i in range(3000): os.mkdir("dist/x"); os.rmdir("dist/x")
assert ticks`,
	"threads": `
import threading; errors = []; threading.excepthook = errors.append
def work(name):
    time.sleep(.1); os.mkdir(name); os.rmdir(name); time.sleep(.3); begun.wait()
    for i in range(1500): os.mkdir(name); os.rmdir(name)
signal.setitimer(signal.ITIMER_REAL, 60, 60); begun = threading.Barrier(3)
threads = [threading.Thread(target=work, args=["dist/x" + n]) for n in "ab"]; [t.start() for t in threads]
begun.wait(); signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM]); signal.setitimer(signal.ITIMER_REAL, .001, .001); [t.join() for t in threads]
assert not errors, errors`,
	"a thread can start another program": `
import threading
def work(): os.mkdir("dist/x"); time.sleep(.3); os.execv("/bin/true", ["true"])
signal.setitimer(signal.ITIMER_REAL, 60, 60); threading.Thread(target=work).start(); time.sleep(50); print("it did not")`,
	"a timer that its handler sets again": `
signal.signal(signal.SIGALRM, lambda *a: signal.setitimer(signal.ITIMER_REAL, .001)); signal.setitimer(signal.ITIMER_REAL, .001)
for i in range(3000): os.mkdir("dist/x"); os.rmdir("dist/x")`,
	"calls that wait are still interrupted": `
os.mkfifo("dist/pipe"); libc = ctypes.CDLL(None, use_errno=True); full, _ = socket.socketpair()
signal.setitimer(signal.ITIMER_REAL, .01, .01)
assert libc.open(b"dist/pipe", 0) == -1 and ctypes.get_errno() == errno.EINTR
while libc.send(full.fileno(), b"x" * 65536, 65536, 0) > 0: pass
assert ctypes.get_errno() == errno.EINTR`,
	"the next program is not traced": `
signal.setitimer(signal.ITIMER_REAL, 30, 30)
os.execv("/bin/sh", ["sh", "-c", "grep -c 'TracerPid:.[1-9]' /proc/self/status | grep -v 0; true"])`,
	"a debugger can attach": `
ready, tell = os.pipe()
child = os.fork()
if child == 0: signal.setitimer(signal.ITIMER_REAL, 30, 30); os.write(tell, b"x"); time.sleep(60)
os.read(ready, 1); attached = ctypes.CDLL(None).ptrace(0x4206, child, 0, 0); os.kill(child, 9)
assert attached == 0`,
}

func TestATimerChangesNoCall(t *testing.T) {
	for name, script := range timedScripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			needProgram(t, scene, "python3")
			scene.Write("dist/timed.py", "import ctypes, errno, os, signal, socket, time\nticks = []; signal.signal(signal.SIGALRM, lambda *a: ticks.append(1))"+
				script+"\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\n")
			if got := scene.Wicket("-c", "python3 dist/timed.py"); got.Status != 0 || got.Stdout != "" {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestAProcessWithATimerIsRefusedLikeAnyOther(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	needProgram(t, scene, "python3")
	scene.Write("dist/timed.py", "import os, signal\nsignal.setitimer(signal.ITIMER_REAL, 300, 300)\nos.execv('/bin/' + 'mr'[::-1], ['rm', '-r', 'notes'])\n")
	if got := scene.Wicket("-c", "python3 dist/timed.py"); got.Status != 73 || !scene.Exists("notes") {
		t.Errorf("%+v", got)
	}
}

func TestTheLastProgramOfACallTakesTheShellsPlace(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	needProgram(t, scene, "python3")
	session := startLive(t, scene)
	for script, want := range map[string]string{
		`ulimit -v 500000; exec python3 -c 'print(1)'`:                                                                         "1\n[0]",
		`exec python3 -c "import os; print(os.getpid() == $$)"`:                                                                "True\n[0]",
		`trap '' TERM; exec python3 -c 'import os; os.kill(os.getpid(), 15); print("alive")'`:                                  "alive\n[0]",
		`sleep .1 & exec python3 -c 'import os; print(os.wait()[1])'`:                                                          "0\n[0]",
		`exec python3 -c 'import os, threading as t; t.Thread(target=os.execv, args=["/bin/echo", ["echo", "next"]]).start()'`: "next\n[0]",
		`exec python3 -c 'import ctypes, os; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0); os.fork() or os._exit(print(ctypes.CDLL(None).ptrace(0x4206, os.getppid(), 0, 0), flush=True) or 0); os.wait(); __import__("time").sleep(.2)'`: "0\n[0]",
	} {
		if got := session.call(script); got != want {
			t.Errorf("%s: %q", script, got)
		}
	}
}

func TestARequestIsWithdrawnWhenItsTracedCallerIsToldToEnd(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	needProgram(t, scene, "python3")
	session := startLive(t, scene, "--wait", "10m")
	fmt.Fprintln(session.input, `echo $$ >dist/pid; exec python3 -c 'import os; getattr(os, "knilnu"[::-1])("dm.saedi/seton"[::-1])'`)
	eventually(t, "the request waits", func() bool { return strings.Contains(scene.Wicket("pending").Stdout, "python3") })
	scene.Shell("kill $(cat dist/pid)")
	if answer, _ := session.output.ReadString(0); !strings.HasSuffix(answer, "[-1]\x00") || !scene.Exists("notes/ideas.md") {
		t.Errorf("%q", answer)
	}
}
