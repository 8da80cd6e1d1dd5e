package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Deadline is how long one question to git may take.
const Deadline = 3 * time.Second

// Git runs a command that reads only the git folder, and returns its output.
// Pass none that looks at the worktree's content: that would run the
// repository's filters. Its monitor, hooks and lazy fetches are switched off here.
func (r *Repo) Git(input string, args ...string) (string, error) {
	if r.GitDir == "" {
		return "", errors.New("not a git repository")
	}
	ctx, cancel := context.WithTimeout(context.Background(), Deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"--git-dir=" + r.GitDir, "--no-pager", "--no-optional-locks", "--literal-pathspecs",
		"-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "log.showSignature=false",
	}, args)...)
	cmd.Dir = cmp.Or(r.Top, r.GitDir)
	cmd.Env = []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "LC_ALL=C"}
	cmd.WaitDelay = 100 * time.Millisecond
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], cmp.Or(ctx.Err(), err))
	}
	return string(out), nil
}
