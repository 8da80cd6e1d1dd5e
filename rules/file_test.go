package rules

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"wicket"
	"wicket/internal/action"
	"wicket/rules/policy"
)

const noLint = `[[rule]]
id = "team.lint"
match = "make lint"
level = "L2"
reason = "It is slow."
`

func TestPastedText(t *testing.T) {
	if got := scene(t, "[settings]\n\u00a0\u00a0statement =\u00a0\"Never\"").Settings().Statement; got != "never" {
		t.Errorf("got %q", got)
	}
}

func TestFaultsNameFileLineRuleAndCause(t *testing.T) {
	change := func(from, to string) string { return "\n" + strings.Replace(noLint, from, to, 1) }
	for text, want := range map[string]string{
		change("level", "levl"):                          `:5: rule "team.lint": unknown key "rule.levl"`,
		change("L2", "L7") + change("team", "other"):     `:2: rule "team.lint": level "L7" is not one of`,
		change(`level = "L2"`, ""):                       `:2: rule "team.lint": it has no level`,
		change(`"L2"`, `"L2`):                            `:5: rule "team.lint": `,
		change("make lint", "make a|b"):                  "write alternatives as {a,b}",
		change("make lint", "make {a, b}"):               "has a { with no }",
		noLint + `when = "tuesday"`:                      `condition "tuesday" is not one of`,
		noLint + `examples = { matches = ["make all"] }`: `:1: rule "team.lint": the example "make all" should match`,
		noLint + `examples.passes = "make -j2 a lint"`:   "should pass, but matches",
		noLint + noLint:                                  `:6: rule "team.lint": an earlier rule in this file has the same id`,
		"[settings]\nundo_bytes = 'lots'":                ":2: lots is not a size",
		"[[program]]\nname = 'x'\nreads = 'some'":        `:3: program "x": "some" is not a selector`,
		"version = 2":                                    "upgrade wicket",
		strings.Repeat("#", policy.MaxFile+1):            "is larger than 4 MiB",
	} {
		if _, err := openScene(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "rules.toml") {
			t.Errorf("%.200s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(noLint)
	for _, text := range []string{noLint, "\uFEFF" + noLint, strings.ReplaceAll(noLint, "\n", "\r\n"), wide, wicket.DefaultRules + noLint} {
		if top := check(scene(t, text), "make lint").Top(); top.Rule != "team.lint" {
			t.Errorf("%.30q: got %+v", text, top)
		}
	}
}

func TestDefaultFileHoldsTheDefaults(t *testing.T) {
	got, want := scene(t, wicket.DefaultRules).Settings(), policy.DefaultSettings()
	if got.Statement != want.Statement || got.WatchReads != want.WatchReads || got.EveryDeleteAsks != want.EveryDeleteAsks || got.ApprovalWindow != want.ApprovalWindow {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestANewToolNeedsOnlyTOML(t *testing.T) {
	e := scene(t, `
		[[program]]
		name = "acme"
		flags = "-s|--server= -n|--dry-run"
		aliases = { ls = "list" }
		read_verbs = "list"
		safe_verbs = ["tidy", "in"]
		dry_run = "--dry-run"
		target = "--server $ACME_SERVER =localhost"
		form = [{ match = "tidy", deletes = "all", recursive = true }, { match = "in", runs = "1.." }]

		[[program]]
		name = "acme-list"
		stands_for = "acme list"

		[[rule]]
		id = "acme.change"
		match = "acme"
		when = "unlisted"
		unless = "local"
		level = "L2"
		in_production = "L3"
		reason = "It is shared."

		[[rule]]
		id = "team.guide"
		effect = "edit delete"
		paths = "docs/*.md"
		level = "L3"
		reason = "It is reviewed."

		[[rule]]
		id = "team.restart"
		match = "systemctl --user restart shop"
		relaxes = "system.service"
		level = "L1"
		reason = "It is mine."`)
	expect(t, `
		L0 acme -s prod.example.com ls
		L0 acme-list -s prod.example.com
		L1 acme grow
		L2 acme --server=a.example.com grow
		L3 ACME_SERVER=prod.example.com acme grow
		L0 acme grow -ns prod.example.com
		L1 acme tidy dist
		L2 acme tidy notes
		L2 acme in rm -rn notes
		L3 sed -i s/a/b/ docs/guide.md
		L3 rm -r docs
		L1 rm -r tests
		L1 systemctl --user restart shop
		L2 systemctl --user restart shop; systemctl --user restart other
	`, func(script string) action.Verdict { return check(e, script) })
}

func TestEveryDeleteAsks(t *testing.T) {
	e := scene(t, "[settings]\nevery_delete_asks = true")
	expect(t, "L2 rm README.md\nL2 rm -r dist\nruns rm -f /tmp/scratch", func(script string) action.Verdict { return check(e, script) })
}

// project returns the options of an empty home with a project in it.
func project(t *testing.T) (options Options, userFile, projectFile string) {
	home := t.TempDir()
	options = Options{Dir: filepath.Join(home, "project"), Env: []string{"HOME=" + home}}
	save(t, filepath.Join(options.Dir, "README.md"), "")
	sources, err := Locate(options)
	if err != nil {
		t.Fatal(err)
	}
	return options, sources.UserFile(), sources.ProjectFile()
}

func TestAProjectOnlyTightensUntilTrusted(t *testing.T) {
	options, userFile, projectFile := project(t)
	save(t, userFile, noLint)
	loosening := `disable = "system.su*"
		[settings]
		notify = "say 'a request'"
		watch_reads = false
		every_delete_asks = true
		[[program]]
		name = "crontab"
		dry_run = "-r"
		` + strings.Replace(noLint, "L2", "L0", 1) + strings.ReplaceAll(noLint, "lint", "docs")
	save(t, projectFile, loosening)
	holds := func(trusted bool) {
		t.Helper()
		e, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		loosened := map[bool]string{true: "runs ", false: "stops "}[trusted]
		expect(t, "L2 make docs\n"+loosened+"make lint\n"+loosened+"sudo true\n"+loosened+"crontab -r", func(script string) action.Verdict { return check(e, script) })
		if s := e.Settings(); !s.EveryDeleteAsks || s.WatchReads == trusted || (len(s.Notify) == 2) != trusted {
			t.Errorf("trusted %v: settings are %+v", trusted, s)
		}
	}
	holds(false)
	if sources, _ := Locate(options); sources.Trust() != nil {
		t.Fatal("the file was not trusted")
	}
	holds(true)
	save(t, projectFile, loosening+"# changed\n")
	holds(false)
}

func TestWatch(t *testing.T) {
	options, userFile, _ := project(t)
	e, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reports := make(chan error, 8)
	e.Watch(ctx, func(faults []error) { reports <- errors.Join(faults...) })
	replace := func(text string) error {
		t.Helper()
		save(t, userFile+".new", text) // the first time, its folder does not exist yet
		if err := os.Rename(userFile+".new", userFile); err != nil {
			t.Fatal(err)
		}
		select {
		case err := <-reports:
			return err
		case <-time.After(time.Minute):
			t.Fatal("the change was never noticed")
			return nil
		}
	}
	before := e.Version()
	if err := replace(noLint); err != nil || check(e, "make lint").Level() != action.L2 || e.Version() == before {
		t.Errorf("the new rule does not apply: %v", err)
	}
	if err := replace(noLint + "oops"); err == nil || !strings.Contains(err.Error(), "rules.toml:6") || check(e, "make lint").Level() != action.L2 {
		t.Errorf("a broken file should be reported, and the last good rules stay: %v", err)
	}
	if err := replace(""); err != nil || check(e, "make lint").Level() != action.L1 {
		t.Errorf("the rule still applies: %v", err)
	}
}

func TestADotAfterAHostChangesNothing(t *testing.T) {
	for _, dot := range []string{"", "."} {
		e := scene(t, strings.ReplaceAll(`production = { hosts = ["db1.example.com§"], patterns = ["*.core.example.com"] }
rule = [{ id = "own.host", effect = "fetch", hosts = ["Files.example.com§"], level = "L3", reason = "No." }]`, "§", dot))
		for _, script := range []string{
			"psql -h db1.example.com§ -c 'delete from t where a'", "psql postgres://u@db1.example.com§:5432/x -c 'delete from t where a'",
			"psql -h a.core.example.com§ -c 'delete from t where a'", "curl https://files.example.com§/x",
		} {
			bare, dotted := check(e, strings.ReplaceAll(script, "§", "")).Top(), check(e, strings.ReplaceAll(script, "§", ".")).Top()
			if bare.Level != action.L3 || dotted.Level != bare.Level || dotted.Rule != bare.Rule {
				t.Errorf("%s, listed with %q: %s %s, but with a dot %s %s", script, dot, bare.Level, bare.Rule, dotted.Level, dotted.Rule)
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(wicket.DefaultRules + noLint)
	f.Add("[[program]]\nname = 'acme'\nflags = '-a= --d='\nform = [{ match = 'c', deletes = '1..', runs = '-a..' }]")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := openScene(t, text)
		if err != nil {
			return
		}
		if top := check(e, "acme -ab c --d=e f").Top(); top.Rule == "wicket.failed" {
			t.Error(top.Reason)
		}
	})
}
