package rules

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
)

func wholePacks(t *testing.T) []*file {
	t.Helper()
	paths, _ := fs.Glob(packFiles, "packs/*.toml")
	var files []*file
	for _, path := range paths {
		text, _ := packFiles.ReadFile(path)
		if f, err := decode(path, text); err != nil {
			t.Error(err)
		} else {
			files = append(files, f)
		}
	}
	return files
}

func TestExamples(t *testing.T) {
	e := scene(t)
	ids := map[string]bool{}
	for _, f := range wholePacks(t) {
		t.Run(f.path[len("packs/"):], func(t *testing.T) {
			for _, r := range f.Rules {
				if ids[r.ID] {
					t.Errorf("%s: another rule has this id", r.ID)
				}
				ids[r.ID] = true
				if r.level >= action.L2 && (len(r.Safer) == 0 || len(r.Examples.Matches) == 0 || r.Title == "") {
					t.Errorf("%s: a rule that asks needs a title, a safer alternative and an example", r.ID)
				}
				if err := e.checkRule(e.policy.Load(), r); err != nil {
					t.Errorf("%s: %v", r.ID, err)
				}
			}
		})
	}
}

// The index is made from the packs' text, so it must agree with what decoding finds.
func TestIndexFindsEveryBlock(t *testing.T) {
	tables := 0
	for _, f := range wholePacks(t) {
		tables += len(f.Rules) + len(f.Programs)
	}
	if tables != len(builtIn().blocks) {
		t.Errorf("the packs have %d tables, but split into %d blocks", tables, len(builtIn().blocks))
	}
	for _, b := range builtIn().blocks {
		var names []string
		for _, p := range b.decoded().Programs {
			names = slices.Concat(p.names...)
		}
		for _, r := range b.decoded().Rules {
			if r.summary().Kind != b.key {
				t.Errorf("%s is indexed by %q", r.ID, b.key)
			}
			if b.words("id")[0] != r.ID || !slices.Equal(b.words("when"), r.When) || !slices.Equal(b.words("effect"), r.Effect) {
				t.Errorf("%s: its text is read otherwise than it decodes", r.ID)
			}
			for _, p := range r.match {
				names = append(names, p.program...)
			}
		}
		for _, name := range names {
			if name != "[" {
				name = strings.NewReplacer("[-_]", "-").Replace(name)
			}
			if !slices.Contains(blocksAbout(name), b) {
				t.Errorf("%s: the index does not lead from %q to its table", b.path, name)
			}
		}
	}
}
