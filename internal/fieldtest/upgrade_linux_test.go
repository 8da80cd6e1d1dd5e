//go:build agents && packages

package fieldtest

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
)

// belongings are the ids of what a user of the first release has stored, and how that release listed it all.
type belongings struct {
	deleted, branch, approved, denied, pending, openReview, decidedReview string
	listings                                                              map[string]string
}

const (
	userRules = `
[[rule]]
id     = "mine.no-stamp"
match  = "touch stamp"
level  = "L3"
block  = true
reason = "Stamps are mine."
`
	looseningRules = `disable = ["files.ci"]`
	editOfCI       = "echo '# more' >> .github/workflows/ci.yml"
)

// useFirstRelease leaves one of everything that wicket stores.
func (c *conversation) useFirstRelease() belongings {
	c.outside(unguarded(c.Scene, `
		mkdir -p ~/.config/wicket/kinds/day approved denied pending granted
		for folder in approved denied pending granted; do echo "$folder text" > $folder/one.txt; done
		echo more > granted/two.txt
		echo mine >> src/app.py
		git switch -qc spike && git commit -q --allow-empty -m Spike && git switch -q main
		echo '{"items":[{"id":"1","title":"Delete old-ui"}]}' > ~/list.json
		echo '{"items":[{"id":"1","verdict":"rejected","note":"still in use"}]}' > ~/answer.json
		echo '{"day":"Monday"}' > ~/day.json
		echo '`+looseningRules+`' > .wicket.toml
		cd ~/.config/wicket
		echo '`+userRules+`' > rules.toml
		cd kinds/day
		echo 'description = "Pick a day"' > kind.toml
		echo '{"type":"object"}' > payload.schema.json
		echo '{"type":"object","required":["day"]}' > decision.schema.json
		echo '<!doctype html>' > view.html`))
	c.elsewhere("deny", c.asks("-c", editOfCI))
	c.exits(77, "-c", editOfCI)
	c.elsewhere("trust")
	c.elsewhere("-c", "echo scratch > made.txt")
	c.elsewhere("-c", "sed -i s/mine/theirs/ src/app.py")

	var b belongings
	b.deleted, b.branch = c.approveAndRun("rm -r notes"), c.approveAndRun("git branch -D spike")
	b.approved, b.denied, b.pending = c.asks("-c", "rm -r approved"), c.asks("-c", "rm -r denied"), c.asks("-c", "rm -r pending")
	c.elsewhere("approve", b.approved, "--yes")
	c.elsewhere("deny", b.denied, "--reason", "it has the orders")
	c.elsewhere("grant", "add", "files.delete", "granted", "--for", "8h", "--uses", "2")
	c.elsewhere("-c", "rm granted/two.txt")
	b.openReview = c.asks("submit", "day", "--title", "Release day", "--data", "../day.json")
	b.decidedReview = c.asks("submit", "list", "--title", "Stale branches", "--data", "../list.json")
	c.elsewhere("decide", b.decidedReview, "--data", "../answer.json")

	b.listings = map[string]string{}
	for _, verb := range []string{"log --json", "pending --json", "grant list --json"} {
		b.listings[verb] = c.elsewhere(strings.Fields(verb)...)
	}
	return b
}

func (c *conversation) expectAllKept(b belongings) {
	for verb, before := range b.listings {
		c.expectSameRows(verb, before, c.elsewhere(strings.Fields(verb)...))
	}
	c.elsewhere("log", "--verify")
	c.expect("the card that waits", c.elsewhere("show", b.pending), "rm -r pending", "one.txt")

	c.expect("the kept copies", c.elsewhere("undo"), b.deleted, b.branch)
	c.elsewhere("undo", b.deleted, "--yes")
	c.expect("the deleted file", c.Read("notes/ideas.md"), "the only copy")
	c.elsewhere("undo", "src/app.py", "--yes")
	c.expect("the edited file", c.Read("src/app.py"), "mine")
	c.outside(unguarded(c.Scene, "git reflog expire --expire=now --all && git gc -q --prune=now"))
	c.elsewhere("undo", b.branch, "--yes")
	c.expect("the deleted branch", c.outside(unguarded(c.Scene, "git log -1 spike")), "Spike")

	c.elsewhere("-c", "rm -r approved")
	c.expect("the denial", c.exits(77, "-c", "rm -r denied"), "it has the orders")
	if id := c.asks("-c", "rm -r pending"); id != b.pending {
		c.t.Errorf("the same command made the request %s, and did not join %s", id, b.pending)
	}
	c.approveAndRun("rm -r pending")
	c.elsewhere("-c", "rm granted/one.txt")
	c.outside(unguarded(c.Scene, "echo third > granted/three.txt"))
	c.asks("-c", "rm granted/three.txt") // the grant's two uses are spent
	c.elsewhere("-c", "rm made.txt")
	for _, name := range []string{"approved", "pending", "granted/one.txt", "made.txt"} {
		c.expectFile("after its release", name, false)
	}

	c.elsewhere("-c", editOfCI)
	c.expect("the user's rule", c.exits(77, "-c", "touch stamp"), "Stamps are mine")
	c.expect("the decided review", c.elsewhere("wait", b.decidedReview), "Delete old-ui", "still in use")
	c.elsewhere("decide", b.openReview, "--data", "../day.json")
	c.expect("the review of the user's own kind", c.elsewhere("wait", b.openReview), "Release day", "Monday")
	c.elsewhere("log", "--verify")
}

// expectSameRows compares JSON lines. The later ones may have more fields.
func (c *conversation) expectSameRows(what, before, after string) {
	was, is := strings.Split(strings.TrimSpace(before), "\n"), strings.Split(strings.TrimSpace(after), "\n")
	if len(was) != len(is) {
		c.t.Errorf("%s:\n%s\nwas:\n%s", what, after, before)
		return
	}
	for i := range was {
		var old, now map[string]any
		must(c.t, json.Unmarshal([]byte(was[i]), &old))
		must(c.t, json.Unmarshal([]byte(is[i]), &now))
		delete(old, "scope") // a keyed hash, of use only to the ledger, and no longer printed
		for field, value := range old {
			if !reflect.DeepEqual(value, now[field]) {
				c.t.Errorf("%s, row %d: %s is %v, and was %v", what, i+1, field, now[field], value)
			}
		}
	}
}

// exits runs wicket as the person, and returns all that it printed.
func (c *conversation) exits(status int, args ...string) string {
	c.t.Helper()
	got := c.Run(c.user.runs(c.Command(args...)))
	if got.Status != status {
		c.t.Fatalf("%q: %+v, want the status %d", args, got, status)
	}
	return got.Stdout + got.Stderr
}

// asks returns the id of the request that is left waiting.
func (c *conversation) asks(args ...string) string {
	c.t.Helper()
	return regexp.MustCompile(`\br_[0-9A-Z]+`).FindString(c.exits(73, args...))
}

func (c *conversation) approveAndRun(command string) string {
	c.t.Helper()
	id := c.asks("-c", command)
	c.elsewhere("approve", id, "--yes")
	c.elsewhere("-c", command)
	return id
}
