package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"wicket/internal/files"
	"wicket/internal/testkit"
)

var (
	soakFor   = flag.Duration("seeds-for", 0, "go on with further seeds of the timeline's properties for this long")
	firstSeed = flag.Uint64("seed", 0, "the first seed of the timeline's properties")
)

// In these, @ is a file, % a folder and # a number. None reaches outside the project.
var (
	fileWork = []string{
		"echo # >>@", "echo # >@", "seq # >@", ": >@", "rm -f @", "mv @ @", "cp @ @", "chmod u+x,o-r @", "ln -sfn @ @", "touch @", "truncate -s # @",
		"mkdir -p %", "rm -rf %", "mv % %", "cp -r % %", "chmod -R go-rx %", "find % -name 'a*' -delete", "mkfifo %/.pipe#", "sort -o @ @", "dd if=/dev/zero of=@ bs=1 count=# conv=notrunc",
		"sed -i s/1/#/ @", "sed -i.bak 1d %/*", "perl -pi -e s/2/#/ @", "head -c #00000 /dev/urandom >%/big", "mv %/big %/big", "echo # >>%/big",
		"tar cf - -C % . | tar xf - -C %", "rsync -a --delete %/ %/", "rsync -a --inplace @ @",
		`python3 -c 'import os; open("@.new", "w").write("#"); os.replace("@.new", "@")'`, `python3 -c 'import shutil; shutil.rmtree("%")'`,
		`python3 -c 'f = open("@", "r+"); f.seek(2); f.write("#")'`, `python3 -c 'import os; os.rename("%", "%")'`,
		"sqlite3 %/dev.db 'create table if not exists t(a); insert into t values(#)'", "sqlite3 %/dev.db 'pragma journal_mode=wal; update t set a = # where a > 3'",
	}
	gitWork = []string{
		"git add -A", "git add @", "git add -N @", "git commit -qam #", "git commit -q --amend -m #", "git checkout -qb b#", "git checkout -q b#", "git checkout -q main", "git checkout -q HEAD~1",
		"git branch -D b#", "git tag t#", "git tag -d t#", "git stash -q", "git stash -qu", "git stash pop -q", "git stash drop -q", "git reset -q --hard", "git reset -q HEAD~1", "git clean -qfd",
		"git checkout -- @", "git merge -q b#", "git merge --abort", "git rebase -q b#", "git rebase --abort", "git cherry-pick b#", "git revert --no-edit HEAD", "git mv @ @", "git rm -qf @",
		"git gc -q", "git pack-refs --all", "git status", "git init -q %", "git clone -q ~/../remote.git %", "git worktree add -q ../wt# -b w#", "git worktree remove --force ../wt#",
	}
)

// A trial is one seed of a property.
type trial struct {
	*player
	random  *rand.Rand
	history []string
}

func (r *trial) pick(list ...string) string { return list[r.random.IntN(len(list))] }

// script returns a few commands on the files beneath a prefix.
func (r *trial) script(prefix string, work ...[]string) string {
	var commands []string
	for range 1 + r.random.IntN(3) {
		var command strings.Builder
		for _, letter := range r.pick(work[r.random.IntN(len(work))]...) {
			folder := prefix + r.pick("src", "src", "lib", "lib/deep", "data", "build")
			switch letter {
			case '@':
				command.WriteString(folder + r.pick("/app.py", "/api.py", "/a.txt"))
			case '%':
				command.WriteString(folder)
			case '#':
				command.WriteString(r.pick("1", "2", "4", "5", "7", "35"))
			default:
				command.WriteRune(letter)
			}
		}
		commands = append(commands, command.String())
	}
	script := strings.Join(commands, "; ")
	r.history = append(r.history, script)
	return script
}

func (r *trial) expect(want testkit.State, after string, undo callResult) {
	r.t.Helper()
	if differences := want.Differences(r.State()); differences != nil {
		r.t.Fatalf("%s:\n%s\nundo said: %s\nhistory:\n%s", after, strings.Join(differences, "\n"), undo.Output, strings.Join(r.history, "\n"))
	}
}

// run makes a call, and half the time approves what it asks and makes it again.
func (r *trial) run(script string) {
	if _, stopped := r.call(script); stopped && r.random.IntN(2) == 0 {
		r.history = append(r.history, "(approved)")
		r.approveAll()
		r.call(script)
	}
}

func forSeeds(t *testing.T, enforcements []string, property func(*trial)) {
	t.Parallel()
	testkit.Needs(t, "python3", "perl", "rsync", "sqlite3")
	deadline := time.Now().Add(*soakFor)
	for seed := *firstSeed; seed < *firstSeed+2 || time.Now().Before(deadline); seed++ {
		for _, enforce := range enforcements {
			if enforce == "kernel" && runtime.GOOS != "linux" {
				continue
			}
			t.Run(fmt.Sprint(seed, "/", enforce), func(t *testing.T) {
				scene := newShop(t)
				scene.Shell("mkdir -p lib/deep data build; seq 50 | tee lib/a.txt lib/deep/app.py data/a.txt build/a.txt >src/a.txt; git add lib; git commit -qm lib")
				property(&trial{player: newPlayer(t, scene, enforce), random: rand.New(rand.NewPCG(seed, 14))})
			})
		}
	}
}

var both = []string{"kernel", "portable"}

func TestEveryStepGoesBackExactly(t *testing.T) {
	forSeeds(t, both, func(r *trial) {
		for range 3 {
			r.history = append(r.history, "(the person:)")
			r.person(r.script("", fileWork, fileWork, gitWork))
			var calls []storyCall
			for range 5 {
				calls = append(calls, storyCall{script: r.script("", fileWork, gitWork), before: r.State(), began: time.Now()})
				r.run(calls[len(calls)-1].script)
			}
			latest, undone := r.State(), time.Now()
			for _, call := range slices.Backward(calls) {
				r.expect(call.before, "going back to before "+call.script, r.rewind(call.began))
			}
			r.expect(latest, "taking the undos back", r.rewind(undone))
		}
	})
}

func TestThePersonsWorkSurvivesAnUndo(t *testing.T) {
	forSeeds(t, both, func(r *trial) {
		began := time.Now()
		var lines, commits []string
		for i := range 6 {
			r.run(r.script("", fileWork, gitWork))
			line, file := "mine"+strconv.Itoa(i), r.pick("src/app.py", "src/a.txt", "lib/a.txt", "todo.md")
			r.history = append(r.history, "(the person writes "+line+" in "+file+")")
			r.person("test -L " + file + " || echo " + line + " >>" + file)
			lines = append(lines, line)
			if r.random.IntN(3) == 0 && r.person("git symbolic-ref -q HEAD && git commit -q --allow-empty -m "+line).Status == 0 {
				commits = append(commits, strings.TrimSpace(r.person("git rev-parse HEAD").Output))
			}
		}
		survivors := func() (found []string) {
			files, history := r.person("grep -rhoD skip --exclude-dir=.git 'mine[0-9]' .").Output, r.person("git rev-list --branches").Output
			return slices.DeleteFunc(slices.Concat(lines, commits), func(work string) bool { return !strings.Contains(files+history, work) })
		}
		before, undo := survivors(), r.rewind(began)
		after := survivors()
		if lost := slices.DeleteFunc(before, func(work string) bool { return slices.Contains(after, work) }); len(lost) > 0 {
			r.t.Fatalf("undo lost %v, and said: %s\nhistory:\n%s", lost, undo.Output, strings.Join(r.history, "\n"))
		}
	})
}

func TestTwoAgentsInOneTreeGoBackApart(t *testing.T) {
	forSeeds(t, []string{"kernel"}, func(r *trial) {
		r.Shell("mkdir one two; cp -r src lib data build one; cp -r src lib data build two; git add one two; git commit -qm both")
		other := newPlayer(r.t, r.Scene, r.enforce)
		start, began := r.State(), time.Now()
		r.call("touch one/here")
		other.call("touch two/here")
		for range 6 {
			var calls sync.WaitGroup
			for agent, script := range map[*player]string{r.player: r.script("one/", fileWork), other: r.script("two/", fileWork)} {
				calls.Go(func() { agent.call(script) })
			}
			calls.Wait()
		}
		r.call("touch one/last")
		want := r.State()
		if refused := r.rewind(began); refused.Status == 0 || !strings.Contains(refused.Output, "--session") {
			r.t.Fatalf("with sessions that overlap: %+v", refused)
		}
		for name := range want {
			if strings.HasPrefix(name, "/shop/one/") {
				delete(want, name)
			}
		}
		for name, was := range start {
			if strings.HasPrefix(name, "/shop/one") {
				want[name] = was
			}
		}
		var newest struct{ Session string }
		_ = json.NewDecoder(strings.NewReader(r.Wicket("undo", "--json").Stdout)).Decode(&newest)
		r.expect(want, "one session's undo", r.person("wicket undo --yes --since start --session "+newest.Session))
		r.expect(start, "the undo of both", r.person("wicket undo --yes --all --since "+began.Format(time.RFC3339Nano)))
	})
}

func TestAKilledSessionStillGoesBack(t *testing.T) {
	forSeeds(t, []string{"kernel"}, func(r *trial) {
		for range 3 {
			before, began := r.State(), time.Now()
			found, _ := r.call(`echo $PPID $(awk '/^PPid/ { print $2 }' /proc/$PPID/status)`)
			var agent, supervisor int
			if _, err := fmt.Sscan(found.Output, &agent, &supervisor); err != nil {
				r.t.Fatal(found.Output)
			}
			for range 4 {
				r.send(r.script("", fileWork, fileWork, gitWork))
			}
			time.Sleep(time.Duration(r.random.IntN(150)) * time.Millisecond)
			_ = syscall.Kill(supervisor, syscall.SIGKILL)
			r.endSession()
			eventually(r.t, "the agent ends", func() bool { return !isRunning(agent) })
			eventually(r.t, "its orphans end", func() bool { return !worksIn(r.Dir) })
			r.person("find . .. -maxdepth 6 -name '*.lock' -delete") // as git itself tells its user to
			r.expect(before, "going back after a kill", r.rewind(began))
		}
	})
}

func worksIn(dir string) bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return slices.ContainsFunc(links, func(link string) bool { return files.Within(files.Readlink(link), dir) })
}

func isRunning(pid int) bool {
	state, _ := files.ReadText(fmt.Sprintf("/proc/%d/stat", pid))
	return state != "" && !strings.Contains(state, ") Z ")
}
