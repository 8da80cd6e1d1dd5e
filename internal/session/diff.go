package session

import (
	"wicket/internal/files"
	"wicket/internal/timeline"
)

// Diff returns the changes of some steps with secrets masked, also those that a secret file held only then.
func (s *Session) Diff(sel timeline.Selection, stat bool) (timeline.Patch, error) {
	known := s.Secrets.Current()
	return s.Timeline.Diff(sel, stat, func(path string, before, after []byte) (_, _ []byte) {
		if s.Rules.Facts().MayBeSecret(path) {
			s.Secrets.AddFile(path, files.Text(before))
			s.Secrets.AddFile(path, files.Text(after))
			known = s.Secrets.Current()
		}
		return []byte(known.Mask(string(before))), []byte(known.Mask(string(after)))
	})
}
