package facts

import (
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"
)

// keep returns what to copy before the files go, and whether any is too large.
// With everything, tracked files are kept too, so that undo restores the whole.
func (v *View) keep(t *tally, everything bool) (keep []action.Keep, tags Tags) {
	if t.unsure {
		return nil, Unkept
	}
	limit := v.config.KeepLimit
	for _, file := range t.risks {
		if limit > 0 && file.size > limit {
			tags = Unkept
		} else {
			keep = append(keep, action.Keep{Path: file.path})
		}
	}
	everything = everything && (limit == 0 || t.bytes <= limit) || t.isDir && len(keep) == t.files && t.files > 0
	if everything && t.disk != "" && !slices.ContainsFunc(t.risks, func(file risk) bool { return !files.Within(file.path, t.disk) }) {
		return around(t.disk, t.junk), tags
	}
	return keep, tags
}

// around returns the fewest paths that cover dir but none of junk.
func around(dir string, junk []string) (keep []action.Keep) {
	skipped, above := map[string]bool{}, map[string]bool{}
	for _, path := range junk {
		for skipped[path] = true; len(path) > len(dir); above[path] = true {
			path = files.Parent(path)
		}
	}
	var cover func(path string)
	cover = func(path string) {
		switch {
		case skipped[path]:
		case above[path]:
			entries, _ := files.ReadDir(path)
			for _, entry := range entries {
				cover(files.Join(path, entry.Name()))
			}
		default:
			keep = append(keep, action.Keep{Path: path})
		}
	}
	cover(dir)
	return keep
}
