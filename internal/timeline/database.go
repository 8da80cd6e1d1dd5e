package timeline

import (
	"maps"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// A SQLite database and its journals are recorded together, and restored together or not at all.
var databaseSuffixes = []string{"", "-wal", "-journal"}

func databaseOf(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "-wal"), "-journal")
}

// isDatabase looks only at files that have the size of one: a whole number of pages.
func isDatabase(e *record) bool { return e.Before.Size%512 == 0 && startsAsDatabase(e.path()) }

func startsAsDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	start, _ := files.ReadStart(path, int64(len(magic)))
	return string(start) == magic
}

// worthOfDatabase is what its journals are worth too, since they hold its newest rows.
func (r *Recorder) worthOfDatabase(path string) action.Worth {
	if e := r.open[path]; e != nil {
		return e.Worth
	}
	return action.Unrecorded
}

// checkDatabases leaves a database if someone has since written a part of it that no step touched, such as a new log.
func (p *Plan) checkDatabases() {
	for path, t := range maps.Clone(p.tracks) {
		database := databaseOf(path)
		if t.earliest == nil || !t.changes() || t.now.Kind != File && database == path || !startsAsDatabase(p.onDisk(database)) {
			continue
		}
		for _, suffix := range databaseSuffixes {
			part := p.track(database + suffix)
			switch {
			case part.earliest != nil || part.now.Size == 0 || part.now.Modified < t.earliest.At:
			case p.selection.Force && suffix != "":
				part.want, part.worth = absent, action.Personal
			default:
				t.leave(changedSince, true)
			}
		}
	}
}
