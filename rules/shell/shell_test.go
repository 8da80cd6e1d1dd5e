package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/action"
)

// A recorder is a Host on a real folder, and notes each use of the command "rec".
type recorder struct {
	reader Reader
	root   string
	calls  []string
}

func inside[T any](r *recorder, path string, how func(string) (T, error)) (result T, err error) {
	if !strings.HasPrefix(filepath.Clean(path), r.root) {
		return result, fs.ErrNotExist
	}
	return how(path)
}

func (r *recorder) Stat(path string) (fs.FileInfo, error)      { return inside(r, path, os.Stat) }
func (r *recorder) Lstat(path string) (fs.FileInfo, error)     { return inside(r, path, os.Lstat) }
func (r *recorder) ReadDir(path string) ([]fs.DirEntry, error) { return inside(r, path, os.ReadDir) }
func (r *recorder) ReadFile(path string) ([]byte, error)       { return inside(r, path, os.ReadFile) }
func (r *recorder) Redirect(*Command, action.Op, string) Flow  { return 0 }

func (r *recorder) Source(_ *Command, path string) string { return r.reader.Content(r, path).String() }

func (r *recorder) Run(cmd *Command) Stream {
	if cmd.Args[0] != "rec" {
		return r.reader.Output(r, cmd.Args[0], cmd)
	}
	call := strings.TrimPrefix(cmd.Dir, r.root) + action.Getenv(cmd.Env, "E")
	for _, arg := range cmd.Args[1:] {
		call += "<" + Fill(arg, "?") + ">"
	}
	r.calls = append(r.calls, call)
	return Stream{}
}

func folder(t testing.TB) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.txt", "b c.txt", ".hidden", "sub/d.txt", "sub/e.md"} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("one two\nthree\n"), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func follow(root, dialect, script string) *recorder {
	r := &recorder{root: root}
	r.reader.Run(r, script, dialect, &Command{Dir: root, Env: []string{"HOME=" + root}})
	return r
}

func TestFollow(t *testing.T) {
	root := folder(t)
	for script, want := range map[string]string{
		`rec $UNSET "a$UNSET" ${UNSET:-b} "${UNSET:+c}"`: "<?><a?><b><>",
		`rec $(hostname)/x`:                                            "<?/x>",
		`x=a; if c; then x=b; fi; rec $x`:                              "<?>",
		`x=a; if c; then x=b; exit; fi; rec $x`:                        "<a>",
		`if c; then x=b; else x=b; fi; rec $x`:                         "<b>",
		`x=a; c || x=b; rec $x`:                                        "<?>",
		`case $1 in a) rec 1;; *) rec 2;; esac`:                        "<1> <2>",
		`x=$(c); rec ${x:-$(rec hidden)}`:                              "<hidden> <?>",
		`(( $(rec sum) )); [[ $(rec test) ]]`:                          "<sum> <test>",
		`cd missing; rec`:                                              "",
		`cd missing && rec 1; rec 2`:                                   "/missing<1> <2>",
		`cd missing || exit; rec`:                                      "/missing",
		`set -e; cd missing; rec`:                                      "/missing",
		`pushd sub; rec 1; popd; rec 2`:                                "/sub<1> <2>",
		`trap 'rec $x' EXIT; x=late; rec first`:                        "<first> <late>",
		`alias go='rec aliased'; go on`:                                "<aliased><on>",
		`f() { rec $1; f deeper; }; f top`:                             "<top> <?>",
		`c | while read -r a; do rec "$a"; done`:                       "<?>",
		`echo 'rec sourced $1' > s.sh; . ./s.sh arg`:                   "<sourced><arg>",
		`diff <(rec left) >(rec right)`:                                "<left> <right>",
		"rec before\nif then fi (\nrec after":                          "<before> <after>",
		"cat <<'END'\n$(rec quoted)\nEND\ncat <<END\n$(rec bare)\nEND": "<bare>",
		`rec $(find . -name sub -prune -o -name 'a*' -print)`:          "<./a.txt>",
		`rec $(find sub -mtime +1 -prune -o -type f -print)`:           "<sub/d.txt><sub/e.md>",
		`rec $(ls sub | grep -v md | sed 's/txt/x/' | tr a-z A-Z)`:     "<D.X>",
		`rec $(awk '{print $2}' a.txt) $(cut -d' ' -f1 a.txt)`:         "<two><one><three>",
		`rec $(echo aGk= | base64 -d) $(grep -rl three sub)`:           "<hi><sub/d.txt><sub/e.md>",
	} {
		if got := strings.Join(follow(root, "", script).calls, " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestFollowZsh(t *testing.T) {
	root := folder(t)
	for script, want := range map[string]string{
		`x='a b'; rec $x ${=x}`:        "<a b><a><b>",
		`list=(a b); rec $list`:        "<a><b>",
		`rec **/*.md(.N)`:              "<sub/e.md>",
		`rec .h*(D) sub/*.(md|rst)`:    "<.hidden><sub/e.md>",
		`repeat 2 rec again`:           "<again>",
		`for f (a b) rec $f`:           "<a> <b>",
		`() { rec $1 } now`:            "<now>",
		`{ rec try } always { rec 2 }`: "<try> <2>",
		`echo a | read x; rec $x`:      "<a>",
		`rec =rm ${(f)"$(rec in)"}`:    "<in> </usr/bin/rm><?>",
	} {
		if got := strings.Join(follow(root, "zsh", script).calls, " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	root := folder(t)
	nest := func(open, end string, n int) string { return strings.Repeat(open, n) + "rec" + strings.Repeat(end, n) }
	doubling := "f0() { rec; }\n"
	for name := '1'; name <= '9'; name++ {
		doubling += "f" + string(name) + "() { " + strings.Repeat("f"+string(name-1)+"; ", 9) + "}\n"
	}
	for name, test := range map[string]struct {
		script string
		want   error
	}{
		"64 subshells":     {nest("( ", " )", 64), nil},
		"65 subshells":     {nest("( ", " )", 65), ErrTooDeep},
		"64 substitutions": {nest("echo $(", ")", 64), nil},
		"all brackets":     {strings.Repeat("$(", MaxScript/2), ErrTooDeep},
		"all defaults":     {"echo " + nest("${a:-", "}", 100_000), ErrTooDeep},
		"endless eval":     {`x='eval "$x"'; eval "$x"`, ErrTooDeep},
		"a long chain":     {strings.Repeat("a && ", 20_000) + "rec", nil},
		"too long":         {strings.Repeat(" ", MaxScript+1), ErrTooLong},
		"wide loops":       {"for a in {1..999}; do for b in {1..999}; do rec; done; done", nil},
		"doubling text":    {"x=ab; " + strings.Repeat("x=$x$x; ", 60), ErrTooComplex},
		"doubling calls":   {doubling + "f9", ErrTooComplex},
		"fork bomb":        {":(){ :|:& };:", ErrForkBomb},
	} {
		if err := follow(root, "", test.script).reader.Err; !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func FuzzFollow(f *testing.F) {
	for _, seed := range []string{
		`for f in *.txt {a..c}; do cat "${f%.txt}" | while read -r a b; do rec "$a"; done; done`,
		"f() { local -a x=(1 2); eval \"$@\"; }; f cd sub <<-E\n\t$((1+2))\nE",
		`rec $(find . \( -name '*a*' -o ! -type d \) -print0 | tr '\0' '\n' | sed 's/a/b/g' | cut -c2-)`,
		`printf -v x '%5s' a; declare -n y=x; case $y in *) rec **/*(.) ${(f)x} ${x:1:2} ${x/a/b};; esac`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	root := folder(f)
	f.Fuzz(func(t *testing.T, script string, zsh bool) {
		if r := follow(root, map[bool]string{true: "zsh"}[zsh], script); r.reader.depth != 0 {
			t.Errorf("the reader ended %d levels deep", r.reader.depth)
		}
	})
}
