package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// within runs a script in the scene, unguarded, with the real binary on its PATH.
func within(scene *testkit.Scene, wrapper []string, script string) testkit.Result {
	wicket := scene.Command()
	cmd := exec.Command(wrapper[0], append(wrapper[1:], script)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = wicket.Dir, wicket.Env, wicket.SysProcAttr
	return scene.Run(cmd)
}

func TestASessionAsksWithinTwoGigabytesOfAddresses(t *testing.T) {
	t.Parallel()
	if testkit.UnderRaceDetector() {
		t.Skip("the detector reserves terabytes")
	}
	scene := testkit.NewScene(t)
	scene.Env = append(scene.Env, `SCRIPT=echo "arenas:$MALLOC_ARENA_MAX."; for i in $(seq 40); do echo $i >new$i & done; wait; `+unknownRm+` -r notes`)
	got := within(scene, []string{"bash", "-c"}, `ulimit -v 2000000; wicket -c "$SCRIPT"`)
	wantText(t, got.Stdout+got.Stderr, "arenas:.", "wicket: pending")
}

func TestTheLedgerWorksUnderGVisor(t *testing.T) {
	t.Parallel()
	testkit.Needs(t, "runsc")
	if os.Geteuid() != 0 || testkit.UnderRaceDetector() {
		t.Skip("runsc needs root, and has no room for the race detector")
	}
	scene := testkit.NewScene(t)
	scene.Shell("for i in 1 2 3 4 5 6; do echo $i >notes/$i; done")
	runsc := []string{"runsc", "--network=none", "--ignore-cgroups", "--root", t.TempDir(), "do", "-cwd", scene.Dir, "/bin/bash", "-c"}
	if got := within(scene, runsc, "true"); got.Status != 0 {
		t.Skip("gVisor does not start on this kernel:", got.Stderr)
	}
	got := within(scene, runsc, `for i in 1 2 3 4 5 6; do wicket -c "rm notes/$i" & done 2>/dev/null; wait
		wicket pending; wicket log --verify`)
	if got.Status != 0 || strings.Count(got.Stdout, "rm notes/") < 6 {
		t.Errorf("%+v", got)
	}
}
