package undo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"wicket/internal/plaingit"
)

// A repository is the path of a git folder.
type repository string

const gitPatience = 2 * time.Minute

// run runs git once adjust has set its streams.
func (r repository) run(adjust func(*exec.Cmd), args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	cmd := plaingit.Command(ctx, string(r), os.Environ(), args...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	adjust(cmd)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git %s in %s: %w: %s", args[0], r, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}

func (r repository) output(args ...string) (string, error) {
	var out strings.Builder
	err := r.run(func(cmd *exec.Cmd) { cmd.Stdout = &out }, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// changeRefs runs a command that writes refs. Since git 2.54 a hook can also be
// defined in the configuration, and such a hook is switched off only by its name.
func (r repository) changeRefs(env []string, args ...string) error {
	keys, _ := r.output("config", "--null", "--name-only", "--get-regexp", `^hook\..*\.event$`)
	hooks := strings.FieldsFunc(keys, func(r rune) bool { return r == 0 })
	for i, key := range hooks {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%senabled", i, strings.TrimSuffix(key, "event")), fmt.Sprintf("GIT_CONFIG_VALUE_%d=false", i))
	}
	env = append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(hooks)))
	return r.run(func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, env...) }, args...)
}

// resolve returns the object that a name stands for, or "".
func (r repository) resolve(name string) string {
	id, _ := r.output("rev-parse", "--quiet", "--verify", "--end-of-options", name)
	return id
}

// branch returns the full name of the branch that is checked out, or "".
func (r repository) branch() string {
	name, _ := r.output("symbolic-ref", "--quiet", "HEAD")
	return name
}

// holds reports whether a commit is there with all that it refers to.
func (r repository) holds(commit string) bool {
	_, err := r.output("rev-list", "--quiet", "--objects", "--missing=allow-promisor", commit, "--not", "--all")
	return err == nil
}
