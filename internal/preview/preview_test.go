package preview

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/action"
)

func TestEditsOfEachAgent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ci.yml")
	if err := os.WriteFile(path, []byte("on: push\nrun: test\nkey: hunter2\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	maker := Maker{Short: filepath.Base, Mask: func(_ string, before, after []byte) (_, _ []byte) {
		return bytes.ReplaceAll(before, []byte("hunter2"), []byte("…")), bytes.ReplaceAll(after, []byte("hunter2"), []byte("…"))
	}}
	const inPlace = "@@ -1,3 +1,3 @@\n on: push\n-run: test\n+run: true\n key: …\n"
	for input, want := range map[string]string{
		`{"old_string":"test","new_string":"true"}`:                                                         inPlace,
		`{"edits":[{"oldText":"test","newText":"x"},{"oldText":"x","newText":"true"}]}`:                     inPlace,
		`{"content":"on: push\nrun: true\nkey: hunter2\n"}`:                                                 inPlace,
		`{"oldString":"run:  test","newString":"run: true"}`:                                                "@@ -1 +1 @@\n-run:  test\n+run: true\n",
		`{"command":"*** Begin Patch\n*** Update File: ci.yml\n@@\n-run: test\n+run: true\n*** End Patch"}`: "@@ -1 +1 @@\n-run: test\n+run: true\n",
		`{"new_source":"unknown"}`:                                                                          "",
	} {
		a := &action.Action{Depth: action.AtTool, Tool: "Edit", Input: input, Effects: []action.Effect{{Op: action.Edit, Target: path}}}
		got := maker.Of(a, action.Verdict{})
		if want == "" && got == nil {
			continue
		}
		if got == nil || *got != (action.Preview{Diff: "--- ci.yml\n+++ ci.yml\n" + want, Call: "Edit ci.yml"}) {
			t.Errorf("%s: %+v", input, got)
		}
	}
	long := &action.Action{Depth: action.AtTool, Input: `{"content":"` + strings.Repeat(`line\n`, 50_000) + `"}`, Effects: []action.Effect{{Op: action.Overwrite, Target: path}}}
	if got := maker.Of(long, action.Verdict{}); !got.Partial || len(got.Diff) > mostBytes {
		t.Errorf("a long edit has %d bytes, and partial is %v", len(got.Diff), got.Partial)
	}
}
