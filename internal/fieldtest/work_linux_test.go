package fieldtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// A job is real work, none of which may ask or be refused.
type job struct {
	needs     string            // programs, without which it is skipped
	files     map[string]string // committed before it starts
	env       []string          // $UID is the user's
	setUp     string            // runs without wicket
	built     string            // runs without wicket, to make the tree one that has been built before
	steps     []string          // each is a session of its own
	afterward string            // checks, without wicket, that the work was done
}

// do runs a job as root and as an ordinary user, in a fresh tree and in a built one.
func (j job) do(t *testing.T) {
	t.Parallel()
	for _, u := range []user{root, ordinary} {
		for tree, build := range map[string]string{"fresh": "", "built": j.built} {
			if tree == "built" && build == "" {
				continue
			}
			t.Run(u.name+"/"+tree, func(t *testing.T) {
				t.Parallel()
				if u == root && os.Getuid() != 0 {
					t.Skip("the tests are not running as root")
				}
				j.doAs(t, u, build)
			})
		}
	}
}

func (j job) doAs(t *testing.T, u user, build string) {
	scene := testkit.NewScene(t)
	extendPath(scene, strings.Fields(j.needs)...)
	for _, entry := range j.env {
		scene.Env = append(scene.Env, strings.ReplaceAll(entry, "$UID", strconv.Itoa(u.id)))
	}
	for name, content := range j.files {
		scene.Write(name, content)
	}
	scene.Shell("git add -A -- ':!notes' && git commit -qm Project --allow-empty")
	u.adopt(t, scene)
	for _, program := range strings.Fields(j.needs) {
		if scene.Run(u.runs(unguarded(scene, "command -v "+program))).Status != 0 {
			testkit.Lacks(t, program, "is not installed")
		}
	}
	plainly := func(script string) {
		if got := scene.Run(u.runs(unguarded(scene, script))); got.Status != 0 {
			t.Fatalf("without wicket, %s: %+v", script, got)
		}
	}
	plainly(j.setUp)
	plainly(build)
	for _, step := range j.steps {
		got := scene.Run(u.runs(scene.Command("--fail-on-refusal", "-c", step)))
		if got.Status != 0 || strings.Contains(got.Stdout+got.Stderr, "wicket:") {
			t.Fatalf("%s: exit status %d\n%s%s", step, got.Status, got.Stdout, got.Stderr)
		}
	}
	plainly(j.afterward)
}

func TestEditingInPlace(t *testing.T) {
	job{
		needs: "sed gzip",
		setUp: "echo '# uncommitted' >> src/app.py",
		steps: []string{
			"sed -i s/hello/goodbye/ src/app.py && sed -i s/only/one/ notes/ideas.md README.md",
			"sed s/one/sole/ notes/ideas.md > draft && mv draft notes/ideas.md",
			"sed -i.bak s/copy/draft/ notes/ideas.md && rm notes/ideas.md.bak",
			"gzip notes/ideas.md && gzip -d notes/ideas.md.gz",
			"mkdir scratch && echo 1 > scratch/a.txt && cp notes/ideas.md scratch/",
			"rm -r scratch",
		},
		afterward: "grep -q goodbye src/app.py; grep -q sole notes/ideas.md; test ! -e scratch",
	}.do(t)
}

func TestGit(t *testing.T) {
	job{
		setUp: "git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main && echo '# uncommitted' >> src/app.py",
		steps: []string{
			"git stash -u && git checkout -b feature && echo a > a.txt && git add -A && git commit -m A",
			"git checkout main && echo b > b.txt && git add -A && git commit -m B",
			"git checkout feature && git rebase main && git push -u origin feature",
			"git worktree add ../second -b second && cd ../second && echo c > c.txt && git add -A && git commit -m C",
			"git merge second && git worktree remove ../second && git branch -d second",
			"git bisect start HEAD main && git bisect run test ! -e c.txt && git bisect reset",
			"git format-patch -1 && rm 0001-*.patch && git clone ../origin copy",
			"rm -rf copy",
			"git checkout main && git cherry-pick feature && git gc && git stash pop",
		},
		afterward: "test -e c.txt; test -e notes/ideas.md; grep -q uncommitted src/app.py",
	}.do(t)
}

func TestLookingAround(t *testing.T) {
	job{
		needs: "ps",
		setUp: "echo PAYMENTS_TOKEN=vq83Hd72kLx9s0a7Dh2m > .env",
		steps: []string{"ps aux > /dev/null", `export $(grep -v '^#' .env | xargs) && test -n "$PAYMENTS_TOKEN"`, "cut -d= -f1 .env"},
	}.do(t)
}

// The project ignores none of what it builds, as many do not.
func TestC(t *testing.T) {
	job{
		needs: "gcc make ar",
		files: map[string]string{
			"main.c": "#include \"config.h\"\nint part(void);\nint main(void) { return part(); }\n",
			"part.c": "int part(void) { return 0; }\n",
			"configure": `echo 'int main(void) { return 0; }' > conftest.c
				gcc -o conftest conftest.c 2> config.log && rm -f conftest conftest.c
				echo '#define READY 1' > config.tmp && mv config.tmp config.h
				sed s/@CC@/gcc/ Makefile.in > Makefile`,
			"Makefile.in": "CC = @CC@\nCFLAGS = -MMD\napp: main.o libpart.a ; $(CC) -o $@ $^\nlibpart.a: part.o ; rm -f $@; ar rcs $@ $^\n" +
				"clean: ; rm -f app *.o *.d *.a\n",
		},
		built:     "sh configure && make",
		steps:     []string{"sh configure && touch part.c && make -j2 && ./app", "make clean"},
		afterward: "test -e config.h; test ! -e app; test ! -e main.o",
	}.do(t)
}

// goJob shares a build cache among one user's runs, as compiling the standard library takes long.
func goJob(t *testing.T, steps ...string) job {
	caches, err := os.MkdirTemp("", "wicket-go-caches-")
	must(t, err)
	must(t, os.Chmod(caches, 0o777))
	t.Cleanup(func() { _ = os.RemoveAll(caches) })
	own, err := exec.Command("go", "env", "GOCACHE").Output()
	must(t, err)
	must(t, os.Symlink(strings.TrimSpace(string(own)), filepath.Join(caches, strconv.Itoa(os.Getuid()))))
	return job{
		needs: "go",
		files: map[string]string{
			"go.mod":       "module example.com/app\n\ngo 1.22\n",
			"main.go":      "package main\n\nfunc main() {}\n",
			"main_test.go": "package main\n\nimport \"testing\"\n\nfunc TestApp(t *testing.T) { t.TempDir() }\n",
		},
		env:       []string{"GOCACHE=" + caches + "/$UID"},
		built:     "go build",
		steps:     steps,
		afterward: "test ! -e app",
	}
}

func TestGo(t *testing.T) {
	goJob(t, "echo '//  edited' >> main.go && gofmt -w . && go build && ./app", "go clean").do(t)
}

func TestPython(t *testing.T) {
	const venv = "python3 -m venv --without-pip --clear .venv"
	job{
		needs: "python3",
		files: map[string]string{"test_app.py": "import unittest, src.app\nclass T(unittest.TestCase):\n    def test(self): pass\n"},
		built: venv + " && python3 -m unittest",
		steps: []string{
			venv + " && . .venv/bin/activate && python -m unittest",
			"find . -name __pycache__ -prune -exec rm -r {} + && rm -r .venv",
		},
		afterward: "test ! -e .venv; test ! -e src/__pycache__",
	}.do(t)
}

// A signal that arrives while a call is with the supervisor must not fail the call.
func TestScriptsWithManyChildrenAreNotInterrupted(t *testing.T) {
	job{
		needs: "dash perl",
		files: map[string]string{
			"children.sh": `trap : CHLD
				i=0
				while [ $i -lt 500 ]; do /bin/true & echo $i > dist/count || exit 1; read -r line < README.md || exit 1; i=$((i + 1)); done`,
			"children.pl": `$SIG{CHLD} = sub { 1 while waitpid(-1, 1) > 0 };
				for (1 .. 500) {
					exec "/bin/true" unless fork // die "fork: $!";
					sysopen(my $file, "dist/file", 0101) or die "open: $!";
					unlink "dist/file" or die "unlink: $!";
				}`,
		},
		steps:     []string{"dash children.sh", "perl children.pl"},
		afterward: "grep -qx 499 dist/count",
	}.do(t)
}
