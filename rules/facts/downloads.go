package facts

import "wicket/internal/files"

// NoteWritten remembers, for later tool calls, whether a command is about to fill a file from the network.
func (v *View) NoteWritten(path string, downloaded bool) {
	switch {
	case downloaded:
		if !v.WasDownloaded(path) {
			before, _ := files.Stat(path)
			v.memory.downloads.Store(files.Real(path), before)
			v.memory.anyDownload.Store(true)
		}
	case v.memory.anyDownload.Load():
		v.memory.downloads.Delete(files.Real(path))
	}
}

// WasDownloaded reports whether an earlier tool call downloaded a file, other than a compiled program.
func (v *View) WasDownloaded(path string) bool {
	if !v.memory.anyDownload.Load() {
		return false
	}
	before, ok := v.memory.downloads.Load(files.Real(path))
	if !ok {
		return false
	}
	now, _ := files.Stat(path)
	return now.IsRegular() && now != before && !isCompiled(path)
}
