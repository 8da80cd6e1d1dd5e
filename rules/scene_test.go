package rules

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"wicket/internal/action"
)

var sceneHome string

func TestMain(m *testing.M) {
	m.Run()
	if sceneHome != "" {
		os.RemoveAll(sceneHome)
	}
}

var buildScene = sync.OnceValues(func() (Options, error) {
	dir, err := os.MkdirTemp("", "wicket-scene-")
	if err != nil {
		return Options{}, err
	}
	sceneHome, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return Options{}, err
	}
	cmd := exec.Command("bash", "testdata/scene.sh")
	cmd.Env = []string{"HOME=" + sceneHome, "PATH=/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		return Options{}, fmt.Errorf("%w\n%s", err, out)
	}
	return Options{Dir: filepath.Join(sceneHome, "code", "shop"), Env: cmd.Env}, nil
})

// scene returns an engine in the shared scene, which no test may change. Each text is a further rules file.
func scene(t testing.TB, texts ...string) *Engine {
	t.Helper()
	e, err := openScene(t, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func openScene(t testing.TB, texts ...string) (*Engine, error) {
	t.Helper()
	options, err := buildScene()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "rules.toml")
		save(t, path, text)
		options.Files = append(options.Files, path)
	}
	return Open(options)
}

func save(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// check judges a script as `wicket check` does.
func check(e *Engine, script string) action.Verdict {
	return e.Judge(action.Action{Depth: action.AtScript, Script: script, Shallow: true})
}

func table(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
