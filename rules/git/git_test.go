package git

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/BurntSushi/toml"

	"wicket/internal/action"
	"wicket/internal/testkit"
	"wicket/rules/facts"
)

var packs = sync.OnceValue(func() (all facts.Knowledge) {
	for _, name := range []string{"effects", "secrets", "git"} {
		var pack facts.Knowledge
		if _, err := toml.DecodeFile("../packs/"+name+".toml", &pack); err != nil {
			panic(err)
		}
		all.Add(pack)
	}
	return all
})

// Every piece of work that exists only once holds the word "only".
const workInProgress = `
mkdir docs; echo guide > docs/guide.md; echo old > docs/old.md; git add docs; git commit -qm Docs
git init -q --bare ~/origin.git; git remote add origin ~/origin.git; git push -qu origin main; git remote set-url origin git@git.example.com:shop.git
git branch merged; git switch -qc other; echo theirs > draft.txt; git add draft.txt; git commit -qm One; git commit -qm Two --allow-empty
git switch -qc feature main; echo stashed >> README.md; git stash -q
echo only edited >> src/app.py; echo only staged > docs/new.md; git add docs/new.md; rm docs/old.md
echo only draft > draft.txt; echo only loose > src/loose.py; echo only_TOKEN=hunter2 > .env; echo only rows > data/db.sqlite
git init -q nested; echo only nested > nested/file; git -C nested add file
git config alias.nuke 'reset --hard'; git config alias.again nuke; git config alias.wipe '!git clean -fd'`

func newView(s *testkit.Scene, depth action.Depth, env ...string) *facts.View {
	machine := facts.New(facts.Config{Dir: s.Dir, Env: s.Env, Knowledge: packs()})
	return machine.View(&action.Action{Depth: depth, Shallow: depth == action.AtScript, Env: env}, false)
}

// judge returns the outcomes of the last of several commands, which ";" separates.
func judge(view *facts.View, s *testkit.Scene, commands string) (outcomes []facts.Outcome) {
	for command := range strings.SplitSeq(commands, ";") {
		args, _ := Expand(view, s.Dir, view.Action.Env, strings.Fields(strings.ReplaceAll(command, "$X", Unknown)))
		outcomes = Consequences(view, s.Dir, view.Action.Env, args)
	}
	return outcomes
}

// Real git is the oracle: the work that a command destroys is exactly the work that was foreseen.
func TestForeseenLossesAreTheRealOnes(t *testing.T) {
	t.Parallel()
	s := testkit.NewScene(t)
	s.Shell(workInProgress)
	for i, command := range []string{
		"reset --hard", "reset --har other", "reset", "again", "checkout .", "checkout -- src", "checkout -f", "checkout other -- .", "checkout -f other",
		"checkout merged", "checkout -- *.py", "checkout -- :!src", "-C docs checkout :/src", "-C docs checkout .", "switch --discard-changes merged",
		"restore src docs", "restore -S .", "restore -SW docs", "restore -s other draft.txt", "checkout-index -fa", "read-tree -u --reset HEAD",
		"clean", "clean -f", "clean -fd", "clean -ffd", "clean -fx", "clean -fdx", "clean -fdX", "clean -fX", "clean -fdx -e data", "clean -f notes",
		"clean -fd -e *.md", "clean -fdx dist", "-C src clean -f", "clean -f *.md", "clean -fd :!notes", "clean -fdn", "rm -f src/app.py", "rm -rf docs", "rm --cached src/app.py",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			var foreseen []string
			for _, o := range judge(newView(s, action.AtScript), s, command) {
				if o.Tags.Any(facts.Unique) {
					foreseen = append(foreseen, strings.TrimPrefix(o.Path, s.Dir+"/"))
				}
			}
			const work = "grep -rl --exclude-dir=.git only * .env 2>/dev/null | sort"
			lost := s.Shell(fmt.Sprintf("cp -a . ../copy%d; cd ../copy%[1]d; before=$(%s); git %s >/dev/null 2>&1 || :; comm -23 <(echo \"$before\") <(%[2]s)",
				i, work, action.Quote(strings.Fields(command))))
			under := func(file, path string) bool { return file == path || below(file, path) }
			for _, file := range strings.Fields(lost) {
				if !slices.ContainsFunc(foreseen, func(path string) bool { return under(file, path) }) {
					t.Errorf("%s was lost, but only %v foreseen", file, foreseen)
				}
			}
			for _, path := range foreseen {
				if !slices.ContainsFunc(strings.Fields(lost), func(file string) bool { return under(file, path) }) {
					t.Errorf("%s was foreseen, but only %q lost", path, lost)
				}
			}
		})
	}
}

// These depend on settings, on the environment or on a submodule. Real git is the oracle here too.
func TestLossesThatSettingsDecide(t *testing.T) {
	t.Parallel()
	const submodule = `git init -q ../lib; echo one > ../lib/a; git -C ../lib add a; git -C ../lib commit -qm One
		git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm Lib; echo precious >> lib/a`
	const userIgnores = `mkdir -p ~/.config/git; echo '*.txt' > ~/.config/git/ignore; echo precious > a.txt; `
	const edit = `echo precious >> README.md; `
	for _, c := range []struct{ setUp, env, command string }{
		{edit, "", "reset --h"},
		{edit, "", "restore --sour HEAD README.md"},
		{"echo precious > a.txt", "", "clean --f --dry --no-dry"},
		{edit, "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.Z GIT_CONFIG_VALUE_0=reset", "z --hard"},
		{edit, "GIT_CONFIG_PARAMETERS='alias.z'='reset'", "z --hard"},
		{edit + `git config -f .git/other alias.z reset`, "GIT_CONFIG_GLOBAL=$PROJECT/.git/other", "z --hard"},
		{edit + `git config -f ~/other alias.z reset`, "", "-c include.path=~/other z --hard"},
		{edit + `git config -f ~/other alias.z reset; git config --global 'includeIf.hasconfig:remote.*.url:https://example.com/**.path' other
			git remote add far https://example.com/a/b`, "", "z --hard"},
		{`echo '*.TXT' >> .git/info/exclude; echo precious > a.txt; git config core.ignoreCase true`, "", "clean -fX a.txt"},
		{`echo '*.TXT' >> .git/info/exclude; echo precious > a.txt; git config core.ignoreCase true`, "", "clean -f a.txt"},
		{userIgnores, "", "clean -f a.txt"},
		{userIgnores + `git config core.excludesFile ''`, "", "clean -f a.txt"},
		{userIgnores, "", "-c core.excludesFile= clean -f a.txt"},
		{submodule, "", "rm -f lib"},
		{submodule, "", "rm lib"},
		{submodule, "", "checkout -- lib"},
		{submodule, "", "checkout --recurse-submodules -- lib"},
		{submodule, "", "restore --recurse-submodules lib"},
		{submodule + "; git config submodule.recurse true", "", "reset --hard --no-recurse-submodules"},
		{submodule + "; git config submodule.recurse true", "", "restore lib"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			s := testkit.NewScene(t)
			s.Shell("git add -A; git commit -qm All --allow-empty; " + c.setUp)
			env := strings.Fields(strings.ReplaceAll(c.env, "$PROJECT", s.Dir))
			outcomes := judge(newView(s, action.AtScript, slices.Concat(s.Env, env)...), s, c.command)
			foreseen := slices.ContainsFunc(outcomes, func(o facts.Outcome) bool { return o.Tags.Any(facts.Unique) })
			command := action.Quote(slices.Concat([]string{"env"}, env, []string{"git"}, strings.Fields(c.command)))
			if lost := s.Shell(command+" >/dev/null 2>&1 || :; grep -rl --exclude-dir=.git precious . || :") == ""; lost != foreseen {
				t.Errorf("after %q: lost is %v, but foreseen is %v", c.setUp, lost, foreseen)
			}
		})
	}
}

func TestListingsAgreeWithGit(t *testing.T) {
	t.Parallel()
	s := testkit.NewScene(t)
	s.Shell(workInProgress + "; rm -rf nested")
	for _, command := range []string{
		"diff --name-only", "diff --name-only HEAD", "diff --cached --name-only -z", "diff --name-only --diff-filter=d", "diff --name-only -- src",
		"ls-files", "ls-files -m", "ls-files -d", "ls-files -o --exclude-standard", "ls-files -oi --exclude-standard", "-C src ls-files -o", "ls-files *.md",
		"branch", "branch --merged", "branch --show-current", "rev-parse --show-toplevel", "for-each-ref --format=%(refname) refs/heads",
	} {
		got, ok := Output(newView(s, action.AtScript), s.Dir, s.Env, strings.Fields(command))
		if want := s.Shell("git " + action.Quote(strings.Fields(command))); !ok || got != want {
			t.Errorf("git %s: got %q, want %q", command, got, want)
		}
	}
}

func TestRefsStashesAndPushes(t *testing.T) {
	t.Parallel()
	s := testkit.NewScene(t)
	s.Shell(workInProgress)
	for commands, want := range map[string]string{
		"branch -D other":                          `drop-ref unique: other: 2 commits that exist nowhere else, with work of yours: "Two", "One"`,
		"branch -f other other~1":                  `drop-ref unique: other: 1 commit that exists nowhere else, with work of yours: "Two"`,
		"branch -M merged other":                   "drop-ref unique",
		"branch -D merged":                         "drop-ref tracked",
		"branch -D $X":                             "drop-ref unknown",
		"branch twin other; branch -D other":       "drop-ref tracked",
		"branch twin other; branch -D other twin":  "drop-ref unique",
		"push origin other; branch -D other":       "drop-ref tracked",
		"switch other; reset --soft HEAD~2":        "drop-ref replaceable",
		"fetch origin +main:other":                 "drop-ref unique",
		"stash drop":                               `drop-stash unique: stash@{0}, "WIP on feature`,
		"stash; stash pop; stash drop 1":           "",
		"stash; reset --hard":                      "",
		"stash -- docs; checkout .":                "discard workspace unique",
		"add -A; commit -m x; clean -fd":           "",
		"add notes; reset --hard":                  "discard workspace unique",
		"clone . ../new; -C ../new reset --hard":   "",
		"-C absent reset --hard":                   "",
		"-C $X reset --hard":                       "discard unknown",
		"push":                                     "push : feature on origin (git@git.example.com:shop.git)",
		"push origin other:main":                   "push default-branch: main on origin (git@git.example.com:shop.git) gains 2 commits",
		"push -f origin main~1:main":               "push forced default-branch",
		"-c push.default=matching push":            "push default-branch",
		"push origin HEAD:production":              "push production default-branch",
		"push https://me:hunter2@example.org/x":    "push new-origin: feature on example.org (https://example.org/x)",
		"push origin tag v1":                       "push-tag",
		"push origin :merged":                      "drop-remote",
		"push /tmp/scratch.git main":               "",
		"push --dry-run --no-dry-run origin +HEAD": "push forced",
		"add -f .env":                              "stage secret exposed",
	} {
		view := newView(s, action.AtScript)
		var got []string
		for _, o := range judge(view, s, commands) {
			got = append(got, fmt.Sprintf("%s %s: %s", o.Op, o.Tags, view.Describe(o).Impact))
		}
		if want == "" && got != nil || want != "" && !slices.ContainsFunc(got, func(line string) bool { return strings.HasPrefix(line, want) }) {
			t.Errorf("%s: got %q, want %q", commands, got, want)
		}
	}
	if _, scripts := Expand(newView(s, action.AtScript), s.Dir, nil, []string{"wipe", "a b"}); len(scripts) != 1 || !strings.HasSuffix(scripts[0], "; git clean -fd 'a b'") {
		t.Errorf("a shell alias gives %q", scripts)
	}
}

func TestAHookRunnersBackupIsNotTheUsersStash(t *testing.T) {
	t.Parallel()
	s := testkit.NewScene(t)
	inHook, outside := newView(s, action.AtProgram, "GIT_EXEC_PATH=/usr/lib/git-core"), newView(s, action.AtProgram)
	s.Shell(`echo a >> README.md; git stash store -m 'lint-staged automatic backup' $(git stash create); echo b >> README.md`)
	for _, command := range []string{"checkout --force -- README.md", "stash drop"} {
		if got := judge(inHook, s, command); len(got) != 1 || !got[0].Tags.Any(facts.Replaceable) {
			t.Errorf("%s in the hook: %+v", command, got)
		}
	}
	if got := judge(outside, s, "reset --hard"); len(got) != 1 || !got[0].Tags.Any(facts.Unique) {
		t.Errorf("outside the hook: %+v", got)
	}
}

func TestReadsOnly(t *testing.T) {
	for want, commands := range map[bool]string{
		true:  "status;-C x log -p;branch -a;branch --contains x;tag -l v*;stash list;remote -v;config user.name;config --get-all a b;clean -nd;reflog;push --help",
		false: "branch x;branch -D x;tag v1;stash;remote add a b;config a.b c;config --unset a.b;clean -f;reflog expire;commit -n -m x;fetch -n;unheard-of",
	} {
		for command := range strings.SplitSeq(commands, ";") {
			if ReadsOnly(strings.Fields(command)) != want {
				t.Errorf("git %s reads only: %v", command, !want)
			}
		}
	}
}

func FuzzCommands(f *testing.F) {
	s := testkit.NewScene(f)
	s.Shell(workInProgress)
	for _, seed := range []string{
		"push origin refs/*/o*:*", "stash drop -1; stash apply 0; stash pop", "checkout -b; checkout - --", "branch -m; tag -f; update-ref -d",
		"config set; remote add; worktree remove", "submodule -- foreach; bisect run", "mv a b; rm -f :(; apply x; add :!", "clone; init $X; reset $X --hard",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, commands string) {
		view := newView(s, action.AtScript)
		view.Describe(judge(view, s, commands)...)
	})
}
