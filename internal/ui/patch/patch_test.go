package patch

import (
	"fmt"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

// git's own count of a series is the oracle.
func TestFormatPatchAgreesWithGit(t *testing.T) {
	s := testkit.NewScene(t)
	s.Shell(`printf -- '-- a\n++ b\n\nlast' > 'ü ber.sql'; head -c 300 /dev/zero > blob; git add -A
		git commit -qm 'Add' -m '- a list
+ in the message'
		git mv README.md GUIDE.md; printf '++ b\n\nlast\nmore\n' > 'ü ber.sql'; chmod +x src/app.py; git rm -q notes/ideas.md; git commit -qam 'Second subject'`)
	var got, prose string
	for _, file := range Parse(s.Shell("git format-patch --stdout HEAD~2")) {
		if file.Name != "" {
			got += fmt.Sprintf("%d\t%d\t%s\n", file.Added, file.Removed, file.Name)
			continue
		}
		for _, line := range file.Lines {
			prose += line.Text + "\n"
		}
	}
	want := s.Shell("git -c core.quotePath=false log --reverse --format= --numstat HEAD~2..")
	if want = strings.NewReplacer("-\t-", "0\t0", "README.md => ", "").Replace(want); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	for _, text := range []string{"- a list\n+ in the message", "Second subject"} {
		if !strings.Contains(prose, text) {
			t.Errorf("%q is not in:\n%s", text, prose)
		}
	}
}

func TestNothingIsHidden(t *testing.T) {
	for diff, want := range map[string]string{
		"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n+past the count\n":                     "x +2 -1: a|b|past the count|",
		"--- a/x\r\n+++ b/x\r\n@@ -1,9 +1,9 @@\r\n-a\r\n+b\r\nThanks\r\n":              "x +1 -1: a|b| +0 -0: Thanks|",
		"--- x\n+++ x\n@@ -1,9 +1,9 @@\n-a\n--- y\n+++ y\n@@ -1 +1 @@\n-c\n+d\n":       "x +0 -1: a|y +1 -1: c|d|",
		"--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n":                                  "x +0 -1: a|",
		"+no header\n@@ -1 +1 @@\n":                                                    " +0 -0: +no header|@@ -1 +1 @@|",
		"diff --git a/x b/y z\n--- a/q\n+++ b/r\n@@ -99999999999999999999 +1 @@\n+a\n": " +0 -0: diff --git a/x b/y z|--- a/q|+++ b/r|@@ -99999999999999999999 +1 @@|+a|",
	} {
		got := ""
		for _, file := range Parse(diff) {
			got += fmt.Sprintf("%s +%d -%d: ", file.Name, file.Added, file.Removed)
			for _, line := range file.Lines {
				if line.Kind != Hunk {
					got += line.Text + "|"
				}
			}
		}
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", diff, got, want)
		}
	}
}
