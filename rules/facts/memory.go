package facts

import (
	"maps"
	"slices"
	"sync"

	"wicket/internal/action"
	"wicket/internal/files"
)

// What one action leaves for later judgements. A judgement only returns notes, and they count once Remember has
// taken them. An action that was released may still fail, so most are checked against the disk before they are used.
const (
	openedSecrets = "opened"    // secret files that were opened, wherever they are
	markedFolders = "marked"    // folders that held a build marker, and when
	builtFiles    = "built"     // files that a build started a program to replace, and their stamps then
	fetchedHosts  = "origins"   // hosts that were reached before any suspect output
	secretCopies  = "copies"    // path to secretCopy
	secretHolders = "holders"   // process id to the secretCopy that its next file may be
	carriers      = "carriers"  // path to the carrier that it may be
	personsTexts  = "texts"     // files in which the person names hosts, as they were before the session changed them
	namedHosts    = "hosts"     // those that the person was found to have named
	downloads     = "downloads" // path to its stamp before the download
	readFiles     = "read"      // files read in the present tool call
	sweptSecrets  = "swept"     // secret files that a search of the present tool call passes by
	backups       = "backups"   // path to the file that it was copied from, and may be put back over
	ownTables     = "tables"    // those that the session added to a database file
	rewrites      = "rewrites"  // files that a script reads and then replaces, and their stamps
)

// mostRemembered bounds the topics that any work adds to. Forgetting those costs at most a question.
const mostRemembered = 1 << 14

// memory is the notes of the actions that ran.
type memory struct {
	mu     sync.RWMutex
	topics map[string]map[string]any
}

// Remember takes the notes of an action that runs.
func (m *Machine) Remember(notes []action.Note) {
	if len(notes) == 0 {
		return
	}
	m.memory.mu.Lock()
	defer m.memory.mu.Unlock()
	topics := m.memory.topics
	for _, note := range notes {
		full := (note.Topic == readFiles || note.Topic == rewrites || note.Topic == fetchedHosts || note.Topic == backups) && len(topics[note.Topic]) > mostRemembered
		switch {
		case note.Subject == "":
			delete(topics, note.Topic)
		case note.Value == nil:
			delete(topics[note.Topic], note.Subject)
		case topics[note.Topic] == nil || full:
			topics[note.Topic] = map[string]any{note.Subject: note.Value}
		default:
			topics[note.Topic][note.Subject] = note.Value
		}
	}
}

func recall[T any](m *Machine, topic, subject string) (T, bool) {
	m.memory.mu.RLock()
	defer m.memory.mu.RUnlock()
	value, ok := m.memory.topics[topic][subject].(T)
	return value, ok
}

func (m *Machine) recalls(topic, subject string) bool {
	_, ok := recall[any](m, topic, subject)
	return ok
}

func (m *Machine) recallsAny(topic string) bool {
	m.memory.mu.RLock()
	defer m.memory.mu.RUnlock()
	return len(m.memory.topics[topic]) > 0
}

func (m *Machine) subjects(topic string) []string {
	m.memory.mu.RLock()
	defer m.memory.mu.RUnlock()
	return slices.Collect(maps.Keys(m.memory.topics[topic]))
}

func (v *View) note(topic, subject string, value any) {
	v.noting.Lock()
	defer v.noting.Unlock()
	v.Notes = append(v.Notes, action.Note{Topic: topic, Subject: subject, Value: value})
}

// A secretCopy is a path that an action was about to fill from a secret file.
type secretCopy struct {
	tags   Tags
	before files.Stamp // while the path still has this stamp, the copy never happened
	source string      // if set, it is a copy only if it has the same content
}

func (v *View) noteCopy(path string, what secretCopy) {
	if _, known := v.copyAt(path); !known {
		what.before, _ = files.Stat(path)
		v.note(secretCopies, path, what)
	}
}

// copyAt returns the copy of a secret that is at path.
func (m *Machine) copyAt(path string) (secretCopy, bool) {
	what, ok := recall[secretCopy](m, secretCopies, path)
	if !ok {
		return what, false
	}
	stamp, _ := files.Stat(path)
	return what, stamp.IsRegular() && stamp != what.before && (what.source == "" || sameContent(path, what.source))
}

// NoteWritten notes whether a command is about to fill a file from the network.
func (v *View) NoteWritten(path string, downloaded bool) {
	if downloaded && !v.WasDownloaded(path) {
		before, _ := files.Stat(path)
		v.note(downloads, files.Real(path), before)
	} else if !downloaded && v.recallsAny(downloads) {
		v.note(downloads, files.Real(path), nil)
	}
}

// WasDownloaded reports whether an earlier tool call downloaded a file, other than a compiled program.
func (v *View) WasDownloaded(path string) bool {
	if !v.recallsAny(downloads) {
		return false
	}
	before, ok := recall[files.Stamp](v.Machine, downloads, files.Real(path))
	if !ok {
		return false
	}
	now, _ := files.Stat(path)
	return now.IsRegular() && now != before && !isCompiled(path)
}
