package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"wicket/internal/files"
	"wicket/internal/plaingit"
)

// Deadline is how long one question to git may take.
const Deadline = 3 * time.Second

// Git runs a command that reads only the git folder, and returns its output.
func (r *Repo) Git(input string, args ...string) (string, error) {
	return r.GitWithin(Deadline, input, args...)
}

// GitWithin is Git with a deadline of its own.
func (r *Repo) GitWithin(deadline time.Duration, input string, args ...string) (string, error) {
	if r.GitDir == "" {
		return "", errors.New("not a git repository")
	}
	if !r.reader.mayStartGit() {
		return "", errors.New("there is no time to ask git")
	}
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	cmd := plaingit.Command(ctx, r.GitDir, nil, args...)
	cmd.Dir = cmp.Or(r.Top, r.GitDir)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if files.Checked(err) != nil {
		return "", fmt.Errorf("git %s: %w", args[0], cmp.Or(ctx.Err(), err))
	}
	return string(out), nil
}
