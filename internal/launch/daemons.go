package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"wicket/intercept/job"
	"wicket/intercept/network"
	"wicket/internal/action"
	"wicket/internal/files"
)

// withInnerTerminal points variables such as GPG_TTY at the agent's terminal, since the person's own is closed to the session.
func (s *supervisor) withInnerTerminal(env []string) []string {
	for i, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); value != "" && value == s.Terminal {
			env[i] = name + "=" + files.Readlink("/proc/self/fd/0")
		}
	}
	return env
}

// withPrivateDaemons keeps the agent's builds from a daemon of the person's, which nothing watches, and the person's from the agent's.
func (s *supervisor) withPrivateDaemons(env []string) []string {
	if s.Enforce != Kernel {
		return env
	}
	isMarker := func(name string) bool {
		_, exists := files.Lstat(filepath.Join(s.session.Project(), name))
		return exists
	}
	for _, daemon := range s.session.Rules.Processes().Private {
		if !slices.ContainsFunc(daemon.Markers, isMarker) {
			continue
		}
		if folder, err := s.files.folder(false); err == nil {
			value := action.Getenv(env, daemon.Variable) + " " + strings.ReplaceAll(daemon.Add, "{folder}", folder)
			env = action.Setenv(env, daemon.Variable, strings.TrimSpace(value))
		}
	}
	return env
}

// dismissDaemons ends those that their next client starts again, which is then outside the guard. One that is at work ends once it is idle.
func (s *supervisor) dismissDaemons() {
	const patience, pause = time.Second, 2 * time.Second
	dismissed, busy := s.dismissIdle()
	remains := func(orphan job.Orphan) bool { return slices.Contains(dismissed, orphan.PID) }
	for start := time.Now(); time.Since(start) < patience && slices.ContainsFunc(job.Orphans(os.Getpid()), remains); {
		time.Sleep(patience / 100)
	}
	go func() {
		for busy {
			time.Sleep(pause)
			_, busy = s.dismissIdle()
		}
	}()
}

func (s *supervisor) dismissIdle() (dismissed []int, busy bool) {
	for _, orphan := range job.Orphans(os.Getpid()) {
		if !s.session.Rules.Processes().StartsOnDemand(orphan.Argv) {
			continue
		}
		workers := job.Children(orphan.PID)
		if slices.ContainsFunc(network.Clients(orphan.PID), func(client int) bool { return !slices.Contains(workers, client) }) {
			busy = true
		} else if syscall.Kill(orphan.PID, syscall.SIGTERM) == nil {
			dismissed = append(dismissed, orphan.PID)
		}
	}
	return dismissed, busy
}
