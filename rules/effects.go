package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/rules/facts"
	"wicket/rules/shell"
)

// affect applies the effects that a form describes: reads first, as they happen.
func (u use) affect() {
	c := u.call
	if u.Output != "" {
		c.flow |= shell.FromSecret
	}
	recursive := u.Recursive.holds(&c.args)
	each := func(list selectors, effect action.Effect, how facts.Use) {
		for _, name := range u.all(list) {
			if name != "" && name != "-" {
				effect.Target, effect.Recursive = u.path(name), recursive
				c.touch(effect, how)
			}
		}
	}
	read := action.Effect{Op: action.Read}
	each(u.Prints, read, facts.Prints)
	each(u.Searches, read, facts.Searches)
	shows := c.flow
	each(u.Reads, read, facts.Loads)
	each(u.Sends, read, facts.Sends)
	c.flow = shows
	u.network()
	u.transfer(recursive)
	each(u.Creates, action.Effect{Op: action.Create}, facts.Unstated)
	for _, name := range u.all(u.Folders) {
		c.touch(action.Effect{Op: action.Create, Target: u.path(name), Recursive: true}, facts.Unstated)
	}
	each(u.Edits, action.Effect{Op: action.Edit}, facts.Unstated)
	u.write(u.Appends, action.Append)
	u.write(u.Overwrites, action.Overwrite)
	each(u.Deletes, action.Effect{Op: action.Delete}, facts.Unstated)
	each(u.Chowns, action.Effect{Op: action.Chown}, facts.Unstated)
	for _, name := range u.all(u.Chmods) {
		effect := action.Effect{Op: action.Chmod, Target: u.path(name), Recursive: recursive}
		info, _ := c.scope.Stat(effect.Target)
		effect.Mode = changedMode(u.last(u.Mode), info)
		c.touch(effect, facts.Unstated)
	}
}

// path makes an operand absolute. A "~" of a rule's own text is the home folder.
func (u use) path(name string) string {
	if strings.HasPrefix(name, "~") && !slices.Contains(u.call.Args, name) {
		name = u.call.scope.withHome(name)
	}
	return u.call.Path(name)
}

func (s *scope) withHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return s.machine.Home() + path[1:]
	}
	return path
}

func (u use) write(list selectors, op action.Op) {
	c := u.call
	for _, name := range u.all(list) {
		if name == "" || name == "-" {
			continue
		}
		content := shell.Unknown(c.flow | c.Stdin.Flow)
		if c.name == "tee" {
			content = c.Stdin
		}
		c.scope.reader.Write(c.scope, op, u.path(name), content)
		c.touch(action.Effect{Op: op, Target: u.path(name)}, facts.Unstated)
	}
}

func (u use) network() {
	c := u.call
	urls := u.all(u.Fetches)
	for _, url := range urls {
		c.reach(action.Fetch, url)
	}
	for _, url := range u.all(u.SendsTo) {
		c.reach(action.Send, url)
	}
	if u.Downloads == nil {
		return
	}
	for _, other := range c.uses { // one form may say what is fetched, and another where it goes
		if urls == nil {
			urls = other.all(other.Fetches)
		}
	}
	for _, name := range u.all(u.Downloads) {
		if name == "" || name == "-" {
			continue
		}
		paths, op := []string{u.path(name)}, action.Overwrite
		if info, err := c.scope.Stat(paths[0]); err == nil && info.IsDir() || strings.HasSuffix(name, "/") {
			paths = nil
			for _, url := range urls {
				_, end := authority(url)
				file, _, _ := strings.Cut(baseName(url[end:]), "?")
				paths = append(paths, filepath.Join(u.path(name), cmp.Or(file, "index.html")))
			}
		}
		flow := shell.FromNetwork
		if len(urls) > 0 && !slices.ContainsFunc(urls, c.isForeignURL) {
			flow = 0
		}
		for _, path := range paths {
			c.touch(action.Effect{Op: op, Target: path}, facts.Unstated)
			c.scope.reader.Wrote(path, shell.Unknown(flow))
		}
	}
}

func (c *call) isForeignURL(url string) bool { return !c.scope.machine.IsLocal(shown(url)) }

// reach applies a fetch from, or a send to, a URL or host.
func (c *call) reach(op action.Op, url string) {
	s := c.scope
	if path, ok := strings.CutPrefix(url, "file://"); ok && op == action.Fetch {
		c.touch(action.Effect{Op: action.Read, Target: c.Path(path)}, facts.Prints)
		return
	}
	if op == action.Fetch && c.isForeignURL(url) {
		c.flow |= shell.FromNetwork
		s.downloaded = url
	}
	effect := action.Effect{Op: op, Target: shown(withoutPassword(url, "…")), Unknown: !shell.Known(hostOf(url))}
	switch {
	case s.textOnly:
	case effect.Unknown && !s.shallow:
		c.level = action.L1
	default:
		c.apply(effect, facts.Unstated)
	}
}

func (c *call) apply(effect action.Effect, how facts.Use) {
	s := c.scope
	actor := facts.Actor{Actor: action.Actor{Argv: c.Args, Helper: s.action.Actor.Helper}, Use: how}
	outcomes := s.view.Apply(effect, actor)
	for i := range outcomes {
		if effect.Unknown { // under sudo or in a container nothing deeper will see it, whatever the enforcement
			outcomes[i].Tags |= facts.Unknown
		}
	}
	c.flow |= flowOf(outcomes)
	if c.outcomes == nil {
		c.outcomes = outcomes
	} else {
		c.outcomes = append(c.outcomes, outcomes...)
	}
}

// touch applies an effect on a file of the scope, whose path may have holes.
func (c *call) touch(effect action.Effect, how facts.Use) {
	s, path := c.scope, effect.Target
	reads := effect.Op == action.Read
	if written, ok := s.reader.Written(path); ok && reads {
		c.flow |= written.Flow
	}
	if path == stdinValue || strings.HasPrefix(path, shell.PipeFolder) || c.Skipped && effect.Op == action.Overwrite {
		return
	}
	if s.textOnly {
		if reads && s.isSecret(path) {
			c.flow |= shell.FromSecret
		}
		return
	}
	local, ok := s.onMachine(path, !reads)
	switch {
	case !ok:
		c.touchElsewhere(effect, how)
	case !shell.Known(local):
		effect.Target = local
		c.touchUnknown(effect, how)
	default:
		if effect.Target = local; effect.Op == action.Overwrite {
			c.recall(local)
		}
		c.apply(effect, how)
	}
}

// touchElsewhere notes an effect inside a container or on another host, where no state can be seen.
func (c *call) touchElsewhere(effect action.Effect, how facts.Use) {
	s := c.scope
	if effect.Op == action.Read && (how == facts.Loads || !s.machine.MayBeSecret(filepath.Join(s.project, baseName(effect.Target)))) {
		return
	}
	s.findings = append(s.findings, action.Finding{Level: action.L1, Command: commandText(c.Command), Unwatched: true})
	for _, m := range s.mounts {
		if effect.Recursive && !m.readOnly && within(m.inside, filepath.Clean(effect.Target)) {
			inner := effect
			inner.Target = m.outside
			c.apply(inner, how)
		}
	}
}

// touchUnknown judges a path with holes. A deeper level will see the real one.
// Failing that, a loss is judged on every file that the path could name.
func (c *call) touchUnknown(effect action.Effect, how facts.Use) {
	s, path := c.scope, effect.Target
	loses := effect.Op == action.Delete || effect.Op == action.Overwrite
	if !s.shallow || s.lenient {
		if effect.Op != action.Read {
			s.findings = append(s.findings, action.Finding{Level: action.L1, Command: commandText(c.Command), Partial: true, Background: true})
		}
		return
	}
	pattern := shell.Fill(path, "*")
	fixed := filepath.Dir(pattern[:strings.IndexByte(pattern, '*')] + "x")
	effect.Target = shown(path)
	switch name := baseName(path); {
	case shell.StartsUnknown(path) && effect.Op == action.Read:
		if effect.Target = filepath.Join(c.knownDir(), name); !shell.Known(name) || !s.machine.MayBeSecret(effect.Target) {
			return
		}
	case shell.StartsUnknown(path):
		if effect.Unknown = true; effect.Op == action.Overwrite && shell.Fill(name, "") != "" {
			effect.Op = action.Edit // a file that the command names, in some folder: its output
		}
	case !loses || s.isScratch(fixed):
	case fixed == "/" || s.exhausted():
		effect.Unknown = true
	default:
		matches := s.glob(pattern)
		for _, effect.Target = range matches {
			c.apply(effect, how)
		}
		if effect.Target, effect.Unknown = shown(path), s.exhausted(); len(matches) > 0 && !effect.Unknown {
			return
		}
	}
	c.apply(effect, how)
}

// isScratch reports whether dir is a temporary folder, or in one, and not part of a workspace or home.
func (s *scope) isScratch(dir string) bool {
	inside := func(root string) bool { return root != "" && within(dir, root) }
	return slices.ContainsFunc([]string{"/tmp", "/var/tmp", action.Getenv(s.action.Env, "TMPDIR")}, inside) &&
		!inside(s.machine.Home()) && !slices.ContainsFunc(s.machine.Workspaces(), inside)
}

// mention notes that a program of unknown ways may read its operands.
func (c *call) mention() {
	s := c.scope
	if s.action.Depth == action.AtProgram && !s.shallow {
		return
	}
	s.mentioned = append(s.mentioned, c.Command)
	for _, word := range c.Args[1:] {
		if path := c.Path(word); s.shallow && len(word) < 256 && shell.Known(path) && s.machine.MayBeSecret(filepath.Clean(path)) {
			c.touch(action.Effect{Op: action.Read, Target: path}, facts.Unstated)
		}
	}
	c.flow = 0
}

// recall applies the read of a file that an earlier command named: replacing it is then an edit.
func (c *call) recall(path string) {
	s := c.scope
	path = filepath.Clean(path)
	for _, earlier := range s.mentioned[max(len(s.mentioned)-32, 0):] {
		names := func(word string) bool { return filepath.Clean(earlier.Path(word)) == path }
		if earlier != c.Command && slices.ContainsFunc(earlier.Args[1:], names) {
			s.view.Apply(action.Effect{Op: action.Read, Target: path}, facts.Actor{Use: facts.Loads})
			return
		}
	}
}
