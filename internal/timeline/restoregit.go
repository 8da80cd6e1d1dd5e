package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// restoreGit brings each listing in line with the plan, once the files are back.
func (p *Plan) restoreGit() {
	p.filesRestored = true
	for _, l := range p.planGit(func(path string) string { return path }) {
		keys := l.changedKeys()
		if len(keys) == 0 {
			continue
		}
		gitDir := files.Parent(l.path)
		err := p.bringObjectsBack(l, keys)
		if err == nil && l.kind == Refs {
			err = repository(gitDir).setRefs(l, keys)
		} else if err == nil {
			err = repository(gitDir).setIndex(l, keys)
		}
		if err == nil {
			now, _ := listingAt(p.recorder.Repos, l.path, nil).listing()
			if slices.ContainsFunc(keys, func(key string) bool {
				return !strings.HasPrefix(key, detachedPrefix) && !slices.Equal(objectsOf(now[key]), objectsOf(l.want[key]))
			}) {
				err = errors.New("it is not as it was, although git took the change")
			}
		}
		if err != nil {
			p.failed(gitDir, err)
		}
	}
}

// bringObjectsBack adds kept objects to a repository, if git has pruned any that the listing needs.
func (p *Plan) bringObjectsBack(l *listingPlan, keys []string) error {
	g := repository(commonOf(files.Parent(l.path)))
	var needed []string
	for _, key := range keys {
		if !strings.Contains(l.want[key], " 160000 ") {
			needed = append(needed, objectsOf(l.want[key])...)
		}
	}
	if g.holds(needed) {
		return nil
	}
	steps, err := p.recorder.store.steps("")
	for _, step := range steps {
		if step.load() != nil {
			continue
		}
		for _, e := range step.entries {
			if e.Objects != nil && e.path() == string(g) {
				err = errors.Join(err, g.unpack(e.Objects))
			}
		}
	}
	if g.holds(needed) {
		return nil
	}
	return errors.Join(errors.New("it needs history that the repository no longer has. Fetch that, then undo again"), err)
}

// holds reports whether objects are there, with all that they refer to.
func (g repository) holds(hashes []string) bool {
	_, err := g.output(strings.Join(hashes, "\n")+"\n", "rev-list", "--quiet", "--objects", "--missing=allow-promisor", "--stdin", "--not", "--all")
	return err == nil || len(hashes) == 0
}

func (g repository) unpack(pack *version) error {
	cmd, cancel := g.command("", "index-pack", "--stdin")
	defer cancel()
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { _ = writer.CloseWithError(pack.writeTo(writer)) }()
	cmd.Stdin = reader
	_, err := outputOf(cmd, "index-pack")
	return err
}

func (g repository) setRefs(l *listingPlan, keys []string) (err error) {
	// Removals come first: refs/heads/a and refs/heads/a/b cannot both exist.
	var removals, updates string
	for _, key := range keys {
		switch {
		case key == stashRef:
			err = g.setStashes(l.now[key], l.want[key])
		case strings.HasPrefix(key, detachedPrefix):
		case l.want[key] == "":
			removals += "delete " + key + " " + l.now[key] + "\n"
		default:
			updates += "update " + key + " " + l.want[key] + " " + cmp.Or(l.now[key], strings.Repeat("0", len(l.want[key]))) + "\n"
		}
	}
	for _, commands := range []string{removals, updates} {
		if commands != "" && err == nil {
			_, err = g.output(commands, "update-ref", "--no-deref", "-m", "wicket undo", "--stdin")
		}
	}
	return err
}

// setStashes rebuilds the list. Git can only add at the top, so the entries from the first
// difference on are added again, and their old lines deleted last: at no moment is one missing.
func (g repository) setStashes(now, want string) error {
	present, wanted := slices.Collect(strings.Lines(now)), slices.Collect(strings.Lines(want))
	if len(present) == 0 { // an expired reflog leaves the ref, and setting it to the same commit would add no line
		_, _ = g.output("", "update-ref", "-d", stashRef)
	}
	same := 0
	for same < min(len(present), len(wanted)) && strings.TrimSpace(present[same]) == strings.TrimSpace(wanted[same]) {
		same++
	}
	for _, line := range wanted[same:] {
		fields := strings.SplitN(strings.TrimSpace(line)+" ", " ", 3)
		cmd, cancel := g.command("", "update-ref", "--create-reflog", "-m", cmp.Or(strings.TrimSpace(fields[2]), "stash"), stashRef, fields[0])
		cmd.Env = append(cmd.Env, "GIT_COMMITTER_DATE=@"+fields[1]+" +0000")
		_, err := outputOf(cmd, "update-ref")
		if cancel(); err != nil {
			return err
		}
	}
	if len(wanted) == 0 {
		_, err := g.output("", "update-ref", "-d", stashRef)
		return err
	}
	for range present[same:] {
		if _, err := g.output("", "reflog", "delete", "--updateref", "--rewrite", fmt.Sprintf("%s@{%d}", stashRef, len(wanted)-same)); err != nil {
			return err
		}
	}
	return nil
}

// setIndex reads each value as repo.Index.Listing writes it.
func (g repository) setIndex(l *listingPlan, keys []string) error {
	var entries strings.Builder
	flagged := map[string]string{}
	for _, key := range keys {
		hash, _, _ := strings.Cut(cmp.Or(l.now[key], l.want[key]), " ")
		entries.WriteString("0 " + strings.Repeat("0", len(hash)) + "\t" + key + "\x00")
		for line := range strings.Lines(l.want[key]) {
			fields := strings.Fields(line)
			for _, flag := range fields[3:] {
				flagged[flag] += key + "\x00"
			}
			if !slices.Contains(fields, repo.IntentToAdd) {
				entries.WriteString(fields[1] + " " + fields[0] + " " + fields[2] + "\t" + key + "\x00")
			}
		}
	}
	run := func(input string, args ...string) error {
		cmd, cancel := g.command(input, append([]string{"--work-tree=" + topOf(string(g)), "-c", "core.sparseCheckout=false"}, args...)...)
		defer cancel()
		cmd.Dir = topOf(string(g))
		_, err := outputOf(cmd, args[0])
		return err
	}
	err := run(entries.String(), "update-index", "-z", "--index-info")
	for flag, names := range flagged {
		if flag == repo.IntentToAdd {
			err = errors.Join(err, run(names, "add", "--force", flag, "--pathspec-file-nul", "--pathspec-from-file=-"))
		} else {
			err = errors.Join(err, run(names, "update-index", flag, "-z", "--stdin"))
		}
	}
	return err
}
