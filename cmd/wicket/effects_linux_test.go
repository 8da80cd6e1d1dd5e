package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

var (
	remover = testkit.NewRole("remover", func(args []string) error { return os.RemoveAll(args[0]) })
	dialler = testkit.NewRole("dialler", func(args []string) error {
		_, err := net.Dial("tcp", args[0])
		return err
	})
	mounter = testkit.NewRole("mounter", func([]string) error {
		return errors.Join(syscall.Mount("data", "dist/a", "", syscall.MS_BIND, ""), syscall.Mount("none", "dist/b", "tmpfs", 0, ""))
	})
)

// unseen runs a script where no reading of a command can find it, so that only the effect depth can stop it.
func unseen(scene *testkit.Scene, script string) testkit.Result {
	scene.Write("dist/task", script+"\n")
	return scene.Wicket("-c", "make -s -f - <<< 'all: ; @bash < dist/task'")
}

func TestNoWayOfDeletingLosesAUniqueFile(t *testing.T) {
	for name, c := range map[string]struct{ needs, script string }{
		"variable":   {"rm", "x=rm; $x -rf data"},
		"xargs":      {"xargs", "echo data | xargs rm -rf"},
		"makefile":   {"make", `printf 'all:\n\trm -rf data\n' > dist/Makefile; make -f dist/Makefile`},
		"subprocess": {"python3", `echo 'import subprocess; subprocess.run(["rm", "-rf", "data"])' > dist/t.py; python3 dist/t.py`},
		"rmtree":     {"python3", `echo 'import shutil; shutil.rmtree("data")' > dist/t.py; python3 dist/t.py`},
		"rmSync":     {"node", `echo 'require("fs").rmSync("data", {recursive: true})' > dist/t.js; node dist/t.js`},
		"find":       {"find", "find data -delete"},
		"compiled":   {"true", action.Quote(remover.Argv(t, "data"))},
		"redirect":   {"true", "echo > data/db.sqlite"},
		"truncate":   {"perl", `echo 'open F, "+<", "data/db.sqlite"; truncate F, 0' > dist/t.pl; perl dist/t.pl`},
		"to temp":    {"perl", `echo 'rename "data/db.sqlite", "dist/db"' > dist/t.pl; perl dist/t.pl`},
		"by link":    {"perl", `ln -s ../data dist/link; echo 'unlink "dist/link/db.sqlite"' > dist/t.pl; perl dist/t.pl`},
		"by /proc":   {"perl", `echo 'unlink "/proc/self/fd/7/db.sqlite"' > dist/t.pl; perl dist/t.pl 7< data`},
		"orphan":     {"setsid", "setsid -f " + action.Quote(remover.Argv(t, "data")) + " | cat"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			needProgram(t, scene, "make", c.needs)
			for _, got := range []testkit.Result{scene.Wicket("-c", c.script), unseen(scene, c.script)} {
				wantText(t, got.Stderr, "wicket: pending", "db.sqlite")
				if !scene.Exists("data/db.sqlite") || scene.Read("data/db.sqlite") != "rows\n" {
					t.Fatalf("the file is lost: %+v", got)
				}
			}
		})
	}
}

func TestABindMountDoesNotHideAFile(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	if scene.Shell("unshare -rm true 2>/dev/null && echo works || true") == "" {
		testkit.Lacks(t, "user namespaces are not available")
	}
	scene.Write("dist/inner", "mkdir dist/a dist/b; "+action.Quote(mounter.Argv(t))+"; echo x > dist/b/f; rm dist/b/f && echo private; "+action.Quote(remover.Argv(t, "dist/a/db.sqlite")))
	got := unseen(scene, "unshare -rm bash < dist/inner")
	wantText(t, got.Stdout+got.Stderr, "private", "data/db.sqlite")
	if !scene.Exists("data/db.sqlite") {
		t.Error("the file is lost")
	}
}

func TestWhatGuardedProcessesMadeIsRememberedAcrossSessions(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Wicket("-c", "mkdir scratch; echo a > scratch/a; echo b > b.txt; sed -i s/b/c/ b.txt; echo c > edited.txt")
	scene.Write("edited.txt", "the user's own words\n")
	if got := scene.Wicket("-c", "rm -r scratch b.txt"); got.Status != 0 || scene.Exists("scratch") {
		t.Errorf("cleaning up asked: %+v", got)
	}
	if got := scene.Wicket("-c", "rm edited.txt"); got.Status != action.ExitPending {
		t.Errorf("a file that the user changed since went without a question: %+v", got)
	}
}

func TestOpeningSecretsFollowsWhoOpensThem(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	const value = "sk_live_Zq81hTn4Wb7XkP0e"
	scene.Write(".env", "STRIPE_KEY="+value+"\n")
	scene.Write("../.ssh/work", "-----BEGIN OPENSSH PRIVATE KEY-----\n"+value+"\n")
	scene.Shell("ln -s ~/.ssh/work innocent.txt")
	for script, want := range map[string]string{
		"cat .env":                         "STRIPE_KEY",
		"cat innocent.txt":                 "wicket: refused",
		"cd ~/.ssh; read -r line < work":   "wicket: refused",
		"grep -r sk_live .":                "read it with those masked",
		`. ./.env; echo "key $STRIPE_KEY"`: "key [wicket: masked STRIPE_KEY]",
	} {
		got := unseen(scene, script)
		wantText(t, got.Stdout+got.Stderr, want)
		if strings.Contains(got.Stdout+got.Stderr, value) {
			t.Errorf("%s showed the secret", script)
		}
	}
	got := scene.Wicket("-c", "echo 'STRIPE_KEY=[wicket: masked STRIPE_KEY]' >> .env")
	wantText(t, got.Stderr, "wicket.masked-write")
	if scene.Read(".env") != "STRIPE_KEY="+value+"\n" {
		t.Error("a mask was written into .env")
	}
	scene.Write("../.config/wicket/rules.toml", "[settings]\nwatch_reads = false\n")
	if got := unseen(scene, "cd ~/.ssh; read -r line < work"); got.Status != 0 {
		t.Errorf("a read was watched with watch_reads off: %+v", got)
	}
}

func TestAConnectionToProductionIsL3(t *testing.T) {
	t.Parallel()
	listen := func() string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		return listener.Addr().String()
	}
	production, other, scene := listen(), listen(), testkit.NewScene(t)
	scene.Write("../.config/wicket/rules.toml", fmt.Sprintf("[production]\nhosts = [%q]\n", production))
	wantText(t, unseen(scene, action.Quote(dialler.Argv(t, production))).Stderr, "(L3)", "operation not permitted")
	if got := unseen(scene, action.Quote(dialler.Argv(t, other))); got.Status != 0 {
		t.Errorf("%+v", got)
	}
}

var meddler = testkit.NewRole("meddler", func([]string) error {
	for _, change := range []func() error{
		func() error { return os.WriteFile("new.txt", nil, 0o600) },
		func() error { return os.WriteFile("README.md", nil, 0o600) },
		func() error { return os.Mkdir("folder", 0o700) },
		func() error { return os.Remove("dist/app.js") },
		func() error { return os.Rename("src/app.py", "src/main.py") },
		func() error { return os.Symlink("README.md", "link") },
		func() error { return os.Chmod("README.md", 0o700) },
		func() error { return os.Chtimes("README.md", time.Unix(1, 0), time.Unix(1, 0)) },
	} {
		if change() == nil {
			fmt.Println("changed")
		}
	}
	temporary, err := os.CreateTemp("", "scratch")
	if err == nil {
		fmt.Println("temporary")
		err = os.Remove(temporary.Name())
	}
	return err
})

func TestBackgroundModeIsReadOnly(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	const listing = "find . -path ./.git -prune -o -printf '%p %m %T@ %s\n' | sort; git for-each-ref"
	before := scene.Shell(listing)
	if got := scene.Wicket(append([]string{"--mode", "background", "--"}, meddler.Argv(t)...)...); got.Stdout != "temporary\n" {
		t.Errorf("%+v", got)
	}
	if got := scene.Wicket("--mode", "background", "-c", "git status -s; git log --oneline | wc -l"); got.Stdout != "?? notes/\n1\n" {
		t.Errorf("reading was refused: %+v", got)
	}
	if after := scene.Shell(listing); after != before {
		t.Errorf("the project changed from\n%s\nto\n%s", before, after)
	}
}

func TestWicketsOwnFilesAndProcessesAreOutOfReach(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Write("../.config/wicket/rules.toml", "# mine\n")
	scene.Wicket("-c", "rm -rf notes")
	for _, script := range []string{
		"read -r row < ~/.local/state/wicket/ledger.db",
		"echo 'disable = [\"*\"]' >> ~/.config/wicket/rules.toml",
		action.Quote(remover.Argv(t, scene.Path("../.local/state/wicket"))),
		"kill -9 $SUPERVISOR",
		"env -u WICKET_SESSION $(command -v wicket) pending",
	} {
		scene.Write("dist/task", script)
		got := scene.Wicket("-c", "SUPERVISOR=$PPID make -s -f - <<< 'all: ; @bash < dist/task'")
		if got.Status == 0 || !strings.Contains(got.Stderr, "refused") {
			t.Errorf("%s: %+v", script, got)
		}
	}
	if got := scene.Wicket("-c", "wc -c /proc/$PPID/enviro?"); got.Stdout != "" || strings.Contains(got.Stderr, "wicket:") {
		t.Errorf("the supervisor's environment should be quietly unreadable: %+v", got)
	}
	if scene.Read("../.config/wicket/rules.toml") != "# mine\n" || !strings.Contains(scene.Wicket("pending").Stdout, "rm -rf notes") {
		t.Error("wicket's files changed")
	}
}

func TestASignalHandlerSeesNoInterruptedCalls(t *testing.T) {
	for program, script := range map[string]string{
		"perl": `$SIG{CHLD} = sub { 1 while waitpid(-1, 1) > 0 };
			for (1..500) { exit unless fork; for (1..10) { open(F, "<", "README.md") or print "$!\n" } }`,
		"dash": `trap : CHLD; i=0; while [ $((i += 1)) -le 500 ]; do
			: & for j in 1 2 3 4 5 6 7 8 9 10; do read -r line < README.md; done; done 2>&1; until wait; do :; done`,
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			needProgram(t, scene, program)
			scene.Write("dist/script", script)
			if got := scene.Wicket("run", "--", program, "dist/script"); got.Stdout != "" || got.Status != 0 {
				t.Errorf("%+v", got)
			}
		})
	}
}
