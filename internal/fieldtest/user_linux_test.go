package fieldtest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wicket/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A user is who a scene belongs to.
type user struct {
	name string
	id   int
}

var (
	root     = user{"root", 0}
	ordinary = user{"user", ordinaryID()}
)

// ordinaryID is whoever runs the tests, unless that is root.
func ordinaryID() int {
	const nobody = 65534
	if id := os.Getuid(); id != 0 {
		return id
	}
	return nobody
}

// adopt gives a scene to the user, where the tests have the power to.
func (u user) adopt(t *testing.T, scene *testkit.Scene) {
	t.Helper()
	if os.Getuid() != 0 || u == root {
		return
	}
	must(t, os.Chmod(filepath.Dir(testkit.Binary(t)), 0o755))
	must(t, filepath.WalkDir(topOf(t, scene), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, u.id, u.id)
	}))
}

// topOf returns the folder that holds a scene's home, having made sure that it is the scene's own.
func topOf(t *testing.T, scene *testkit.Scene) string {
	t.Helper()
	top := filepath.Dir(scene.Home)
	if !strings.HasPrefix(filepath.Base(top), "wicket-scene-") {
		t.Fatalf("%s is not a scene's own folder", top)
	}
	return top
}

// runs makes a command the user's.
func (u user) runs(cmd *exec.Cmd) *exec.Cmd {
	if u.id != os.Getuid() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(u.id), Gid: uint32(u.id)}}
	}
	return cmd
}

// unguarded prepares a script that runs in the scene without wicket.
func unguarded(scene *testkit.Scene, script string) *exec.Cmd {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = scene.Dir, scene.Env
	return cmd
}

// extendPath puts the folders of programs that the tests can find at the end of a scene's PATH.
func extendPath(scene *testkit.Scene, programs ...string) {
	for i, entry := range scene.Env {
		if !strings.HasPrefix(entry, "PATH=") {
			continue
		}
		for _, program := range programs {
			if path, err := exec.LookPath(program); err == nil {
				scene.Env[i] += ":" + filepath.Dir(path)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
