package timeline

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// merge takes a step's change out of a text file that someone has edited since. It returns nil where the two overlap.
func (w *rewind) merge(now *version, e *entry) *version {
	if e.After == nil {
		return nil
	}
	folder, err := os.MkdirTemp(filepath.Join(e.step.dir, "../../.."), "merge")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(folder)
	names := []string{"now", "after", "before"}
	for i, v := range []*version{w.filled(e.path(), now), w.filled(e.path(), e.After), w.filled(e.path(), e.Before)} {
		if v.Kind != File || !v.readable() || v.Size > largestMerge {
			return nil
		}
		if content, err := v.bytes(); err != nil || os.WriteFile(folder+"/"+names[i], content, 0o600) != nil {
			return nil
		}
	}
	text, err := gitAlone(folder, append([]string{"merge-file", "--stdout", "--quiet"}, names...)...).Output()
	if err != nil {
		return nil
	}
	return undone(now, &version{Kind: File, Mode: e.Before.Mode, UID: now.UID, GID: now.GID, Size: int64(len(text)), data: append([]byte{}, text...)}, e.After)
}

const largestMerge = 16 << 20

// gitAlone prepares git for work on plain files, with no repository and no one's settings.
func gitAlone(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "LC_ALL=C"}
	return cmd
}

// mergeListing takes one entry's changes out of a listing, and returns the keys that someone else has changed since.
func mergeListing(want, before, after listing, force bool) (conflicts []string) {
	keys := maps.Clone(before)
	maps.Copy(keys, after)
	for key := range keys {
		switch {
		case before[key] == after[key] || want[key] == before[key]:
			continue
		case key == stashRef:
			want[key] = mergeStashes(want[key], before[key], after[key])
		case want[key] == after[key] || force:
			want[key] = before[key]
		default:
			conflicts = append(conflicts, key)
		}
		if want[key] == "" {
			delete(want, key)
		}
	}
	return conflicts
}

// mergeStashes removes the entries that a step added, and puts those that it dropped back in their places.
func mergeStashes(now, before, after string) string {
	has := func(list, line string) bool {
		commit, _, _ := strings.Cut(line, " ")
		return strings.Contains(list, commit)
	}
	stashes := slices.DeleteFunc(strings.Split(now, "\n"), func(line string) bool { return line == "" || has(after, line) && !has(before, line) })
	for place, line := range strings.Split(before, "\n") {
		if !has(after, line) && !has(now, line) {
			stashes = slices.Insert(stashes, min(place, len(stashes)), line)
		}
	}
	return strings.Join(stashes, "\n")
}
