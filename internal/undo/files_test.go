package undo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
)

const oddTree = `mkdir -p notes/empty notes/private notes/sealed; cd notes
	echo a > private/key; chmod 600 private/key; chmod 700 private; echo s > sealed/file; chmod 444 sealed/file; chmod 555 sealed
	echo b > run; chmod 755 run; ln run twin; ln ../data/db.sqlite shared; ln -s nowhere broken; ln -s ../src folder; mkfifo pipe
	: > $'new\nline "\\'; touch -t 200102030405 run private; (echo c > $'\xff\xfe') 2>/dev/null || :`

func TestUndoLeavesTheTreeIdentical(t *testing.T) {
	for script, kept := range map[string][]string{
		"chmod -R u+w notes; rm -rf notes":                                {"notes"},
		"chmod -R u+w notes; rm -rf notes; echo x > notes":                {"notes"},
		"chmod -R u+w notes; rm -rf notes; ln -s src notes":               {"notes"},
		"echo x > notes/ideas.md; rm notes/ideas.md":                      {"notes"},
		"chmod -R 777 notes":                                              {"notes"},
		"echo x > notes/run":                                              {"notes/run"},
		"rm notes/twin notes/shared":                                      {"notes/twin", "notes/shared"},
		"mv data moved":                                                   {"data", "moved"},
		"rm README.md; mkdir README.md; echo x >README.md/y":              {"README.md"},
		"ln -sfn ../data notes/folder":                                    {"notes/folder"},
		"cd notes; chmod u+w sealed; rm -f sealed/file; chmod u-w sealed": {"notes/sealed/file"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, Limits{})
			s.Shell(oddTree)
			before := s.tree()
			s.keep(approved("r_1"), strings.Contains(script, "rm -rf"), kept...)
			s.Shell(script)
			s.store.Settle()
			s.restore(Selection{Request: "r_1"})
			s.expect("the tree", s.tree(), before)
			if again := s.restore(Selection{Request: "r_1"}); len(again.Steps) > 0 {
				t.Errorf("a second undo did %v", again.Steps)
			}
		})
	}
}

// As the kernel sees `rm -r`: one name at a time, the deepest first.
func TestUndoOfSingleUnlinks(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell(oddTree + "; chmod u+w sealed")
	before := s.tree()
	for name := range strings.SplitSeq(strings.TrimSuffix(s.Shell("find notes -depth -print0"), "\x00"), "\x00") {
		s.keep(Reason{Request: "r_1"}, true, name)
		must(t, os.Remove(s.Path(name)))
	}
	s.restore(Selection{Path: s.Path("notes")})
	s.expect("the tree", s.tree(), before)
	if info, _ := os.Stat(s.Path("notes/private")); info.ModTime().Year() != 2001 {
		t.Errorf("the folder's time is %v", info.ModTime())
	}
}

func TestRandomChangesAreUndoneInTurn(t *testing.T) {
	s := newScene(t, Limits{})
	r := rand.New(rand.NewPCG(3, 4))
	name := func() string {
		return filepath.Join([]string{"a", "b", "c"}[r.IntN(3)], []string{"", "x", "y", "x/z"}[r.IntN(4)])
	}
	var trees []string
	for n := range 80 {
		trees = append(trees, s.tree())
		from, to, op := name(), name(), r.IntN(8)
		s.keep(approved(fmt.Sprint(n)), op == 0, from)
		s.keep(approved(fmt.Sprint(n)), false, to)
		// Many of these fail, as an agent's commands do.
		switch from, to := s.Path(from), s.Path(to); op {
		case 0:
			_ = os.RemoveAll(from)
		case 1, 2:
			_ = os.Mkdir(from, 0o750)
		case 3:
			_ = os.Rename(from, to)
		case 4:
			_ = os.Chmod(from, 0o700|os.FileMode(r.IntN(64)))
		case 5:
			_ = os.Symlink("/nowhere/"+fmt.Sprint(n), from)
		default:
			_ = os.WriteFile(from, fmt.Append(nil, n), 0o644)
		}
		s.store.Settle()
	}
	for n, want := range slices.Backward(trees) {
		s.restore(Selection{Request: fmt.Sprint(n)})
		s.expect(fmt.Sprint("the tree before request ", n), s.tree(), want)
	}
}

func TestNewerWorkIsKeptBeforeItIsReplaced(t *testing.T) {
	s := newScene(t, Limits{FileBytes: 20})
	s.keep(Reason{Request: "r_1"}, false, "notes/ideas.md")
	newer := strings.Repeat("newer work\n", 100)
	s.Write("notes/ideas.md", newer)
	result := s.restore(Selection{Path: s.Path("notes")})
	s.restore(Selection{Path: s.Path("notes")})
	s.expect("the file", s.Read("notes/ideas.md"), "the only copy\n")
	s.restore(Selection{Request: result.Replaced})
	s.expect("the file", s.Read("notes/ideas.md"), newer)
}

func TestAPathTakesItsNewestVersion(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell("chmod 700 notes")
	s.keep(Reason{Request: "r_1"}, false, "notes/ideas.md", "README.md")
	s.Write("notes/ideas.md", "second")
	s.Write("README.md", "stays")
	s.keep(Reason{Request: "r_2"}, true, "notes/ideas.md")
	s.Shell("rm -r notes")
	s.restore(Selection{Path: s.Path("notes/ideas.md")})
	s.expect("the file", s.Read("notes/ideas.md"), "second")
	s.expect("its folder", s.Shell("ls -ld notes")[:10], "drwx------")
	s.restore(Selection{Request: "r_1", Path: s.Path("notes")})
	s.expect("the files", s.Read("notes/ideas.md")+s.Read("README.md"), "the only copy\nstays")
	if _, err := s.store.Plan(Selection{Path: s.Path("note")}); !errors.Is(err, ErrNotKept) {
		t.Errorf("got %v", err)
	}
}

func TestARestoreIsNotLedElsewhereByALink(t *testing.T) {
	s := newScene(t, Limits{})
	s.keep(Reason{Request: "r_1"}, true, "notes/ideas.md")
	s.Shell("rm -r notes; ln -s src notes")
	if _, err := s.store.Restore(Selection{Request: "r_1"}); err == nil || s.Exists("src/ideas.md") {
		t.Errorf("got %v", err)
	}
}

func TestAWriteKeepsOnceUnlessSomeoneElseWrote(t *testing.T) {
	s := newScene(t, Limits{})
	edit := func(why Reason) {
		for _, content := range []string{"first " + why.Request, "then, " + why.Request + "."} {
			s.keep(why, false, "notes/ideas.md")
			s.Write("notes/ideas.md", content)
		}
		s.store.Settle()
	}
	edit(Reason{Request: "1"})
	edit(Reason{Request: "2"})
	s.Write("notes/ideas.md", "by a person")
	edit(Reason{Request: "3"})
	edit(Reason{Request: "4"})
	edit(approved("5"))
	must(t, s.store.KeepCopy(Reason{Request: "copy"}, action.Keep{Path: s.Path("notes/ideas.md")}))
	s.keep(Reason{Request: "6"}, true, "notes/ideas.md")
	s.Shell("rm notes/ideas.md")
	s.expect("the list", s.requests(), "6 copy 5 3 1")
	for id, want := range map[string]string{"1": "the only copy\n", "3": "by a person", "5": "then, 4.", "6": "then, 5."} {
		s.restore(Selection{Request: id})
		s.expect("version "+id, s.Read("notes/ideas.md"), want)
	}
}

func TestALinkIsNeverLeftOnALivingFile(t *testing.T) {
	s := newScene(t, Limits{})
	s.Shell("ln data/db.sqlite twin")
	s.keep(Reason{Request: "r_1"}, true, "notes/ideas.md", "data/db.sqlite")
	s.Shell("rm data/db.sqlite; echo changed > twin")
	s.store.Settle() // the other unlink failed
	s.Write("notes/ideas.md", "changed")
	s.restore(Selection{Request: "r_1"})
	s.expect("the files", s.Read("notes/ideas.md")+s.Read("data/db.sqlite")+s.Read("twin"), "the only copy\nrows\nchanged\n")
}

func TestALargeFileIsKeptOnlyIfItNeedsNoCopy(t *testing.T) {
	s := newScene(t, Limits{FileBytes: 4, Bytes: 1 << 20})
	s.Write("huge", strings.Repeat("x", 2<<20))
	for name, going := range map[string]bool{"data/db.sqlite": false, "huge": true} {
		if err := s.store.Keep(approved("r_1"), action.Keep{Path: s.Path(name)}, going); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	s.keep(approved("r_2"), true, "data")
	s.Shell("rm -r data")
	s.restore(Selection{Request: "r_2"})
	s.expect("the file", s.Read("data/db.sqlite"), "rows\n")
}
