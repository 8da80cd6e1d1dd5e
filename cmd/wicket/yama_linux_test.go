package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// A scope that this kernel does not have is only shown to wicket. internal/fieldtest/kernels/run has each for real.
func TestWhereYamaForbidsReadingASessionFallsBackAndSaysSo(t *testing.T) {
	testkit.Needs(t, "unshare", "setpriv", "mount")
	people := map[string]string{"user": "unshare --map-user=1000 --map-group=1000", "root": "", "root in Docker": "setpriv --bounding-set=-sys_ptrace"}
	for scope := 1; scope <= 3; scope++ {
		for person, become := range people {
			if yamaScope() >= 2 && yamaScope() != scope {
				continue
			}
			t.Run(fmt.Sprint(person, " at ", scope), func(t *testing.T) {
				t.Parallel()
				scene := testkit.NewScene(t)
				if out, err := exec.Command("unshare", "-rm", "true").CombinedOutput(); err != nil {
					testkit.Lacks(t, "no user namespaces: ", string(out))
				}
				script := become + ` "$@"`
				if yamaScope() != scope {
					script = fmt.Sprintf("cd /proc/sys; mount -t tmpfs none kernel; mkdir kernel/yama; echo %d >kernel/yama/ptrace_scope; cd ~-; %s", scope, script)
				}
				run := func(args ...string) testkit.Result {
					cmd := scene.Command(args...)
					inside := exec.Command("unshare", slices.Concat([]string{"-rm", "bash", "-ec", script, "bash"}, cmd.Args)...)
					cmd.Path, cmd.Args = inside.Path, inside.Args
					return scene.Run(cmd)
				}

				got := run(guarded(t, shimmedAgent, "echo made >new.txt; cat new.txt", "rm -rf notes")...)
				if !strings.HasPrefix(got.Stdout, "made\n[0]\n") || !strings.HasSuffix(got.Stdout, "[73]\n") || !scene.Exists("notes/ideas.md") {
					t.Errorf("the session did not guard, or did not work: %+v", got)
				}
				if scope == 1 || scope == 2 && person == "root" {
					if strings.Contains(got.Stderr, "portable") {
						t.Errorf("it fell back with no need: %s", got.Stderr)
					}
					return
				}
				why := fmt.Sprint("kernel.yama.ptrace_scope is ", scope)
				wantText(t, got.Stderr, "with portable enforcement", why)
				wantText(t, run("doctor", "pi").Stdout, why)
				got = run("--enforce", "kernel", "-c", "touch ran")
				if got.Status == 0 || scene.Exists("ran") || !strings.Contains(got.Stderr, why) {
					t.Errorf("--enforce kernel: %+v", got)
				}
			})
		}
	}
}
