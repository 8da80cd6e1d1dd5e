package rules

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// transfer applies a form's copies, moves, links and packs.
func (u appliedForm) transfer(recursive bool) {
	if u.To == nil {
		return
	}
	c, to := u.call, u.last(u.To)
	if u.Packs != nil {
		u.pack(to)
	}
	if to == "" {
		return
	}
	for _, kind := range []struct {
		op      action.Op
		sources policy.Selectors
	}{{action.Copy, u.Copies}, {action.Rename, u.Moves}, {action.Link, u.Links}} {
		sources := u.all(kind.sources)
		for _, source := range sources {
			effect := action.Effect{Op: kind.op, Target: u.path(source), To: u.path(to), Recursive: recursive}
			info, err := c.scope.Stat(effect.To)
			intoFolder := err == nil && info.IsDir() || len(sources) > 1 || strings.HasSuffix(to, "/")
			// "dir/." means what is in dir, and to a program that mirrors so does "dir/".
			contents := kind.op == action.Copy && (files.Base(source) == "." || u.Mirrors != nil && strings.HasSuffix(source, "/"))
			if intoFolder && !contents && !u.Onto.Holds(&c.args) {
				effect.To = strings.TrimSuffix(effect.To, "/") + "/" + filepath.Base(source)
			}
			if kind.op == action.Link && !filepath.IsAbs(source) && c.args.Has("-s") && !c.args.Has("-r") {
				effect.Target = filepath.Dir(effect.To) + "/" + source
			}
			u.carry(effect)
		}
	}
}

func (u appliedForm) pack(archive string) {
	c := u.call
	dir := c.Dir
	if from := u.last(u.Chdir); from != "" {
		dir = u.path(from)
	}
	for _, source := range u.all(u.Packs) {
		c.touch(action.Effect{Op: action.Read, Target: (&shell.Command{Dir: dir}).Path(source), Recursive: true}, facts.Loads)
	}
	if archive != "" && archive != "-" {
		c.touch(action.Effect{Op: action.Overwrite, Target: u.path(archive)}, facts.Unstated)
		c.scope.reader.Wrote(u.path(archive), shell.Unknown(c.flow))
	}
}

// carry applies one copy, move or link, whose To is the final name.
func (u appliedForm) carry(effect action.Effect) {
	c, s := u.call, u.call.scope
	source, sourceErr := s.Stat(effect.Target)
	existing, err := s.Stat(effect.To)
	if effect.Op == action.Copy && err == nil && existing.IsDir() && (sourceErr != nil || source.IsDir()) {
		u.merge(effect)
		return
	}
	if c.Skipped || err == nil && u.KeepsExisting.Holds(&c.args) {
		c.level = action.L1
		return
	}
	if content, ok := s.reader.Written(effect.Target); ok {
		s.reader.Wrote(effect.To, content)
	}
	c.carry(effect)
}

func (c *invocation) carry(effect action.Effect) {
	s := c.scope
	from, fromHere := s.onMachine(effect.Target, effect.Op == action.Rename)
	to, toHere := s.onMachine(effect.To, true)
	if fromHere && toHere && shell.Known(from) && shell.Known(to) && !s.textOnly && !strings.HasPrefix(from, "/dev/") && !strings.HasPrefix(to, "/dev/std") {
		effect.Target, effect.To = from, to
		c.recall(to)
		c.apply(effect, facts.Unstated)
		return
	}
	// One end is out of sight, or is no file, so each is judged alone.
	switch {
	case effect.Op == action.Rename && (!toHere || to == "/dev/null"):
		c.touch(action.Effect{Op: action.Delete, Target: effect.Target, Recursive: true}, facts.Unstated)
	case effect.Op == action.Rename:
		c.touch(action.Effect{Op: action.Edit, Target: effect.Target}, facts.Unstated)
	case strings.HasPrefix(to, "/dev/std"):
		c.touch(action.Effect{Op: action.Read, Target: effect.Target}, facts.Prints)
	}
	op := action.Overwrite
	if !shell.Known(files.Base(to)) {
		op = action.Edit
	}
	c.touch(action.Effect{Op: op, Target: effect.To}, facts.Unstated)
}

// merge copies a folder into one that exists.
func (u appliedForm) merge(effect action.Effect) {
	c, s := u.call, u.call.scope
	c.level = action.L1
	if !effect.Recursive || !s.reader.Enter() {
		return
	}
	defer s.reader.Leave()
	into := func(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }
	entries, err := s.ReadDir(effect.Target)
	if err != nil {
		c.touch(action.Effect{Op: action.Create, Target: into(effect.To, shell.Hole)}, facts.Unstated)
	}
	if u.Mirrors.Holds(&c.args) {
		existing, _ := s.ReadDir(effect.To)
		for _, entry := range existing {
			_, inSource := slices.BinarySearchFunc(entries, entry.Name(), func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
			if !inSource && !u.excludes(entry.Name()) {
				c.touch(action.Effect{Op: action.Delete, Target: into(effect.To, entry.Name()), Recursive: true}, facts.Unstated)
			}
		}
	}
	for _, entry := range entries {
		if name := entry.Name(); !u.excludes(name) {
			u.carry(action.Effect{Op: action.Copy, Target: into(effect.Target, name), To: into(effect.To, name), Recursive: true})
		}
	}
}

func (u appliedForm) excludes(name string) bool {
	return slices.ContainsFunc(u.call.args.Values("--exclude"), func(pattern string) bool { return argv.Match(strings.Trim(pattern, "/"), name) })
}

// changedMode returns what chmod's mode operand makes of a file's mode, or nil if that is not known.
func changedMode(text string, file fs.FileInfo) *fs.FileMode {
	bits := uint64(0o644)
	if file != nil {
		bits = uint64(file.Mode().Perm())
	}
	if octal, err := strconv.ParseUint(text, 8, 12); err == nil {
		bits = octal
	} else {
		for clause := range strings.SplitSeq(text, ",") {
			var ok bool
			bits, ok = changeBits(bits, clause)
			if !ok {
				return nil
			}
		}
	}
	mode := fs.FileMode(bits & 0o777)
	for bit, flag := range map[uint64]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	return &mode
}

// changeBits applies one clause, such as go-w or u+x-s.
func changeBits(bits uint64, clause string) (uint64, bool) {
	rest := strings.TrimLeft(clause, "ugoa")
	var who uint64
	for _, letter := range clause[:len(clause)-len(rest)] {
		who |= map[rune]uint64{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777}[letter]
	}
	if who == 0 {
		who = 0o7755 // all, less the usual umask
	}
	if rest == "" || !strings.ContainsRune("+-=", rune(rest[0])) {
		return 0, false
	}
	adds := true
	for _, letter := range rest {
		mask, isRight := map[rune]uint64{'r': 0o444, 'w': 0o222, 'x': 0o111, 'X': 0o111, 's': 0o6000, 't': 0o1000}[letter]
		switch {
		case letter == '=':
			bits, adds = bits&^who, true
		case letter == '+' || letter == '-':
			adds = letter == '+'
		case !isRight:
			return 0, false
		case adds:
			bits |= mask & who
		default:
			bits &^= mask & who
		}
	}
	return bits, true
}
