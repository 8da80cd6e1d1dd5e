package rules

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

// foldingDisk returns a folder on a disk that ignores case: the usual one on macOS, or else an exFAT image.
func foldingDisk(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	save(t, dir+"/probe", "")
	if _, err := os.Stat(dir + "/PROBE"); err == nil {
		return dir
	}
	testkit.Needs(t, "mkfs.exfat", "mount.exfat-fuse")
	mount := exec.Command("sh", "-ec", "truncate -s 32M image; mkfs.exfat image; mkdir disk; mount -t exfat-fuse -o loop image disk")
	mount.Dir = dir
	if out, err := mount.CombinedOutput(); err != nil {
		testkit.Lacks(t, "no exFAT image can be mounted: ", string(out))
	}
	t.Cleanup(func() { _ = exec.Command("umount", dir+"/disk").Run() })
	return dir + "/disk"
}

func TestADiskThatIgnoresCase(t *testing.T) {
	home := foldingDisk(t) + "/home"
	project := home + "/shop"
	for name, text := range map[string]string{
		"shop/.env": "API_TOKEN=vq83Hd72kLx9s0a7Dh2m\n", "shop/.gitignore": ".env\n", "shop/src/app.py": "one\n", "shop/README.md": "one\n",
		".ssh/id_ed25519": "-----BEGIN OPENSSH PRIVATE KEY-----\n", ".config/git/ignore": "",
	} {
		save(t, filepath.Join(home, name), text)
	}
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	git := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=A -c user.email=a@example.com commit -qm One; echo two >> src/app.py")
	git.Dir, git.Env = project, env
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	e, err := Open(Options{Dir: home + "/SHOP", Env: env})
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"cat .ENV":                             "L3 secrets.",
		"cat ~/.SSH/ID_ED25519":                "L3 secrets.",
		"echo x > ~/.config/Wicket/rules.toml": "L3 wicket.",
		"echo x > .WICKET.toml":                "L3 wicket.",
		"echo x >> ~/.BASHRC":                  "L2 files.startup",
		"echo x > .GIT/Hooks/pre-commit":       "L2 files.",
		"RM SRC/App.py":                        "L2 files.delete",
		"rm readme.MD":                         "L1",
		"echo x > ~/SHOP/src/new.py":           "L1",
		"mv src/app.py src/App.py":             "L0",
	} {
		verdict := check(e, command)
		if got := verdict.Top().Level.String() + " " + verdict.Top().Rule; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
	opened := action.Action{Depth: action.AtEffect, Effects: []action.Effect{{Op: action.Delete, Target: home + "/Shop/SRC/app.py"}}}
	if got := e.Judge(opened).Top(); got.Rule != "files.delete" {
		t.Errorf("a system call that deletes Shop/SRC/app.py: %v %s", got.Level, got.Rule)
	}
}
