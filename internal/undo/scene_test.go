package undo

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

type scene struct {
	*testkit.Scene
	t     testing.TB
	state string
	store *Store
}

func newScene(t testing.TB, limits Limits) *scene {
	s := &scene{Scene: testkit.NewScene(t), t: t, state: t.TempDir()}
	s.store = Open(s.state, limits)
	t.Cleanup(func() {
		must(t, s.store.Close())
		s.Shell("chmod -R u+rwX .")
	})
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func approved(id string) Reason { return Reason{Request: id, Approved: true} }

func (s *scene) keep(why Reason, going bool, names ...string) {
	s.t.Helper()
	for _, name := range names {
		must(s.t, s.store.Keep(why, action.Keep{Path: s.Path(name)}, going))
	}
}

func (s *scene) restore(sel Selection) Result {
	s.t.Helper()
	result, err := s.store.Restore(sel)
	must(s.t, err)
	return result
}

func (s *scene) requests() string {
	records, err := s.store.List()
	must(s.t, err)
	var ids []string
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return strings.Join(ids, " ")
}

func (s *scene) expect(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("%s is\n%s\nwant\n%s", what, got, want)
	}
}

// tree describes every name outside .git: its mode, content, time and other names.
func (s *scene) tree() string {
	var out strings.Builder
	firstName := map[uint64]string{}
	must(s.t, filepath.WalkDir(s.Dir, func(path string, found fs.DirEntry, err error) error {
		must(s.t, err)
		if found.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := found.Info()
		must(s.t, err)
		name := strings.TrimPrefix(path, s.Dir)
		target, _ := os.Readlink(path)
		fmt.Fprintf(&out, "%q %v %s", name, info.Mode(), target)
		if inode := stampOf(info).inode; info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			if firstName[inode] == "" {
				firstName[inode] = name
			}
			fmt.Fprintf(&out, " %.6x %d %q", sha256.Sum256(content), info.ModTime().UnixNano(), firstName[inode])
		}
		out.WriteByte('\n')
		return nil
	}))
	return out.String()
}
