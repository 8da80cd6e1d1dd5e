package main

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"wicket/internal/action"
	"wicket/internal/places"
	"wicket/internal/testkit"
	"wicket/internal/timeline"
)

// sceneWithoutNotes has had notes/ deleted by the step whose id it returns.
func sceneWithoutNotes(t *testing.T) (*testkit.Scene, string) {
	s := testkit.NewScene(t)
	s.Write("notes/odd\x1b[2J", "odd")
	s.Wicket("--mode", "relaxed", "-c", "rm -rf notes # \x1b[2J")
	var record timeline.Record
	if err := json.Unmarshal([]byte(s.Wicket("undo", "--json").Stdout), &record); err != nil || len(record.Items) != 3 || s.Exists("notes") {
		t.Fatalf("got %+v, %v", record, err)
	}
	return s, record.ID
}

func TestUndoLists(t *testing.T) {
	s, id := sceneWithoutNotes(t)
	if out := s.Wicket("undo").Stdout; !strings.Contains(out, id) || !strings.Contains(out, " and 2 more") || strings.Contains(out, "\x1b") {
		t.Errorf("the list is %q", out)
	}
	s.Shell("mkdir ~/other")
	s.Dir = s.Path("../other")
	if here, all := s.Wicket("undo").Stdout, s.Wicket("undo", "--all").Stdout; here != "" || !strings.Contains(all, id) {
		t.Errorf("another project lists %q, and with --all %q", here, all)
	}
}

func TestUndoRestoresNothingUnasked(t *testing.T) {
	s, id := sceneWithoutNotes(t)
	inside := s.Command("undo", id, "--force")
	inside.Env = append(inside.Env, places.SessionVariable+"="+s.Path("no-session"))
	for _, c := range []struct {
		got    testkit.Result
		status int
		says   string
	}{
		{s.Wicket("undo", id), exitUsage, "Add --yes"},
		{s.Wicket("undo", id, "--json"), 0, `"change":"restore"`},
		{s.Wicket("undo", "r_NONE", "--yes"), exitUsage, "nothing is kept for"},
		{s.Wicket("undo", id, id, "--yes"), exitUsage, "one id at most"},
		{s.Wicket("undo", "--since", "teatime", "--yes"), exitUsage, `cannot read "teatime" as a time`},
		{s.Wicket("undo", "--since", "2999-01-01T00:00:00Z", "--yes"), exitUsage, "has not come yet"},
		{s.Wicket("undo", "--since", "", "--yes"), exitUsage, "needs a time"},
		{s.Run(inside), action.ExitDenied, "is for the person"},
	} {
		if c.got.Status != c.status || !strings.Contains(c.got.Stdout+c.got.Stderr, c.says) || s.Exists("notes") {
			t.Errorf("got %+v, want status %d and %q", c.got, c.status, c.says)
		}
	}
}

func TestUndoByPathKeepsNewerWork(t *testing.T) {
	s, _ := sceneWithoutNotes(t)
	s.Write("notes/ideas.md", "newer")
	if err := os.Symlink(s.Dir, s.Path("../link")); err != nil {
		t.Fatal(err)
	}
	got := s.Wicket("undo", "../link/notes/", "--yes")
	_, replaced, _ := strings.Cut(got.Stderr, "is kept: wicket undo ")
	if s.Read("notes/ideas.md") != "the only copy\n" || !strings.Contains(got.Stdout, "replace  notes/ideas.md") {
		t.Fatalf("got %+v", got)
	}
	if got := s.Wicket("undo", strings.TrimSpace(replaced), "notes/ideas.md", "--yes"); s.Read("notes/ideas.md") != "newer" {
		t.Errorf("got %+v", got)
	}
}

func TestUndoAsksOnATerminal(t *testing.T) {
	s, id := sceneWithoutNotes(t)
	for _, answer := range []string{"\n", "y\n"} {
		cmd := s.Command("undo", strings.ToLower(id))
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(terminal, answer)
		screen, _ := io.ReadAll(terminal)
		err = cmd.Wait()
		terminal.Close()
		if agreed := answer != "\n"; s.Exists("notes/ideas.md") != agreed || (err == nil) != agreed || !strings.Contains(string(screen), "[y/N]") {
			t.Errorf("after %q: %v\n%s", answer, err, screen)
		}
	}
}
