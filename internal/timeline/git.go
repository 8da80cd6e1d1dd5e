package timeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/plaingit"
	"wicket/rules/facts/repo"
)

// A repository is the path of a git folder.
type repository string

const gitPatience = 2 * time.Minute

// command prepares git. Since git 2.54 a hook can also be defined in the configuration, and such a hook is switched off only by its name.
func (g repository) command(input string, args ...string) (*exec.Cmd, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	var off []string
	if found := repo.NewReader(os.Environ()).Open("", string(g)); found != nil {
		for _, setting := range found.Config() {
			if hook, ok := strings.CutSuffix(setting.Key, ".event"); ok && strings.HasPrefix(hook, "hook.") {
				off = append(off, "-c", hook+".enabled=false")
			}
		}
	}
	cmd := plaingit.Command(ctx, string(g), os.Environ(), append(off, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return cmd, cancel
}

func (g repository) output(input string, args ...string) (string, error) {
	cmd, cancel := g.command(input, args...)
	defer cancel()
	return outputOf(cmd, args[0])
}

func outputOf(cmd *exec.Cmd, verb string) (string, error) {
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", verb, cmp.Or(string(bytes.TrimSpace(failed.Stderr)), err.Error()))
	}
	return string(out), err
}

// afterGit starts the work that follows a change to a listing, away from the agent's path.
func (r *Recorder) afterGit(e *record) {
	before, after := e.Before.withContentOf(e.Before), e.After.withContentOf(e.After)
	before.step = &journal{dir: e.owner.holder.dir}
	after.step = before.step
	s, gitDir, reflogs := e.owner, files.Parent(e.path()), e.reflogs
	origins := maps.Clone(s.origins)
	r.gitJobs++
	go func() {
		was, _ := before.listing()
		now, _ := after.listing()
		dropped, added := differences(was, now)
		if before.Kind == Refs {
			r.attribute(newWork{repository(gitDir), reflogs, origins, was, now})
		}
		if len(dropped) > 0 {
			r.keepObjects(s, gitDir, before.Kind, dropped, added, now)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.gitJobs--
		r.gitDone.Broadcast()
	}()
}

// awaitGitWork lets go of the lock meanwhile.
func (r *Recorder) awaitGitWork() {
	for r.gitJobs > 0 {
		r.gitDone.Wait()
	}
}

// differences returns the objects that a listing has lost, and those that it has gained.
func differences(was, now listing) (dropped, added []string) {
	only := func(in, notIn listing) (hashes []string) {
		for key, value := range in {
			if other := notIn[key]; other != value && !strings.Contains(value, " 160000 ") { // a submodule's commit is not this repository's
				hashes = append(hashes, slices.DeleteFunc(objectsOf(value), func(hash string) bool { return strings.Contains(other, hash) })...)
			}
		}
		return hashes
	}
	return only(was, now), only(now, was)
}

// keepObjects stores, as a git pack, what only the dropped commits or staged files refer to.
func (r *Recorder) keepObjects(s *Step, gitDir string, kind Kind, dropped, added []string, now listing) {
	g := repository(commonOf(gitDir))
	found := openGitFolder(r.Repos, gitDir)
	if found == nil {
		return
	}
	var elsewhere []string
	if kind == Refs {
		for _, value := range now {
			elsewhere = append(elsewhere, objectsOf(value)...)
		}
		for _, name := range found.Refs("refs/remotes/") {
			elsewhere = append(elsewhere, found.Ref(name))
		}
	} else {
		for _, commit := range recentHeads(found) {
			elsewhere = append(elsewhere, commit+"^{tree}")
		}
		elsewhere = append(elsewhere, added...)
	}
	for _, hash := range elsewhere {
		if hash != "" {
			dropped = append(dropped, "^"+hash)
		}
	}
	cmd, cancel := g.command(strings.Join(dropped, "\n")+"\n", "pack-objects", "--quiet", "--stdout", "--revs", "--delta-base-offset", "--window=0", "--missing=allow-any")
	defer cancel()
	draft, err := os.CreateTemp(s.holder.dir, "draft")
	if err != nil {
		return
	}
	defer draft.Close()
	_ = os.Remove(draft.Name())
	cmd.Stdout = draft
	err = cmd.Run()
	size, _ := draft.Seek(0, io.SeekCurrent)
	const emptyPack = 44 // a header and the longer kind of hash
	if err != nil || size <= emptyPack {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Nothing says whose these are, and they may be the only copy.
	pack := &version{Kind: File, Size: size}
	if r.packer.keep(s.holder, io.NewSectionReader(draft, 0, size), pack, action.Personal) == nil {
		s.add(entry{Path: raw(g), Worth: action.Personal, Objects: pack})
		_ = s.commit()
	}
}

// recentHeads returns the commits that HEAD has lately been at, whose files were never only staged.
func recentHeads(found *repo.Repo) []string {
	heads := []string{found.Ref("HEAD")}
	if moves := reflogFrom(found.GitDir+"/logs/HEAD", -4096); len(moves) > 0 {
		heads = append(heads, moves[len(moves)-1].from)
	}
	return slices.DeleteFunc(heads, func(commit string) bool { return strings.Trim(commit, "0") == "" })
}
