package git

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

// A history is what a script's earlier commands did to one repository.
type history struct {
	head, previous string            // the full name of the branch checked out, or "HEAD" when detached
	refs           map[string]string // a hash, or "" for a deleted ref
	merged         []string          // commits that were merged or pushed, and so exist elsewhere
	staged         []string          // files added to the index, from the top level
	added          map[string]bool   // files that the script had git track
	own            map[string]bool   // files that it had git save, and whether each held only the agent's work
	pushed         map[string]bool   // by remote-tracking ref
	fetched        bool              // so remote-tracking refs may have moved
	committed      bool              // it made or rewrote commits, whose hashes cannot be known
	indexSaved     bool              // what was staged before the script is committed, stashed or gone
	stashes        []stashEntry
	stashesRead    bool
	settings       repo.Config
}

type histories struct {
	byGitDir map[string]*history
	made     map[string]*history // repositories that the script creates, by top level
}

func historiesOf(view *facts.View) *histories {
	if view.Git == nil {
		view.Git = &histories{map[string]*history{}, map[string]*history{}}
	}
	return view.Git.(*histories)
}

func (h *histories) of(r *repo.Repo) *history {
	if h.byGitDir[r.GitDir] == nil {
		h.byGitDir[r.GitDir] = &history{}
	}
	return h.byGitDir[r.GitDir]
}

const heads, tags = "refs/heads/", "refs/tags/"

func shortRef(name string) string {
	for _, prefix := range []string{heads, tags, "refs/remotes/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return name
}

// head returns the full name of the current branch, "HEAD" when detached, or "" with no repository.
func (c *command) head() string {
	if c.script.head != "" || c.repo == nil {
		return c.script.head
	}
	return cmp.Or(c.repo.Symbolic("HEAD"), "HEAD")
}

func (c *command) switchTo(ref string) { c.script.previous, c.script.head = c.head(), ref }

// ref returns the hash of a full ref name, or "".
func (c *command) ref(name string) string {
	if name == "HEAD" {
		name = c.head()
	}
	if commit, ok := c.script.refs[name]; ok || c.repo == nil {
		return commit
	}
	return c.repo.Ref(name)
}

func (c *command) setRef(name, commit string) {
	if c.script.refs == nil {
		c.script.refs = map[string]string{}
	}
	c.script.refs[name] = commit
}

func (c *command) refs(prefix string) []string {
	var names []string
	if c.repo != nil {
		names = c.repo.Refs(prefix)
	}
	names = slices.AppendSeq(names, maps.Keys(c.script.refs))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		commit, changed := c.script.refs[name]
		return !strings.HasPrefix(name, prefix) || changed && commit == ""
	})
}

// fullName returns the ref that a word names, in git's order of preference, or "".
func (c *command) fullName(word string) string {
	if word == "HEAD" || word == "@" {
		return c.head()
	}
	for _, name := range []string{word, "refs/" + word, tags + word, heads + word, "refs/remotes/" + word, "refs/remotes/" + word + "/HEAD"} {
		if strings.HasPrefix(name, "refs/") && c.ref(name) != "" {
			return name
		}
	}
	return ""
}

// commitOf returns the hash that a revision names, or "".
func (c *command) commitOf(revision string) string {
	if unknown(revision) || revision == "" {
		return ""
	}
	if name := c.fullName(revision); name != "" {
		return c.ref(name)
	}
	// Only these can be a revision without being a ref.
	at := strings.IndexAny(revision, "~^@:")
	if at < 0 && !strings.HasSuffix(revision, "_HEAD") && (len(revision) < 4 || strings.Trim(revision, "0123456789abcdef") != "") {
		return ""
	}
	if at > 0 && (revision[at] == '~' || revision[at] == '^') {
		if name := c.fullName(revision[:at]); name != "" {
			revision = c.ref(name) + revision[at:]
		}
	}
	out, _ := c.git("", "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(out)
}

const mostCommits = 1000

type commitLine struct{ hash, subject string }

func (c *command) owns(commits []commitLine) bool {
	return !slices.ContainsFunc(commits, func(commit commitLine) bool { return !c.view.OwnsCommits(commit.hash) })
}

func subjectsOf(commits []commitLine) (subjects []string) {
	for _, commit := range commits {
		subjects = append(subjects, commit.subject)
	}
	return subjects
}

// commits returns those that lead to tip and to none of others, newest first.
func (c *command) commits(tip string, others []string) ([]commitLine, bool) {
	if slices.Contains(others, tip) {
		return nil, true
	}
	var input strings.Builder
	input.WriteString(tip + "\n")
	for _, other := range others {
		if other != "" {
			input.WriteString("^" + other + "\n")
		}
	}
	out, ok := c.git(input.String(), "rev-list", "--max-count=1000", "--format=-%H %s", "--ignore-missing", "--stdin")
	var commits []commitLine
	for line := range strings.Lines(out) {
		if about, formatted := strings.CutPrefix(strings.TrimSpace(line), "-"); formatted {
			hash, subject, _ := strings.Cut(about, " ")
			commits = append(commits, commitLine{hash, subject})
		}
	}
	return commits, ok
}

// orphans returns the commits that only ref leads to.
func (c *command) orphans(ref, newCommit string) ([]commitLine, bool) {
	tip := c.ref(ref)
	if tip == newCommit {
		return nil, true
	}
	others := append([]string{newCommit}, c.script.merged...)
	for _, name := range c.refs("refs/") {
		if name != ref && name != "refs/stash" && (!strings.HasSuffix(name, "/HEAD") || c.repo.Symbolic(name) != ref) {
			others = append(others, c.ref(name))
		}
	}
	return c.commits(tip, others)
}

func countCommits(commits []commitLine) string {
	if len(commits) >= mostCommits {
		return "at least " + facts.Count(mostCommits, "commit")
	}
	return facts.Count(len(commits), "commit")
}

func quoted(texts []string) string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		if runes := []rune(text); len(runes) > 50 {
			text = string(runes[:49]) + "…"
		}
		shown[i] = `"` + text + `"`
	}
	return facts.List(shown)
}
