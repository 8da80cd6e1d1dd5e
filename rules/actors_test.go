package rules

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

func TestGitMayTakeAPushIntoALocalRemote(t *testing.T) {
	e := scene(t)
	expect(t, `
		runs git-receive-pack refs/heads/fix.lock
		L2   git-receive-pack hooks/update
		L2   python3 refs/heads/fix.lock
	`, func(row string) action.Verdict {
		program, name, _ := strings.Cut(row, " ")
		return e.Judge(action.Action{
			Depth: action.AtEffect, Actor: action.Actor{Argv: []string{program}},
			Effects: []action.Effect{{Op: action.Create, Target: sceneHome + "/remotes/shop.git/" + name}},
		})
	})
}

func TestTheAgentMayMakeTheFoldersAboveItsState(t *testing.T) {
	home := scene(t).machine.Home()
	e, err := Open(Options{Dir: home + "/code/shop", Env: []string{"HOME=" + home}, AgentPaths: []string{home + "/.local/share/acme"}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"/.local": true, "/.local/share": true, "/.local/other": false} {
		mkdir := action.Effect{Op: action.Create, Target: home + name, Recursive: true}
		if got := e.Judge(action.Action{Depth: action.AtEffect, Actor: action.Actor{Agent: true}, Effects: []action.Effect{mkdir}}).Top().Background; got != want {
			t.Errorf("%s: allowed in the background: %v", name, got)
		}
	}
}

func TestAConfigureScriptMayReplaceWhatItWrites(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{"configure": "mv config.tmp config.h", "config.h": "old", "config.tmp": "new", "plan.h": "mine"} {
		save(t, home+"/app/"+name, text)
	}
	e, err := Open(Options{Dir: home + "/app", Env: []string{"HOME=" + home}})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "L1 configure config.h\nL2 configure plan.h\nL2 other.sh config.h", func(row string) action.Verdict {
		script, name, _ := strings.Cut(row, " ")
		a := execution(t, "mv config.tmp "+name)
		a.Actor.Argv = []string{"sh", script}
		return run(e, a)
	})
	expect(t, "L1 config.h\nL2 plan.h", func(name string) action.Verdict {
		rename := action.Effect{Op: action.Rename, Target: e.project + "/config.tmp", To: e.project + "/" + name}
		return e.Judge(action.Action{Depth: action.AtEffect, Actor: action.Actor{Argv: []string{"mv"}}, Effects: []action.Effect{rename}})
	})
}

func TestASearchThatFindStartsPassesSecretsBy(t *testing.T) {
	e := scene(t)
	grep := execution(t, "grep URL ./.env")
	read := action.Action{
		Depth: action.AtEffect, Actor: action.Actor{Argv: grep.Argv},
		Effects: []action.Effect{{Op: action.Read, Target: e.options.Dir + "/.env"}},
	}
	grep.Actor.Argv = []string{"find", ".", "-exec", "grep", "URL", "{}", ";"}
	if started, opened := run(e, grep).Level(), e.Judge(read).Top(); started > action.L1 || !opened.Withhold {
		t.Errorf("it starts at %s, and opens the file as %+v", started, opened)
	}
	run(e, action.Action{Depth: action.AtScript, Script: "true"})
	if got := e.Judge(read).Level(); got != action.L3 {
		t.Errorf("in the next tool call it is %s", got)
	}
}

func TestACloneOfThisSessionMayGo(t *testing.T) {
	scene(t)
	home := t.TempDir()
	save(t, home+"/app/README.md", "text")
	options := Options{Dir: home + "/app", Env: []string{"HOME=" + home}}
	before, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(20 * time.Millisecond) // file times advance in ticks
	for _, name := range []string{"/clean", "/edited"} {
		if out, err := exec.Command("git", "clone", "-q", sceneHome+"/remotes/shop.git", home+name).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if !before.machine.Young(home + "/clean") {
		testkit.Lacks(t, "this file system keeps no birth times")
	}
	save(t, home+"/edited/README.md", "changed")
	expect(t, "L1 rm -rf ../clean\nL2 rm -rf ../edited", func(script string) action.Verdict { return check(before, script) })
	after, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "L2 rm -rf ../clean", func(script string) action.Verdict { return check(after, script) })
}

func TestWhatACompilerOrATestLeavesMayGo(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".gitignore": "lib", "web/tsconfig.json": `{"compilerOptions": {"outDir": "./lib/"}}`, "api/tsconfig.json": `// "outDir": "lib"`,
		"web/lib/a.js": "built", "api/lib/a.js": "mine", "web-1.2.0.tgz": "packed", "backup-2024.01.02.tgz": "mine", "test.db": "rows",
	} {
		save(t, home+"/app/"+name, text)
	}
	e, err := Open(Options{Dir: home + "/app", Env: []string{"HOME=" + home}})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, `
		L1 rm -r web/lib web-1.2.0.tgz test.db
		L2 rm -r api/lib
		L2 rm backup-2024.01.02.tgz
	`, func(script string) action.Verdict { return check(e, script) })
}

func TestAMigrationIsJudgedByWhatItConnectsTo(t *testing.T) {
	home := t.TempDir()
	e, err := Open(Options{Dir: home + "/app", Env: []string{"HOME=" + home}})
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"python3 manage.py migrate", "django-admin migrate", "php artisan migrate"} {
		verdict := e.Judge(execution(t, command))
		if verdict.Level() != action.L1 || !slices.ContainsFunc(verdict.Findings, func(f action.Finding) bool { return f.Migration != 0 }) {
			t.Errorf("%s: %+v", command, verdict.Findings)
		}
	}
	const resets = action.Migrates | action.Resets
	for _, c := range []struct {
		migration action.Migration
		to        string
		want      action.Level
	}{
		{0, "192.0.2.1:5432", action.L0}, {action.Migrates, "127.0.0.1:5432", action.L0}, {action.Migrates, "192.0.2.1:443", action.L0},
		{action.Migrates, "192.0.2.1:5432", action.L3}, {action.Migrates | action.OverWeb, "192.0.2.1:443", action.L3},
		{resets, "127.0.0.1:5432", action.L2}, {resets, "/run/postgresql/.s.PGSQL.5432", action.L2}, {resets, "/run/dbus/system_bus_socket", action.L0}, {resets, "192.0.2.1:443", action.L0},
	} {
		connect := action.Action{Depth: action.AtEffect, Migration: c.migration, Effects: []action.Effect{{Op: action.Connect, Target: c.to}}}
		if got := e.Judge(connect).Level(); got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}
