// Package plaingit starts git so that it runs no hook, monitor, pager or fetch
// that the repository configures. Filters still run for any command that looks
// at the worktree's content, so pass none of those.
package plaingit

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Command prepares git for the repository whose git folder is gitDir. Git's own variables are left out of env.
func Command(ctx context.Context, gitDir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--git-dir=" + gitDir, "--no-pager", "--no-replace-objects", "--no-optional-locks", "--literal-pathspecs",
		"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false",
	}, args...)...)
	cmd.Dir, cmd.WaitDelay = gitDir, time.Second
	cmd.Env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "LC_ALL=C")
	return cmd
}
