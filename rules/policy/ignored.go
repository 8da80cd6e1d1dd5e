package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"wicket/internal/files"
)

// Ignored says what the files of a policy state in vain, and which files are not read at all.
// Drafts are files on trial for a layer that is not known, so nothing is said of them.
func (s Sources) Ignored(p *Policy, drafts []string) []string {
	remarks := s.admin().Strays()
	for _, path := range []string{s.UserFile(), s.ProjectFile()} {
		if link := files.Dangling(path); link != "" {
			remarks = append(remarks, fmt.Sprintf("%s is ignored: the link %s leads nowhere", path, link))
		}
	}
	_, others := p.split()
	for _, layer := range others {
		if layer.origin == CommandLine && slices.Contains(drafts, layer.path) {
			continue
		}
		remarks = append(remarks, layer.misplaced()...)
		if held := p.heldFrom(layer); held != nil {
			remarks = append(remarks, fmt.Sprintf("%s: ignored, since the administrator's rules hold otherwise: %s", layer.path, strings.Join(held, ", ")))
		}
	}
	return remarks
}

// misplaced names the keys that do not count in a file of this layer.
func (f *file) misplaced() (remarks []string) {
	note := func(stated bool, key, where string) {
		if stated {
			remarks = append(remarks, fmt.Sprintf("%s: %s is ignored: it counts only in %s", f.path, key, where))
		}
	}
	note(f.Export != nil && f.export == nil, "[export]", "the administrator's files and your own rules.toml")
	note(f.Reviewer != nil && f.origin == Project, "[reviewer]", "the administrator's files and your own")
	note(len(f.Lock) > 0, "lock", "the administrator's files")
	return remarks
}

// heldFrom names the settings of a file that the administrator's undo.
func (p *Policy) heldFrom(layer *file) (keys []string) {
	admins, _ := p.split()
	asked := newPolicy(admins).Settings
	asked.add(layer)
	got := newPolicy(append(admins, layer)).Settings
	for key, pair := range map[string][2]any{
		"mode": {asked.Mode, got.Mode}, "statement": {asked.Statement, got.Statement},
		"every_delete_asks": {asked.EveryDeleteAsks, got.EveryDeleteAsks}, "watch_reads": {asked.WatchReads, got.WatchReads},
		"notify": {asked.Notify, got.Notify}, "approval_window": {asked.ApprovalWindow, got.ApprovalWindow},
		"pending_after": {asked.PendingAfter, got.PendingAfter}, "log_days": {asked.LogDays, got.LogDays},
		"undo_bytes": {asked.UndoBytes, got.UndoBytes}, "undo_file_bytes": {asked.UndoFileBytes, got.UndoFileBytes},
		"undo_days": {asked.UndoDays, got.UndoDays}, "[reviewer]": {asked.Reviewer, got.Reviewer}, "[export]": {asked.Export, got.Export},
		"[[lend]]": {len(asked.Lend), len(got.Lend)}, "[[probe]]": {len(asked.Probe), len(got.Probe)},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			keys = append(keys, key)
		}
	}
	if allows := layer.Settings.AllowPortable; allows != nil && *allows && !p.AllowsPortable() {
		keys = append(keys, "allow_portable")
	}
	slices.Sort(keys)
	return keys
}
