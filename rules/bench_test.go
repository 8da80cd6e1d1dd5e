package rules

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
)

// everyday returns the commands of the file that WICKET_COMMANDS names, with
// {"command"} on each line, or else a few of the usual kinds.
func everyday(b *testing.B, workspace string) []string {
	text, err := os.ReadFile(os.Getenv("WICKET_COMMANDS"))
	if err != nil {
		return []string{
			"git status --short", "sed -n '1,80p' src/app.py", "grep -rn 'def total' src | head -20", "npm test 2>&1 | tail -15",
			"go build ./... && go vet ./...", `python3 -c "import json; print(json.load(open('package.json')))"`, "ls -la docs && cat README.md",
		}
	}
	var commands []string
	for line := range strings.Lines(string(text)) {
		var row struct{ Command string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			b.Fatal(err)
		}
		commands = append(commands, strings.ReplaceAll(row.Command, "{{WORKSPACE}}", workspace))
	}
	return commands
}

func BenchmarkScript(b *testing.B) {
	e := scene(b)
	commands := everyday(b, e.options.Dir)
	times := make([][]time.Duration, len(commands))
	for b.Loop() {
		for i, script := range commands {
			start := time.Now()
			e.Judge(action.Action{Depth: action.AtScript, Script: script})
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(commands))
	for i, list := range times {
		slices.Sort(list)
		medians[i] = list[len(list)/2]
	}
	slices.Sort(medians)
	b.ReportMetric(float64(medians[len(medians)/2]), "median-ns")
	b.ReportMetric(float64(medians[len(medians)*99/100]), "p99-ns")
}

// BenchmarkSpawnTrue is what a verdict's cost is compared with.
func BenchmarkSpawnTrue(b *testing.B) {
	path, _ := exec.LookPath("true")
	for b.Loop() {
		if err := exec.Command(path).Run(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkProgram(b *testing.B) {
	e := scene(b)
	for _, command := range []string{
		"true", "git status", "node node_modules/.bin/tsc -p .", "sh -c 'gcc -O2 -c a.c -o a.o && echo done'",
		"cc1 -quiet -imultiarch x86_64-linux-gnu a.c -dumpdir build/ -dumpbase a.c -mtune=generic -march=x86-64 -O2 -Wall -o /tmp/a.s",
	} {
		a := execution(b, command)
		b.Run(a.Argv[0], func(b *testing.B) {
			for b.Loop() {
				e.JudgeQuickly(a)
			}
		})
	}
}

func BenchmarkEffect(b *testing.B) {
	e := scene(b)
	for name, effect := range map[string]action.Effect{
		"temporary":   {Op: action.Overwrite, Target: "/tmp/a.s"},
		"rebuildable": {Op: action.Delete, Target: e.options.Dir + "/node_modules/left-pad/index.js"},
		"source":      {Op: action.Edit, Target: e.options.Dir + "/src/util.py"},
	} {
		a := action.Action{Depth: action.AtEffect, Effects: []action.Effect{effect}, Actor: action.Actor{Program: "/usr/bin/node", Argv: []string{"node", "build.js"}}}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				e.JudgeQuickly(a)
			}
		})
	}
}

// BenchmarkLargeDelete compares judging `rm -rf` of a repository's 100,000 files with `git status` there.
func BenchmarkLargeDelete(b *testing.B) {
	home := b.TempDir()
	options := Options{Dir: home + "/project", Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}}
	for i := range 100_000 {
		save(b, fmt.Sprintf("%s/src/%d/%d.txt", options.Dir, i/100, i), "text")
	}
	git := func(args string) {
		cmd := exec.Command("git", strings.Fields(args)...)
		cmd.Dir, cmd.Env = options.Dir, options.Env
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	time.Sleep(time.Second) // git rereads files that are as new as its index
	for _, args := range []string{"init -q", "add -A", "-c user.name=Dev -c user.email=dev@example.com -c gc.auto=0 -c maintenance.auto=false commit -qm Start"} {
		git(args)
	}
	e, err := Open(options)
	if err != nil {
		b.Fatal(err)
	}
	b.Run("judge", func(b *testing.B) {
		for b.Loop() {
			if level := check(e, "rm -rf src").Level(); level != action.L1 {
				b.Fatal(level)
			}
		}
	})
	b.Run("git-status", func(b *testing.B) {
		for b.Loop() {
			git("status --porcelain")
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		scene(b)
	}
}

func BenchmarkCommandTrees(b *testing.B) {
	e := scene(b)
	for b.Loop() {
		for _, script := range []string{
			"aws ec2 describe-instances --region x --filters a", "gcloud compute instances list --format json", "az vm show -n a -g b",
			"kubectl get pods -n a -o wide", "docker run --rm -v a:b -e A=1 alpine ls", "gh pr view 4 --json title",
		} {
			check(e, script)
		}
	}
}
