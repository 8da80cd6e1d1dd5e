package hook

import (
	"strings"
	"testing"

	"wicket/intercept/agent"
)

func TestRemovingAHookKeepsEveryComment(t *testing.T) {
	for text, pointer := range map[string]string{
		"{\"hooks\":{\"e\":[\n{\"command\":\"./a.sh\"} // keep\n]}}": "/hooks/e/1",
		"{\"hooks\":{\"e\":[\n// keep\n]}}":                          "/hooks",
		"{\"a\":1, // keep\n}":                                       "/hooks",
	} {
		s, err := parseSettings([]byte(text))
		if err == nil {
			_, err = s.addHook(agent.LayoutFlat, "e", handler{Command: "wicket hook x"})
		}
		if err == nil {
			s, err = parseSettings(s.text())
		}
		if err != nil {
			t.Fatal(err)
		}
		s.remove(pointer)
		if _, err := parseSettings(s.text()); err != nil || !strings.Contains(string(s.text()), "// keep") || strings.Contains(string(s.text()), "wicket") {
			t.Errorf("%q became %q, %v", text, s.text(), err)
		}
	}
}
