package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A lab is a scratch home with a git project, and a fresh build of wicket.
type lab struct {
	root, home, dir string
	wicket, self    string
	env             []string
	peers, floor    bool
	scale           int
}

func newLab(peers bool) *lab {
	root := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "wicket-bench-"))))
	l := &lab{
		root: root, home: filepath.Join(root, "home"), dir: filepath.Join(root, "home", "project"),
		wicket: filepath.Join(root, "bin", "wicket"), self: must(os.Executable()), peers: peers,
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", l.wicket, "wicket/cmd/wicket")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	l.env = []string{"HOME=" + l.home, "PATH=" + filepath.Dir(l.wicket) + ":" + os.Getenv("PATH"), "SHELL=/bin/bash", "LANG=C.UTF-8"}
	l.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n")
	l.write(".gitignore", "node_modules/\nbuild/\n*.o\n.env\n")
	l.write(".env", "API_TOKEN=tk_4Gh8Zq2Lm5Xw9Rb7\n")
	l.write("README.md", "# Project\n")
	l.shell("git init -q && git add -A && git commit -qm Start")
	return l
}

func (l *lab) write(name, content string) {
	path := filepath.Join(l.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o644))
}

// tree writes files of about 2 KB, a hundred to a folder.
func (l *lab) tree(folder string, files int) {
	for i := range files {
		l.write(fmt.Sprintf("%s/d%d/f%d.js", folder, i/100, i), strings.Repeat(fmt.Sprintf("export const value%d = compute(%d);\n", i, i), 50))
	}
}

func (l *lab) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = l.dir, l.env
	return cmd
}

// output runs a command, which must succeed.
func output(cmd *exec.Cmd) string {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		check(fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String()))
	}
	return string(out)
}

func (l *lab) shell(script string) string { return output(l.command("bash", "-ec", script)) }

// peer installs an npm package, and returns its folder of modules.
func (l *lab) peer(name string) string {
	folder := filepath.Join(l.root, "peers")
	output(exec.Command("npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder, name))
	return filepath.Join(folder, "node_modules")
}

func goRoot() string { return strings.TrimSpace(output(exec.Command("go", "env", "GOROOT"))) }
