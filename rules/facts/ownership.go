package facts

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// History is what the timeline knows of whose work things are.
type History interface {
	// Origin reports whether guarded processes made a file whole. If not, it returns what the file held at times since when only they have changed it.
	Origin(path string, stamp files.Stamp) (whole bool, bases []action.Base)
	// OwnsCommit reports whether they made a commit or a stash, of nothing but their own work. It may wait.
	OwnsCommit(hash string) bool
	// WasPushed reports whether they pushed the branch whose remote-tracking ref has this path.
	WasPushed(ref string) bool
}

func (m *Machine) origin(path string, stamp files.Stamp) (whole bool, bases []action.Base) {
	if m.config.History == nil {
		return false, nil
	}
	return m.config.History.Origin(path, stamp)
}

func (v *View) made(p *namedPath) bool { return v.inYoungRepository(p) || v.IsAgents(p.path) }

// IsAgents reports whether all that a file holds beyond what is committed is the agent's work.
func (v *View) IsAgents(path string) bool {
	stamp, _ := files.Lstat(path)
	return v.isAgents(path, stamp)
}

func (v *View) isAgents(path string, stamp files.Stamp) bool {
	whole, bases := v.origin(path, stamp)
	return whole || slices.ContainsFunc(bases, func(base action.Base) bool {
		found := v.repos.Find(files.Parent(base.Path))
		if found == nil {
			return false
		}
		rel, _ := found.Rel(base.Path)
		return v.committed(found, rel) == base.Blob
	})
}

// OwnsCommits reports whether each of some commits is the agent's.
func (v *View) OwnsCommits(hashes ...string) bool {
	return v.config.History != nil && v.Slow() && !slices.ContainsFunc(hashes, func(hash string) bool { return !v.config.History.OwnsCommit(hash) })
}

// WasPushed reports whether a guarded session pushed the branch whose remote-tracking ref has this path.
func (m *Machine) WasPushed(ref string) bool {
	return m.config.History != nil && m.config.History.WasPushed(ref)
}

// committed returns the hash of a file's content in HEAD, or "". Git is asked once for each folder.
func (v *View) committed(in *repo.Repo, rel string) string {
	head := in.Ref("HEAD")
	if head == "" {
		return ""
	}
	folder, name := path.Split(rel)
	if listed, ok := v.trees.Load(head + ":" + folder); ok {
		return listed.(map[string]string)[name]
	}
	out, err := in.Git("", "ls-tree", "--full-tree", "-z", head, "--", cmp.Or(folder, "."))
	if err != nil {
		return ""
	}
	blobs := map[string]string{}
	for line := range strings.SplitSeq(out, "\x00") {
		if about, file, ok := strings.Cut(line, "\t"); ok {
			blobs[files.Base(file)] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	v.trees.Store(head+":"+folder, blobs)
	return blobs[name]
}

// Lines returns how many lines throwing away the agent's work at an outcome's path would change, and in how many files.
func (v *View) Lines(o *Outcome) (lines, changedFiles int) {
	if o.found == nil {
		return 0, 0
	}
	for _, file := range o.found.risks {
		if !file.standing.Any(Made) || file.standing.Any(Ignored) {
			continue
		}
		changedFiles++
		content, _ := files.ReadStart(file.path, largestRead)
		if bytes.IndexByte(content, 0) >= 0 {
			continue
		}
		counts := map[string]int{}
		for line := range strings.Lines(string(content)) {
			counts[line]++
		}
		for line := range strings.Lines(v.committedText(file.path)) {
			counts[line]--
		}
		for _, count := range counts {
			lines += max(count, -count)
		}
	}
	return lines, changedFiles
}

func (v *View) committedText(path string) (text string) {
	if found := v.repos.Find(files.Parent(path)); found != nil {
		rel, _ := found.Rel(path)
		if blob := v.committed(found, rel); blob != "" {
			text, _ = found.Git("", "cat-file", "blob", blob)
		}
	}
	return text
}

// NoteTable notes that a statement adds a table to a SQLite file, unless the file or its log has one of that name already.
func (v *View) NoteTable(database, table string) {
	const schemaBytes = 16 << 20
	defined := regexp.MustCompile(`CREATE (VIRTUAL )?TABLE (IF NOT EXISTS )?\W?(?i:` + regexp.QuoteMeta(table) + `)\b`)
	for _, path := range []string{database, database + "-wal"} {
		if content, _ := files.ReadStart(path, schemaBytes); !v.Slow() || defined.Match(content) {
			return
		}
	}
	v.note(ownTables, tableKey(database, table), true)
}

func tableKey(database, table string) string {
	return files.Real(database) + "\x00" + strings.ToLower(table)
}

// OwnsTable reports whether this session, or this very script, added a table.
func (v *View) OwnsTable(database, table string) bool {
	key := tableKey(database, table)
	return v.recalls(ownTables, key) || slices.ContainsFunc(v.Notes, func(note action.Note) bool { return note.Topic == ownTables && note.Subject == key })
}
