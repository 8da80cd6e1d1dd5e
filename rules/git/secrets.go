package git

import (
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/secrets"
	"wicket/rules/facts"
)

// commitSecrets adds each file of a commit, and its message, that holds the value of a secret.
func (c *command) commitSecrets() {
	// Under kernel enforcement the program is judged once the script has really changed its files.
	if c.view.Action.Depth != action.AtProgram && !c.view.Action.Shallow || !c.view.Slow() {
		return
	}
	known := c.view.Secrets().Current()
	if known == nil {
		return
	}
	c.add(c.view.Committing(c.repo, known, "the message", []byte(strings.Join(c.words, " ")))...)
	fromWorktree, index := c.script.staged, c.repo.Index()
	if c.has("-a", "--all") {
		fromWorktree = union(fromWorktree, c.changed(c.everything()))
	} else if len(c.all()) > 0 {
		fromWorktree = union(fromWorktree, c.changed(c.pathspec(c.all())))
	}
	for _, rel := range union(fromWorktree, c.differing(c.repo.Ref("HEAD"), c.everything())) {
		path := c.repo.Path(rel)
		if c.view.IsRewritten(path) {
			continue
		}
		var content []byte
		if stamp, _ := files.Lstat(path); stamp.IsRegular() { // of a link, git takes only the name that it leads to
			content, _ = files.ReadStart(path, secrets.MaxFile)
		}
		if entry := index.Find(rel); entry != nil && !listed(fromWorktree, rel) && c.view.State(path, index, entry) != facts.Unchanged {
			staged, _ := c.git("", "cat-file", "blob", entry.Object())
			content = []byte(staged)
		}
		c.add(c.view.Committing(c.repo, known, path, content)...)
	}
}
