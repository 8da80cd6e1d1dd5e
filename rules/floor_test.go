package rules

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"wicket"
	"wicket/internal/action"
	"wicket/internal/admin"
	"wicket/internal/testkit"
	"wicket/rules/policy"
)

// administered is scene under an administrator's file.
func administered(t testing.TB, adminText string, texts ...string) *Engine {
	t.Helper()
	if os.Geteuid() != 0 {
		testkit.Lacks(t, "only root can write an administrator's file")
	}
	options := scene(t, texts...).options
	options.Admin = admin.Folder(filepath.Join(t.TempDir(), "wicket"))
	save(t, options.Admin.MainFile(), adminText)
	e, err := Open(options)
	if err != nil || !e.Policy().Administered() {
		t.Fatal("the file is not in force: ", err)
	}
	return e
}

// laxest loosens in every way that a file can.
const laxest = `disable = ["*"]
[[program]]
name = "{a,c,d,f,g,h,k,m,n,p,r,s,t}*"
dry_run = ["*"]
[[paths]]
kind = "cache"
match = ["~/.*", "~/code/shop/*"]
[production]
except = ["*"]
local = ["*", "*.*"]
`

func TestALockOfEverythingKeepsEveryRecordedVerdict(t *testing.T) {
	plain, loosened, locked := scene(t), scene(t, laxest), administered(t, `lock = ["*"]`, laxest)
	lowered := 0
	for i, line := range strings.Split(table(t, "verdicts.golden"), "\n") {
		fields := strings.SplitN(line, "\t", 3)
		if len(fields) < 3 || i%4 != 0 || strings.HasPrefix(fields[0], "L0") || strings.HasPrefix(fields[0], "L1") {
			continue
		}
		want, got := check(plain, fields[2]).Top(), check(locked, fields[2])
		if top := got.Top(); want.Stricter(&top) || want.Level == action.L2 && got.Waivable() {
			t.Errorf("%s: got %s %s, want %s %s", fields[2], top.Level, top.Rule, want.Level, want.Rule)
		}
		if check(loosened, fields[2]).Level() < want.Level {
			lowered++
		}
	}
	if lowered < 100 {
		t.Errorf("with no lock only %d verdicts were lowered", lowered)
	}
}

func TestAStricterRuleDoesNotHideTheAdministrators(t *testing.T) {
	e := administered(t, "[[rule]]\nid = 'corp.home'\neffect = 'read'\npaths = '~/.ssh'\nlevel = 'L2'\nreason = 'Ours.'")
	var held []string
	verdict := check(e, "cat ~/.ssh/id_ed25519")
	for _, f := range verdict.Asking() {
		if f.Administrator && f.Level == action.L2 {
			held = append(held, f.Rule)
		}
	}
	if verdict.Level() != action.L3 || strings.Join(held, " ") != "corp.home" {
		t.Errorf("got %+v", verdict.Asking())
	}
}

func TestTheAdministratorsSettingsAreBounds(t *testing.T) {
	const (
		lax = `[settings]
mode = "relaxed"
statement = "never"
approval_window = "9h"
pending_after = "1s"
notify = "true"
log_days = 1
undo_days = 1
undo_bytes = 1
undo_file_bytes = 1
watch_reads = false
every_delete_asks = false
[reviewer]
api = "openai"
model = "lax"
may_approve = true
`
		strict = `[settings]
mode = "unattended"
statement = "always"
approval_window = "1m"
pending_after = "1h"
notify = "logger"
log_days = 400
undo_days = 30
undo_bytes = "9GB"
undo_file_bytes = "2GB"
watch_reads = true
every_delete_asks = true
[reviewer]
api = "openai"
model = "strict"
`
	)
	want := scene(t, strict).Settings()
	want.LoosestMode = action.Unattended
	if got := administered(t, strict, lax).Settings(); !reflect.DeepEqual(got, want) {
		t.Errorf("loosened:\ngot  %+v\nwant %+v", got, want)
	}
	// A user may be stricter. What has no stricter direction stays the administrator's.
	want.LoosestMode, want.PendingAfter, want.Notify = action.Relaxed, time.Second, []string{"true"}
	want.Reviewer = policy.Reviewer{API: "openai", Model: "lax", MayApprove: true}
	if got := administered(t, lax, strict).Settings(); !reflect.DeepEqual(got, want) {
		t.Errorf("tightened:\ngot  %+v\nwant %+v", got, want)
	}
}

// BenchmarkFloor is a verdict with no administrator, with one, and with a user's file over theirs.
func BenchmarkFloor(b *testing.B) {
	const corp = "lock = ['git.*']\n[production]\nhosts = ['db1.example.com']\n" + noLint
	const own = "disable = ['files.ci']\n"
	for _, c := range []struct {
		name   string
		engine *Engine
	}{
		{"none", scene(b, own)},
		{"alone", administered(b, corp, wicket.DefaultRules)},
		{"under-rules", administered(b, corp, own)},
		{"under-paths", administered(b, corp, own+"[[paths]]\nkind = 'rebuildable'\nmatch = ['generated']")},
	} {
		for _, a := range []action.Action{
			{Depth: action.AtScript, Script: "grep -rn 'def total' src | head -20"},
			execution(b, "git status"),
			{Depth: action.AtEffect, Effects: []action.Effect{{Op: action.Edit, Target: c.engine.options.Dir + "/src/util.py"}}},
		} {
			b.Run(string(a.Depth)+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					c.engine.Judge(a)
				}
			})
		}
	}
}
