package reviewer

import "testing"

func TestAChatReplysContentIsTextOrParts(t *testing.T) {
	for written, want := range map[string]string{
		`"yes"`: "yes",
		`null`:  "",
		`[{"type":"thinking","thinking":[{"type":"text","text":"no"}]},{"type":"text","text":"y"},{"type":"text","text":"es"}]`: "yes",
	} {
		got, err := readOpenAI([]byte(`{"choices":[{"finish_reason":"stop","message":{"content":` + written + `}}]}`))
		if err != nil || got.text != want {
			t.Errorf("%s: got %q, %v", written, got.text, err)
		}
	}
	if _, err := readOpenAI([]byte(`{"choices":[{"message":{"content":7}}]}`)); err == nil {
		t.Error("a number passed for a reply")
	}
}
