package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

var answers = flag.String("answers", "", "a `folder` that keeps what the tools said, for trying changes to kinds.toml")

// offline returns all that a program prints, whatever its status.
func offline(words ...string) (string, error) {
	if *answers == "" {
		return runOffline(words)
	}
	file := filepath.Join(*answers, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", words))))
	if kept, err := os.ReadFile(file); err == nil {
		return string(kept), nil
	}
	out, err := runOffline(words)
	if err != nil {
		return "", err
	}
	return out, os.WriteFile(file, []byte(out), 0o600)
}

// runOffline gives the program no network, since these tools look for updates and metadata servers.
func runOffline(words []string) (string, error) {
	home, err := os.MkdirTemp("", "survey-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	if err := linkDockerPlugins(home); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "unshare", append([]string{"--map-root-user", "--net"}, words...)...)
	cmd.Dir = home
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "NO_COLOR=1", "GLAB_CHECK_UPDATE=false", "CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "GH_TELEMETRY=false", "CHECKPOINT_DISABLE=1"}
	out, err := cmd.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		err = nil
	}
	return string(out), err
}

var dockerPlugins = []string{"docker-compose", "docker-buildx"}

func linkDockerPlugins(home string) error {
	folder := filepath.Join(home, ".docker", "cli-plugins")
	err := os.MkdirAll(folder, 0o700)
	for _, plugin := range dockerPlugins {
		if path, missing := exec.LookPath(plugin); missing == nil {
			err = errors.Join(err, os.Symlink(path, filepath.Join(folder, plugin)))
		}
	}
	return err
}

var versionNumber = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

// version returns a program's name and the first version number that a command of it prints.
func version(words ...string) (string, error) {
	out, err := offline(words...)
	number := versionNumber.FindString(out)
	if record, missing := installed(words[0], "conda-meta/"+words[0]+"-[0-9]*.json"); (number == "" || number == "0.0.0") && missing == nil {
		number = versionNumber.FindString(filepath.Base(record)) // conda's builds of Docker's plugins do not know their versions
	}
	if err == nil && number == "" {
		err = fmt.Errorf("%q printed no version: %s", words, out)
	}
	return words[0] + " " + number, err
}

// installed returns the first file that a glob finds, from the folder above that of a program.
func installed(program, glob string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	glob = filepath.Join(filepath.Dir(filepath.Dir(path)), glob)
	found, _ := filepath.Glob(glob)
	if found == nil {
		return "", fmt.Errorf("nothing is at %s", glob)
	}
	return found[0], nil
}
