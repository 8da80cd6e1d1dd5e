package timeline

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// Bounds on what one look at the workspaces copies.
const (
	snapshotBytes = 512 << 20
	snapshotTime  = 3 * time.Second
)

// snapshot gives new versions their content, the person's small files first, and returns those that are left without.
func (r *Recorder) snapshot(differences []difference) (left []string) {
	var wanted []difference
	committed := committedFiles{repos: r.Repos, byFolder: map[string]*plainIndex{}}
	for _, d := range slices.Backward(differences) { // so that packs come before loose objects
		if d.node != nil && d.node.gitsOwn {
			r.linkAside(d.path, d.node.seen)
		} else if d.node != nil && d.node.seen.Kind == File && d.node.seen.Size > 0 {
			now := d.node.seen
			exact := committed.findBlob(d.path, now)
			if d.node.worth > action.Output && now.blob != "" {
				d.node.worth = action.Work
			} else if d.node.worth > action.Output {
				d.node.worth = r.worthByOwner(d.path, now)
			}
			if !exact || now.racy {
				wanted = append(wanted, d)
			}
		}
	}
	slices.SortFunc(wanted, func(a, b difference) int {
		return cmp.Or(cmp.Compare(b.node.worth, a.node.worth), cmp.Compare(a.node.seen.Size, b.node.seen.Size))
	})
	room, deadline := min(snapshotBytes, r.store.limits.Bytes/4), time.Now().Add(snapshotTime)
	for _, d := range wanted {
		now := d.node.seen
		if now.Size <= room && time.Now().Before(deadline) {
			room -= now.Size
			r.pin(d.path, now, d.node.worth)
		}
		if now.Chunks == nil && now.blob == "" {
			left = append(left, d.path)
		}
	}
	return left
}

func (r *Recorder) worthByOwner(path string, v *version) action.Worth {
	if whole, _ := r.Origin(path, files.Stamp{Inode: v.Inode, Size: v.Size, Mtime: v.Modified}); whole {
		return action.Scratch
	}
	return action.Personal
}

// committedFiles finds the files that git has a copy of.
type committedFiles struct {
	repos    *repo.Reader
	byFolder map[string]*plainIndex
}

type plainIndex struct {
	*repo.Repo
	index    *repo.Index
	filtered bool // what git stores of a file may differ from the file
}

// findBlob gives a file that is as the index says git's hash of it, and reports whether git's copy is sure to be the same bytes.
func (c *committedFiles) findBlob(path string, v *version) (exact bool) {
	in := c.indexAround(files.Parent(path))
	if in == nil {
		return false
	}
	rel, _ := in.Rel(path)
	entry := in.index.Find(rel)
	if entry == nil || !in.index.Fresh(entry, files.Stamp{Size: v.Size, Mtime: v.Modified, Ctime: v.Changed, Inode: v.Inode}) {
		return false
	}
	v.blob, v.blobIn = entry.Object(), repository(in.Common)
	return !in.filtered
}

var convertingAttribute = regexp.MustCompile(`\s(filter=|eol=crlf|ident\b|working-tree-encoding=)`)

func (c *committedFiles) indexAround(folder string) *plainIndex {
	in, known := c.byFolder[folder]
	if known || folder == "/" {
		return in
	}
	if found := c.repos.At(folder); found != nil {
		in = &plainIndex{Repo: found, index: found.Index(), filtered: found.Config().True("core.autocrlf") || converts(found.Common+"/info/attributes")}
	} else {
		in = c.indexAround(files.Parent(folder))
	}
	if in != nil && converts(folder+"/.gitattributes") {
		in = &plainIndex{in.Repo, in.index, true}
	}
	c.byFolder[folder] = in
	return in
}

func converts(attributes string) bool {
	text, _ := files.ReadText(attributes)
	return convertingAttribute.MatchString(text)
}

// fetchBlobs stores the content that the snapshot left to git.
func (r *Recorder) fetchBlobs(s *Step, entries []entry) {
	byRepository := map[repository][]*entry{}
	for i := range entries {
		if e := &entries[i]; e.Before.blob != "" && e.Before.Chunks == nil {
			byRepository[e.Before.blobIn] = append(byRepository[e.Before.blobIn], e)
		}
	}
	for g, wanted := range byRepository {
		var hashes strings.Builder
		for _, e := range wanted {
			hashes.WriteString(e.Before.blob + "\n")
		}
		cmd, cancel := g.command(hashes.String(), "cat-file", "--batch=%(objectsize)")
		if output, err := cmd.StdoutPipe(); err == nil && cmd.Start() == nil {
			r.readBlobs(s, bufio.NewReader(output), wanted)
			cancel()
			_ = cmd.Wait()
		}
		cancel()
	}
}

func (r *Recorder) readBlobs(s *Step, output *bufio.Reader, wanted []*entry) {
	for _, e := range wanted {
		line, _ := output.ReadString('\n')
		size, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64)
		if err != nil {
			continue // git no longer has it
		}
		content := io.LimitReader(output, size)
		if size == e.Before.Size { // or else line ends were converted
			_ = r.packer.keep(s.holder, content, e.Before, e.Worth)
		}
		_, _ = io.Copy(io.Discard, content)
		_, _ = output.Discard(1)
	}
}

// forgetOld lets go of the versions that are no longer the latest.
func (r *Recorder) forgetOld(differences []difference) {
	for _, d := range differences {
		d.was.each(d.path, func(_ string, old *node) {
			r.pins.unpin(old.seen)
			if old.gitsOwn && old.seen.disk != "" && os.Remove(old.seen.disk) == nil {
				r.watch.linked--
			}
		})
	}
}

// mostLinked bounds the files of git's own that are kept aside.
const mostLinked = 1 << 12

// linkAside keeps one of git's files by a second name, which copies nothing. That is enough,
// since git and stream editors replace a file and do not write into it.
func (r *Recorder) linkAside(path string, v *version) {
	if v.Kind != File || r.watch.linked >= mostLinked && strings.Contains(path, "/objects/") || r.openPins() != nil {
		return
	}
	aside := r.pins.holder.dir + "/git" + strconv.FormatInt(r.now(), 36)
	if os.Link(path, aside) == nil {
		r.watch.linked++
		linked, _ := look(aside)
		v.disk, v.Changed = aside, linked.Changed
	}
}

// isHarm reports whether a change to one of git's own files is not git's: it went with its repository, or is damaged.
func isHarm(e *entry) bool {
	path := e.path()
	switch _, inRepository := findGitPath(path); {
	case e.After.Kind == Absent:
		return !inRepository
	case e.Before.Kind != File || e.After.Kind != File || e.Before.Inode == e.After.Inode:
		return false
	case slices.Contains([]string{"index", "commit-graph", "multi-pack-index"}, files.Base(path)): // git writes these again under the same name
		return !repo.EndsInChecksum(path)
	}
	return strings.Contains(path, "/objects/") && !strings.Contains(path, "/info/") && !strings.Contains(path, "multi-pack")
}
