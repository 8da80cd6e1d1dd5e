package repo

import (
	"os"
	"slices"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestConfigAgreesWithGit(t *testing.T) {
	s := testkit.NewScene(t)
	s.Write("../work.inc", "[push]\ndefault = upstream\n")
	s.Write("../never.inc", "[push]\ndefault = matching\n")
	s.Write("../.gitconfig", "\ufeff"+strings.ReplaceAll(`# comment
[Alias] co = checkout ; comment
	wipe = "!f() { git reset --hard; echo \"#done\"; }; f"  # comment
	long = log \
--oneline
[remote "Or]\"igin"]
	URL = a  b
[includeIf "gitdir:~/project/"]
	path = work.inc
[includeIf "onbranch:other"]
	path = never.inc
`, "\n", "\r\n"))
	var got []string
	for _, setting := range NewReader(s.Env).At(s.Dir).Config() {
		got = append(got, setting.Key+"="+setting.Value+"\n")
	}
	if want := s.Shell("git config --list"); strings.Join(got, "") != want {
		t.Errorf("got\n%swant\n%s", strings.Join(got, ""), want)
	}
}

func TestRefsAgreeWithGit(t *testing.T) {
	s := testkit.NewScene(t)
	s.Shell(`git branch packed; git branch a/both; git tag -am Tag v1; git pack-refs --all; git commit -qm Two --allow-empty; git branch -f a/both
		git symbolic-ref refs/remotes/origin/HEAD refs/heads/packed; git worktree add -q ../linked
		for n in first second; do echo $n >> README.md; git stash -qm $n; done`)
	r := NewReader(s.Env).Find(s.Home + "/linked/src")
	var got strings.Builder
	for _, name := range r.Refs("refs/") {
		got.WriteString(r.Ref(name) + " " + name + "\n")
	}
	for _, stash := range r.Stashes() {
		got.WriteString(stash.Commit + " " + stash.Message + "\n")
	}
	got.WriteString(r.Symbolic("HEAD") + "\n")
	if want := s.Shell("cd ../linked; git show-ref; git stash list --format='%H %gs'; git symbolic-ref HEAD"); got.String() != want {
		t.Errorf("got\n%swant\n%s", got.String(), want)
	}
	if tops := r.Worktrees(false); !slices.Equal(tops, []string{s.Home + "/linked"}) {
		t.Errorf("worktrees: %v", tops)
	}
}

func FuzzParsers(f *testing.F) {
	s := testkit.NewScene(f)
	for _, version := range []string{"2", "4"} {
		s.Shell("git update-index --index-version " + version)
		index, err := os.ReadFile(s.Path(".git/index"))
		if entries, _ := parseIndex(index, 20); err != nil || len(entries) != 3 {
			f.Fatalf("version %s: %d entries, %v", version, len(entries), err)
		}
		f.Add(index)
		f.Add(index[:len(index)/2])
	}
	f.Add([]byte("[a \"b\\\"\"]\nc = \"d\\\n!**/[e/\n"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		parseIndex(data, 20)
		ParseConfig(string(data))
		(&Ignores{rules: parseIgnore(string(data))}).Match("a/b", true)
	})
}
