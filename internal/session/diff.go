package session

import (
	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/secrets"
	"wicket/internal/timeline"
)

// Diff returns the changes of some steps with secrets masked.
func (s *Session) Diff(sel timeline.Selection, stat bool) (timeline.Patch, error) {
	return s.Timeline.Diff(sel, stat, s.SideMasker())
}

// SideMasker returns a function that masks the secrets on both sides of a file's change, and in a secret file every value.
func (s *Session) SideMasker() func(path string, before, after []byte) (_, _ []byte) {
	known, machine := s.Secrets.Current(), s.Rules.Facts()
	return func(path string, before, after []byte) (_, _ []byte) {
		_, exists := files.Lstat(path)
		if machine.MayBeSecret(path) && (!exists || machine.View(&action.Action{}, false).Secrecy(path) != 0) {
			return []byte(secrets.MaskValues(files.Text(before), files.Text(before))), []byte(secrets.MaskValues(files.Text(after), files.Text(before)))
		}
		return []byte(known.Mask(string(before))), []byte(known.Mask(string(after)))
	}
}
