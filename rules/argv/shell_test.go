package argv

import (
	"strings"
	"testing"
)

func TestScript(t *testing.T) {
	for line, want := range map[string]string{
		"bash -c S": "S", "zsh -lc S x": "S", "bash -c -l S": "S", "bash --norc -o pipefail -ec S": "S", "sh -c -- S": "S",
		"bash --rcfile c -c S": "S", "bash script -c S": "", "bash -i": "", "python -c S": "",
	} {
		argv := strings.Fields(line)
		if got, ok := Script(argv[0], argv); ok != (want != "") || ok && got != want {
			t.Errorf("%s: %q, %v", line, got, ok)
		}
	}
}
