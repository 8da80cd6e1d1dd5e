package facts

import (
	"bytes"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/secrets"
	"wicket/rules/facts/repo"
)

// MayBeSecret reports, by name alone, whether reading an absolute path needs judging.
func (m *Machine) MayBeSecret(path string) bool {
	known := m.knowledge()
	var room [4]hit
	if last := strings.LastIndexByte(path, '/'); last < 0 {
		return m.MayBeSecret("/" + path)
	} else if len(known.secretFloating.match(room[:0], path, last, last)) > 0 || len(known.secretAnchored.match(room[:0], path, 0, 0)) > 0 {
		return true
	}
	return m.recalls(secretCopies, path)
}

func (v *View) read(written string, recursive bool, by *knownActor) []Outcome {
	p := v.locateThrough(written, by)
	if !v.observed() {
		v.noteRead(p.path)
		v.recogniseKey(&p, by)
	}
	o := Outcome{Op: action.Read, Path: p.path, Tags: p.tags & (Workspace | Outside | disposable | WicketState)}
	if v.overlay == nil && !p.tags.Any(unreadable) && !recursive && by.Use != Searches && !v.recallsAny(secretCopies) {
		return []Outcome{o}
	}
	s := v.fileAt(p.path)
	use := by.use()
	o.Tags |= v.secrecyOf(s, &p, use)
	// A search of a project or of home only passes secrets by. A search of ~/.aws is after them.
	if s.stamp.IsDir() && (recursive && use != Searches || use == Searches && p.root == "" && strings.HasPrefix(p.path, v.Home()+"/.")) {
		for _, inner := range v.secretsUnder(s) {
			o.Tags |= inner.tags
		}
	}
	if !o.Tags.Any(unreadable) {
		return []Outcome{o}
	}
	if o.Tags.Any(secrecy) && s.stamp.IsRegular() && s.stamp.Size > 0 && s.disk != "" {
		v.note(openedSecrets, s.disk, true)
	}
	passes := v.observed() && !by.isAgent() && by.is(v.known().Actors.Search) && (!by.mentions(written) || v.recalls(sweptSecrets, p.path))
	if o.Tags&unreadable == Secret && (use == Prints || use == Searches) && by.showsNoSecret(s.disk) || v.observed() && o.Tags&unreadable == Secret && by.onlyCounts() {
		o.Tags &^= Secret
		return []Outcome{o}
	}
	// A search that find starts for each file names them all, and is after none.
	if use == Searches && v.startedBy([]string{"find", "xargs", "fd", "fdfind"}) && !v.Action.Shallow {
		v.note(sweptSecrets, p.path, true)
		use = Loads
	}
	// What goes to another program is not shown, as in `export $(cat .env)`. Masking catches it if it comes out.
	printsNamed := use == Prints || use == Searches && (!v.observed() || by.mentions(written))
	intoFile := filepath.IsAbs(by.Output) && !strings.HasPrefix(by.Output, "/dev/") && !by.Helper
	if (by.Captured || intoFile && v.MayBeSecret(by.Output)) && printsNamed && !by.isAgent() && o.Tags&unreadable == Secret {
		use = Loads
	}
	if passes && (by.Captured || intoFile) && v.IsSecretByValue(p.path) { // a mask would end up in a file
		use = Loads
	}
	switch {
	case (v.observed() || use == Loads) && !by.isAgent() && p.ownedBy(by, secrecy):
		o.Tags |= Owner
	case passes && (use == Searches || !o.Tags.Any(Secret)):
		o.Tags |= Passing
	case use == Sends:
		o.Tags |= Sent
	case use != Loads:
		o.Tags |= Shown
	}
	if v.observed() && by.PID > 0 && s.stamp.Size > 0 && o.Tags.Any(secrecy) && !o.Tags.Any(Owner|Passing) {
		v.note(secretHolders, strconv.Itoa(by.PID), secretCopy{tags: o.Tags & secrecy, source: p.path})
	}
	if v.observed() && s.exists && !s.stamp.IsDir() && o.Tags.Any(secrecy) && !o.Tags.Any(Passing) {
		v.take(&p, o.Tags.Any(Owner))
	}
	o.found = &tally{disk: s.disk, isDir: s.stamp.IsDir()}
	return []Outcome{o}
}

var unnamedKey = &pathKind{tag: Secret}

// recogniseKey makes a secret of a private key that a command would show or send, whatever the person has called it.
// It spares the look at a project's files with an extension, which are most of what is read.
func (v *View) recogniseKey(p *namedPath, by *knownActor) {
	const smallest, largest = 100, 16 << 10
	if use := by.use(); use != Prints && use != Sends || p.tags.Any(unreadable|Rebuildable|Cache|Stream) || p.root != "" && filepath.Ext(p.path) != "" {
		return
	}
	if stamp, _ := files.Lstat(p.path); !stamp.IsRegular() || stamp.Size < smallest || stamp.Size > largest {
		return
	}
	start, _ := files.ReadStart(p.path, smallest)
	if line, _, _ := bytes.Cut(start, []byte("\n")); bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY")) && !v.made(p) {
		p.tags, p.kinds = p.tags|Secret, append(slices.Clip(p.kinds), unnamedKey)
	}
}

func (v *View) noteRead(path string) {
	if v.wasRead == nil {
		v.wasRead = map[string]bool{}
	}
	v.wasRead[path] = true
	if v.Action.Depth == action.AtProgram {
		v.note(readFiles, path, true)
	}
}

// secrecyOf returns Secret or Credential if the file at a spot is one.
func (v *View) secrecyOf(s resolvedFile, p *namedPath, use Use) Tags {
	switch {
	case s.node != nil && s.node.secret != 0:
		return s.node.secret
	case p.tags.Any(AgentState):
		return 0
	case !s.exists:
		// Reaching for a key in home, or sending a secret, says enough whether or not it is there.
		if v.spoken() && (use == Sends || p.tags.Any(Credential) && use != Loads) {
			return p.tags & secrecy
		}
		return 0
	case s.disk == "":
		return 0
	case s.disk != s.path:
		origin := v.byName(s.disk)
		p = &origin
	}
	if copied, ok := v.copyAt(s.disk); ok {
		return copied.tags
	}
	var tags Tags
	for _, k := range p.kinds {
		if k.tag.Any(secrecy) && !tags.All(k.tag) && (k.tag == Credential || !s.stamp.IsDir()) && contains(s.disk, k.containing) && (!k.byValue || v.hasSecretValue(s, use)) {
			tags |= k.tag
		}
	}
	if tags.Any(Credential) {
		return Credential
	}
	if tags != 0 && v.isCommitted(p) && (v.isAsCommitted(p) || !v.hasSecretValue(s, use)) {
		return 0
	}
	return tags
}

// hasSecretValue is also true where that cannot be told, and of a file that is sent: a stranger needs none of it.
func (v *View) hasSecretValue(s resolvedFile, use Use) bool {
	if use == Sends || !s.stamp.IsRegular() || s.stamp.Size > secrets.MaxFile {
		return true
	}
	isSlow := s.stamp.Size > quickFile || v.isTracked(s.disk)
	return isSlow && !v.Slow() || v.secrets.Has(s.disk)
}

func (v *View) inRepository(path string) (found *repo.Repo, rel string) {
	found = v.repos.Find(files.Parent(path))
	if found == nil || v.holdsHome(found.Top) {
		return nil, ""
	}
	rel, _ = found.Rel(path)
	return found, rel
}

// contains reports whether a file holds one of texts, other than before a reference to a variable.
func contains(path string, texts []string) bool {
	if len(texts) == 0 {
		return true
	}
	content, _ := files.ReadStart(path, 64<<10)
	return slices.ContainsFunc(texts, func(text string) bool {
		return bytes.Count(content, []byte(text)) > bytes.Count(content, []byte(text+"${"))
	})
}

func (v *View) isCommitted(p *namedPath) bool {
	found, rel := v.inRepository(p.path)
	return found != nil && found.Index().Find(rel) != nil && v.committed(found, rel) != ""
}

// isAsCommitted is for a file that isCommitted.
func (v *View) isAsCommitted(p *namedPath) bool {
	found, rel := v.inRepository(p.path)
	index := found.Index()
	entry := index.Find(rel)
	return entry != nil && v.State(p.path, index, entry) == Unchanged && entry.Object() == v.committed(found, rel)
}

// Secrecy returns Secret or Credential if the file at a resolved path is one.
func (v *View) Secrecy(path string) Tags {
	p := v.byName(path)
	return v.secrecyOf(v.fileAt(path), &p, Loads)
}

// IsSecretByValue reports whether a file is one of settings, in which only the secret values matter.
func (m *Machine) IsSecretByValue(path string) bool {
	p := m.View(&action.Action{}, false).byName(path)
	return p.tags&unreadable == Secret && !slices.ContainsFunc(p.kinds, func(k *pathKind) bool { return k.tag == Secret && !k.byValue })
}

type secretFile struct {
	path string
	tags Tags
}

// secretsUnder returns the known secret files below a folder.
func (v *View) secretsUnder(dir resolvedFile) (found []secretFile) {
	if dir.disk == "" {
		return nil
	}
	for _, path := range v.secretCandidates(dir.disk, secrecy) {
		path = dir.path + path[len(dir.disk):]
		if tags := v.Secrecy(path); tags != 0 {
			found = append(found, secretFile{path, tags})
		}
	}
	return found
}

// searchAmong returns what a search amounts to that is told to take in the files that match a glob.
func (v *View) searchAmong(dir, glob string, by *knownActor) (outcomes []Outcome) {
	if !v.Action.Shallow { // the search itself will be seen, and given the masked text
		return nil
	}
	dir = v.Resolve(dir, true)
	for _, inner := range v.secretsUnder(v.fileAt(dir)) {
		if doublestar.MatchUnvalidated("**/"+strings.TrimPrefix(glob, "./"), strings.TrimPrefix(inner.path, dir+"/")) {
			outcomes = append(outcomes, v.read(inner.path, false, by)...)
		}
	}
	return outcomes
}

// Committing returns an outcome if the content that a commit would take for a file holds the value of a secret.
func (v *View) Committing(in *repo.Repo, known *secrets.Set, name string, content []byte) []Outcome {
	isPublic := func(value []byte) bool { return len(v.committedLines(in, in.Ref("HEAD"), string(value))) > 0 }
	found := known.Find(content, isPublic)
	if found == "" {
		return nil
	}
	return []Outcome{{Op: Stage, Tags: Secret | Exposed, Path: name, Explain: func() Detail {
		return Detail{Targets: []action.Target{{Kind: action.Path, Name: v.Short(name), Identity: name}}, Impact: v.Short(name) + " holds the value of " + found}
	}}}
}

// carrySecrets notes that a copy of a secret is secret too. It returns an
// outcome if the copy would land in a file that git tracks.
func (v *View) carrySecrets(s resolvedFile, source, target *namedPath) []Outcome {
	var tags Tags
	if s.stamp.IsDir() && !source.tags.Any(disposable|Rebuildable) {
		for _, inner := range v.secretsUnder(s) {
			tags |= inner.tags
			v.noteCopy(target.path+inner.path[len(s.path):], secretCopy{tags: inner.tags})
		}
	} else if s.exists {
		tags = v.secrecyOf(s, source, Loads)
	}
	// A tool that saves a secret file through a draft, or under another secret name, makes no new copy.
	if tags == 0 || target.tags.Any(secrecy) && !v.isCommitted(target) {
		return nil
	}
	v.touch(target.path).secret = tags
	v.noteCopy(target.path, secretCopy{tags: tags})
	if target.root == "" || v.observed() && files.Parent(s.path) == files.Parent(target.path) && v.made(source) {
		return nil
	}
	g := v.surroundingsOf(files.Parent(target.path), target.root)
	if rel, _ := g.repo.Rel(target.path); g.index.Find(rel) == nil {
		return nil
	}
	return []Outcome{{Op: action.Edit, Path: target.path, Tags: Workspace | Exposed | tags, Explain: func() Detail {
		return Detail{
			Targets:  []action.Target{{Kind: action.Path, Name: v.Short(target.path), Identity: target.path}},
			Impact:   v.Short(target.path) + " is tracked by git, and would hold the secrets of " + v.Short(s.path),
			Undoable: true,
		}
	}}}
}
