package facts

import "wicket/rules/facts/repo"

// NoteWritten remembers, for later tool calls, whether a command is about to fill a file from the network.
func (v *View) NoteWritten(path string, downloaded bool) {
	switch {
	case downloaded:
		if !v.WasDownloaded(path) {
			before, _ := repo.Stat(path)
			v.memory.downloads.Store(realPath(path), before)
			v.memory.anyDownload.Store(true)
		}
	case v.memory.anyDownload.Load():
		v.memory.downloads.Delete(realPath(path))
	}
}

// WasDownloaded reports whether an earlier tool call downloaded a file, other than a compiled program.
func (v *View) WasDownloaded(path string) bool {
	if !v.memory.anyDownload.Load() {
		return false
	}
	before, ok := v.memory.downloads.Load(realPath(path))
	if !ok {
		return false
	}
	now, _ := repo.Stat(path)
	return now.IsRegular() && now != before && !isCompiled(path)
}
