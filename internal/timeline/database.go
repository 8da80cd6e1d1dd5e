package timeline

import (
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
