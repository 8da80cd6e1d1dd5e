package git

import (
	"cmp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

func setting(key, value string) repo.Setting { return repo.Setting{Key: repo.Key(key), Value: value} }

const configVerbs = "set unset rename-section remove-section edit"

func (c *command) readsConfig() bool {
	first := c.operand(0)
	if among(first, configVerbs) || c.has("--unset", "--unset-all", "--remove-section", "--rename-section", "-e", "--edit") {
		return false
	}
	return len(c.all()) < 2 || first == "get" || first == "list" || c.has("--get", "--get-all", "--get-regexp", "--get-urlmatch", "--get-color", "--get-colorbool")
}

func (c *command) configure() {
	words := c.all()
	if among(c.operand(0), configVerbs) {
		words = words[1:]
	}
	words = append(words, "", "")
	change := setting(words[0], words[1])
	var file string
	switch {
	case c.has("--global"):
		file = cmp.Or(action.Getenv(c.env, "GIT_CONFIG_GLOBAL"), cmp.Or(action.Getenv(c.env, "HOME"), c.view.Home())+"/.gitconfig")
	case c.has("--system"):
		file = "/etc/gitconfig"
	case c.has("-f", "--file"):
		file = c.path(c.value("-f", "--file"))
	default:
		c.set(change)
		return
	}
	saved := c.view.Repos().Plain(c.dir).ConfigIn(file)
	if change.Value == "" || saved.Get(change.Key) != change.Value && (!c.has("--add") || !slices.Contains(saved, change)) {
		c.apply(action.Effect{Op: action.Edit, Target: file}, facts.Unstated)
	}
	c.script.settings = append(c.script.settings, change)
}

// set adds a change to the repository's own configuration.
func (c *command) set(change repo.Setting) {
	before := c.config().Get(change.Key)
	c.script.settings = append(c.script.settings, change)
	if before == change.Value || !c.guarded() {
		return
	}
	c.view.Tell(action.InGitFolder, c.repo.Common+"/config")
	var tags facts.Tags
	switch {
	case strings.HasPrefix(change.Key, "remote.") && strings.HasSuffix(change.Key, "url"):
		before = cmp.Or(before, c.repo.Config().Get(strings.TrimSuffix(change.Key, "pushurl")+"url"))
		if address.IsRemote(before) && address.IsRemote(change.Value) && address.Host(before) != address.Host(change.Value) {
			tags = facts.NewOrigin
		}
	case change.Key == "core.hookspath":
		// Hook managers point this at a folder of the project. Anything else switches the project's hooks off.
		if change.Value != "" && !c.view.InWorkspace(c.view.Resolve(c.path(change.Value), true)) || strings.HasPrefix(change.Value, "~") {
			tags = facts.Hook
		}
	case runsCommand(change):
		tags = facts.Hook
	}
	if !c.view.InWorkspace(c.repo.Common) && !c.view.Young(c.repo.Common) {
		tags |= facts.Outside
	}
	if tags == 0 {
		return
	}
	file := c.repo.Common + "/config"
	c.add(c.describe(facts.Configure, tags, change.Key, facts.Detail{
		Targets:  []action.Target{{Kind: action.Path, Name: change.Key, Identity: file}},
		Impact:   change.Key + " becomes " + quoted([]string{strings.ReplaceAll(address.WithoutLogin(change.Value), Unknown, "…")}),
		Undoable: true,
	}))
}

// runsCommand reports whether a setting makes git run a command, or send its traffic elsewhere, from then on.
func runsCommand(s repo.Setting) bool {
	section, _, _ := strings.Cut(s.Key, ".")
	name := s.Key[strings.LastIndexByte(s.Key, '.')+1:]
	switch {
	case s.Value == "", among(s.Value, "true false"), strings.HasPrefix(s.Key, "filter.lfs.") && strings.HasPrefix(s.Value, "git-lfs "):
		return false
	case section == "alias":
		return strings.HasPrefix(s.Value, "!")
	case section == "core":
		// A pager or an editor named plainly is one that the user installed.
		return among(name, "fsmonitor sshcommand gitproxy askpass") || among(name, "pager editor") && strings.ContainsAny(s.Value, "/;|&$`'\"")
	}
	return among(section, "filter hook include includeif") && name != "required" ||
		among(section+"."+name, "credential.helper diff.external diff.textconv diff.command merge.driver gpg.program url.insteadof url.pushinsteadof http.proxy remote.uploadpack remote.receivepack")
}

func (c *command) remote() {
	name, url := c.operand(1), c.operand(2)
	switch c.operand(0) {
	case "add":
		if c.config().Get("remote."+name+".url") == "" {
			c.set(setting("remote."+name+".url", url))
		}
	case "set-url":
		if c.has("--push") {
			c.set(setting("remote."+name+".pushurl", url))
		} else if !c.has("--delete") {
			c.set(setting("remote."+name+".url", url))
		}
	case "remove", "rm":
		c.script.settings = append(c.script.settings, setting("remote."+name+".url", ""))
		for _, ref := range c.refs("refs/remotes/" + name + "/") {
			c.setRef(ref, "")
		}
	}
}
