package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// affect applies the effects that a form describes: reads first, as they happen.
func (u appliedForm) affect() {
	c := u.call
	u.noteSecrets()
	if answer := u.last(u.Answers); answer != "" {
		c.printed = append(c.printed, shell.Text(c.scope.withHome(answer)+"\n"))
	}
	recursive := u.Recursive.Holds(&c.args)
	each := func(list policy.Selectors, effect action.Effect, how facts.Use) {
		for _, name := range u.all(list) {
			if name != "" && name != "-" {
				effect.Target, effect.Recursive = u.path(name), recursive
				c.touch(effect, how)
			}
		}
	}
	read := action.Effect{Op: action.Read}
	each(u.Prints, read, facts.Prints)
	if s := c.scope; u.Searches != nil && (s.sweeping || s.action.Depth == action.AtProgram && s.isSweep(u.all(u.Searches))) {
		each(u.Searches, read, facts.Loads)
	} else {
		each(u.Searches, read, facts.Searches)
	}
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
	for _, name := range u.all(u.Fills) {
		c.scope.unpacked = c.scope.unpacked || c.scope.downloaded != "" && (c.Stdin.Flow&shell.FromNetwork != 0 || slices.ContainsFunc(c.Args, c.isDownloaded))
		c.touch(action.Effect{Op: action.Create, Target: strings.TrimSuffix(u.path(name), "/") + "/" + shell.Hole}, facts.Unstated)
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

// isSweep reports whether a search of these files only passes by any secret among them, as `find | xargs grep` does.
func (s *site) isSweep(names []string) bool {
	ordinary := 0
	for _, name := range names {
		if !s.machine.MayBeSecret(filepath.Join(s.project, name)) {
			ordinary++
		}
	}
	return ordinary >= 4
}

// path makes an operand absolute. A "~" of a rule's own text is the home folder.
func (u appliedForm) path(name string) string {
	if strings.HasPrefix(name, "~") && !slices.Contains(u.call.Args, name) {
		name = u.call.scope.withHome(name)
	}
	return u.call.Path(name)
}

func (s *site) withHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return s.machine.Home() + path[1:]
	}
	return path
}

func (u appliedForm) write(list policy.Selectors, op action.Op) {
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

func (u appliedForm) network() {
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
	for _, other := range c.forms { // one form may say what is fetched, and another where it goes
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
				file := files.Base(address.Path(url))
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

func (c *invocation) isDownloaded(name string) bool {
	content, _ := c.scope.reader.Written(c.Path(name))
	return content.Flow&shell.FromNetwork != 0
}

func (c *invocation) isForeignURL(url string) bool { return !c.scope.machine.IsLocal(shown(url)) }

// reach applies a fetch from, or a send to, a URL or host.
func (c *invocation) reach(op action.Op, url string) {
	s := c.scope
	if path, ok := strings.CutPrefix(url, "file://"); ok && op == action.Fetch {
		c.touch(action.Effect{Op: action.Read, Target: c.Path(path)}, facts.Prints)
		return
	}
	if op == action.Fetch && c.isForeignURL(url) {
		c.flow |= shell.FromNetwork
		s.downloaded = url
	}
	effect := action.Effect{Op: op, Target: shown(address.MaskPassword(url, "…")), Unknown: !shell.Known(address.Host(url))}
	switch {
	case s.textOnly:
	case effect.Unknown && !s.shallow:
		c.level = action.L1
	default:
		c.apply(effect, facts.Unstated)
	}
}
