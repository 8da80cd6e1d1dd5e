package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"wicket/internal/action"
	"wicket/internal/places"
	"wicket/internal/testkit"
	"wicket/internal/undo"
)

// sceneWithoutNotes has had notes/ kept and deleted, as request r_7Q2K.
func sceneWithoutNotes(t *testing.T) *testkit.Scene {
	s := testkit.NewScene(t)
	s.Write("notes/odd\x1b[2J", "odd")
	store := undo.Open(filepath.Join(s.Home, ".local/state/wicket"), undo.Limits{})
	defer store.Close()
	if err := store.Keep(undo.Reason{Request: "r_7Q2K", Command: "rm -rf notes\x1b[2J", Approved: true}, action.Keep{Path: s.Path("notes")}, true); err != nil {
		t.Fatal(err)
	}
	s.Shell("rm -rf notes")
	return s
}

func TestUndoLists(t *testing.T) {
	s := sceneWithoutNotes(t)
	if out := s.Wicket("undo").Stdout; !strings.Contains(out, "r_7Q2K") || !strings.Contains(out, "notes/ideas.md and 2 more") || strings.Contains(out, "\x1b") {
		t.Errorf("the list is %q", out)
	}
	var record undo.Record
	if err := json.Unmarshal([]byte(s.Wicket("undo", "--json").Stdout), &record); err != nil || record.ID != "r_7Q2K" || len(record.Items) != 3 {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestUndoRestoresNothingUnasked(t *testing.T) {
	s := sceneWithoutNotes(t)
	inside := s.Command("undo", "r_7Q2K", "--yes")
	inside.Env = append(inside.Env, places.SessionVariable+"="+s.Path("no-session"))
	for _, c := range []struct {
		got    testkit.Result
		status int
		says   string
	}{
		{s.Wicket("undo", "r_7Q2K"), exitUsage, "Add --yes"},
		{s.Wicket("undo", "r_7Q2K", "--json"), 0, `"change":"restore"`},
		{s.Wicket("undo", "r_NONE", "--yes"), exitUsage, "nothing is kept for"},
		{s.Wicket("undo", "notes", "src", "--yes"), exitUsage, "not a kept request"},
		{s.Run(inside), action.ExitDenied, "is for the person"},
	} {
		if c.got.Status != c.status || !strings.Contains(c.got.Stdout+c.got.Stderr, c.says) || s.Exists("notes") {
			t.Errorf("got %+v, want status %d and %q", c.got, c.status, c.says)
		}
	}
}

func TestUndoByPathKeepsNewerWork(t *testing.T) {
	s := sceneWithoutNotes(t)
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
	s := sceneWithoutNotes(t)
	for _, answer := range []string{"\n", "y\n"} {
		cmd := s.Command("undo", "r_7q2k")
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
