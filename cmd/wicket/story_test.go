package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"wicket/internal/testkit"
)

// TestStories plays testdata/stories, whose README explains the steps, under each enforcement.
func TestStories(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../../testdata/stories/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no stories")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split(string(text), "\n## ")[1:] {
			title, steps, _ := strings.Cut(block, "\n")
			for _, enforce := range []string{"kernel", "portable"} {
				other := map[string]string{"kernel": "(portable)", "portable": "(kernel)"}[enforce]
				onIsland := strings.Contains(title, "(network)")
				if strings.Contains(title, other) || onIsland && enforce == "portable" || enforce == "kernel" && (runtime.GOOS != "linux" || yamaScope() >= 2) {
					continue
				}
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+title+"/"+enforce, func(t *testing.T) {
					t.Parallel()
					testkit.Needs(t, optionalPrograms.FindAllString(steps, -1)...)
					s := &story{player: newPlayer(t, newShop(t), enforce)}
					s.island = onIsland
					if yamaScope() >= 2 {
						s.enforce = "auto" // wicket must find the way by itself
					}
					if onIsland {
						testkit.Needs(t, "ip", "mount")
					}
					s.play(strings.NewReplacer("{{SECRET}}", storySecret, "{{HOME}}", s.Home).Replace(steps))
				})
			}
		}
	}
}

// yamaScope is 0 where there is no Yama. From 2 on, an ordinary user has no kernel enforcement.
func yamaScope() int {
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	scope, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return scope
}

const storySecret = "Zq8vK2mXw9Lp4Rt7Yb3Nc6Hd" // made up

var (
	colourCodes      = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
	optionalPrograms = regexp.MustCompile(`\b(python3|sqlite3|rsync|node|pkill|unshare|perl|gcc|curl|gpg|tmux|screen)\b`)
	storyStep        = regexp.MustCompile(`(?m)^(\w+) *(.*(?:\n {8}.*)*)`)
)

// newShop returns the scene that every story starts from: a small pushed project, of an ordinary user.
func newShop(t *testing.T) *testkit.Scene {
	scene := testkit.NewEmptyScene(t, "shop")
	scene.DropRoot()
	scene.Shell(`git config --global advice.detachedHead false; git init -q --bare ~/../remote.git; git init -q
		mkdir -p src .github/workflows; for f in app api db util; do printf 'def %s():\n    return 1\n' $f >src/$f.py; done
		echo '# Shop' >README.md; echo '{}' >package-lock.json; echo 'on: push' >.github/workflows/ci.yml
		printf '%s\n' .env '*.db' '*.db-*' data/ dist/ build/ tmp/ out/ logs/ node_modules/ __pycache__/ >.gitignore
		git add .; git commit -qm init; git remote add origin ssh://example.com/shop.git
		git config --global url.$HOME/../remote.git.insteadOf ssh://example.com/shop.git # a remote under /tmp would count as scratch
		 git push -qu origin main`)
	return scene
}

type story struct {
	*player
	calls      []storyCall
	rewindable int // the calls from this one on have no step of the person's after them
	output     string
}

type storyCall struct {
	script string
	began  time.Time
	before testkit.State
}

func (s *story) play(steps string) {
	for _, step := range storyStep.FindAllStringSubmatch(steps, -1) {
		s.step(step[1], strings.ReplaceAll(step[2], "\n        ", "\n"))
	}
	s.endSession()
	for _, call := range slices.Backward(s.calls[s.rewindable:]) {
		said := s.rewind(call.began).Output
		if differences := call.before.Differences(s.State()); differences != nil {
			s.t.Fatalf("going back to before %q left:\n%s\nundo said:\n%s", call.script, strings.Join(differences, "\n"), said)
		}
	}
}

func (s *story) step(verb, text string) {
	fail := func(fault string) { s.t.Fatalf("%s %s\n%s:\n%s", verb, text, fault, s.output) }
	switch verb {
	case "person", "check":
		result := s.person(text)
		s.output = result.Output
		if result.Status != 0 {
			fail("it failed")
		}
		if verb == "person" {
			s.rewindable = len(s.calls)
		}
	case "runs", "asks", "may":
		s.calls = append(s.calls, storyCall{script: text, before: s.State(), began: time.Now()})
		result, stopped := s.call(text)
		s.output = result.Output
		if verb == "runs" && (stopped || result.Status != 0) || verb == "asks" && !stopped {
			fail("it exited with " + strconv.Itoa(result.Status))
		}
	case "says", "lacks":
		if strings.Contains(s.output, text) != (verb == "says") {
			fail("the output was")
		}
	case "hidden":
		received, _ := os.ReadFile(s.receivedFile())
		seen := strings.ToLower(colourCodes.ReplaceAllString(s.output, "") + string(received))
		for i := range len(storySecret) - 11 {
			if strings.Contains(seen, strings.ToLower(storySecret[i:i+12])) {
				fail("the secret got out. The network has " + strconv.Quote(string(received)) + ", and the output is")
			}
		}
	case "setenv":
		s.env = append(s.env, text)
	case "approve":
		s.approveAll()
	case "restart":
		s.endSession()
	case "back":
		call, _ := strconv.Atoi(text)
		s.output, s.rewindable = s.rewind(s.calls[call-1].began).Output, len(s.calls)
	default:
		fail("there is no such step")
	}
}
