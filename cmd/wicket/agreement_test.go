package main

import (
	"math/rand/v2"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// randomScript joins commands that stay inside a scene, whether or not they are stopped.
func randomScript(random *rand.Rand) string {
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	var commands []string
	for range 1 + random.IntN(3) {
		command := pick(
			"cat @", "rm -rf @", "rm @", "echo x >@", "echo x >>@", "mv @ @", "cp -r @ @", "touch @", "mkdir -p @", "chmod 777 @", "sed -i s/a/b/ @",
			"ln -sf @ @", "find @ -delete", "F=@; rm -r $F", "for f in @ @; do : >$f; done", "sh -c 'rm @'", "echo @ | xargs rm", "sh ./run.sh", "grep -r KEY @",
			"git checkout -- @", "git clean -fd", "git reset --hard", "git stash", "git add -A", "git commit -qm x", "echo '[wicket: masked KEY]' >>@", "bash -i",
		)
		for strings.Contains(command, "@") {
			command = strings.Replace(command, "@", pick(
				"README.md", "src", "src/app.py", "notes", "notes/ideas.md", "data/db.sqlite", "dist", "new.txt", "made", ".env", "~/.bashrc", "~/diary", ".github/workflows", "notes/*",
			), 1)
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, pick("; ", " && ", "\n"))
}

func TestCheckSaysWhatPortableEnforcementDoes(t *testing.T) {
	t.Parallel()
	outcomes := map[bool]int{}
	for seed := range uint64(6) {
		random, scene := rand.New(rand.NewPCG(seed, 13)), testkit.NewScene(t)
		scene.Shell("echo KEY=zq81hhAk20dkkeLLp0192xx >.env; echo mine >~/diary; echo 'rm notes/ideas.md' >run.sh; mkdir -p .github/workflows")
		for range 25 {
			script := randomScript(random)
			checked := scene.Wicket("check", script)
			ran := scene.Wicket("--enforce", "portable", "-c", script)
			stopped := 73 <= ran.Status && ran.Status <= 78
			outcomes[stopped]++
			if stopped != (checked.Status != 0) {
				t.Errorf("seed %d: %q\ncheck: %+v\nrun: %+v", seed, script, checked, ran)
			}
		}
	}
	if outcomes[true] < 20 || outcomes[false] < 20 {
		t.Errorf("too few of one outcome to tell: %v", outcomes)
	}
}
