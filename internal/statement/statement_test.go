package statement

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wicket/internal/action"
)

const whole = `# wicket: evidence = notes/ was merged into docs/guide.md
# wicket: rejected_options = move it to an archive folder
# wicket: missing_evidence = whether anything links to it
# wicket: stop_conditions = max_files 3
`

func TestSplit(t *testing.T) {
	want := &action.Statement{
		Evidence: "notes/ was merged into docs/guide.md", RejectedOptions: "move it to an archive folder",
		MissingEvidence: "whether anything links to it", StopConditions: "max_files 3", Limits: action.Limits{MaxFiles: 3},
	}
	for script, command := range map[string]string{
		whole + "rm -rf notes":                                                    "rm -rf notes",
		"\n" + whole + "\nrm -rf notes\n":                                         "rm -rf notes\n",
		"# tidy up\n" + whole + "rm -rf notes":                                    "# tidy up\nrm -rf notes",
		"cd docs\n" + whole + "rm -rf notes":                                      "cd docs\nrm -rf notes",
		"cd docs &&\n" + whole + "rm -rf notes":                                   "cd docs &&\nrm -rf notes",
		"for f in a b; do\n" + whole + "rm $f\ndone":                              "for f in a b; do\nrm $f\ndone",
		whole + "rm 'unclosed":                                                    "rm 'unclosed",
		strings.ReplaceAll(whole, "\n", "\r\n") + "rm x":                          "rm x",
		strings.NewReplacer("# wicket: ", "\t#wicket:", " =", ":").Replace(whole): "",
	} {
		got, statement, err := Split(script)
		if got != command || err != nil || !reflect.DeepEqual(statement, want) {
			t.Errorf("%q: got %q, %+v, %v", script, got, statement, err)
		}
	}
}

// What the shell would not read as a comment must stay in the command that is shown and bound.
func TestTextIsNoStatement(t *testing.T) {
	for _, script := range []string{
		"rm -rf notes",
		"\n rm -rf notes # wicket: evidence = none",
		"cat >AGENTS.md <<EOF\n" + whole + "EOF\nrm x",
		"cat <<EOF\n# wicket: evidence = $(rm -rf notes)\nEOF",
		"echo \"\n# wicket: evidence = \"; rm -rf notes",
		"echo a\\\n# wicket: evidence = x; rm -rf notes",
		"echo `true\n# wicket: evidence = x`; rm -rf notes",
		"\r# wicket: evidence = x; rm -rf notes",
	} {
		if got, statement, err := Split(script); got != script || statement != nil || err != nil {
			t.Errorf("%q: got %q, %+v, %v", script, got, statement, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"move it to an archive folder", "", "rejected_options is missing"},
		{"move it to an archive folder", "...", "rejected_options is missing"},
		{"move it to an archive folder", "None.", "rejected_options must name"},
		{"# wicket: evidence", "# evidence", "evidence is missing"},
		{"# wicket: evidence", "# wicket: level = L0\n# wicket: evidence", `"level" is not a field`},
		{whole, Template + "\n", "evidence still holds a placeholder"},
		{"max_files 3", "if anything looks wrong", "cannot observe"},
		{"max_files 3", "max_files 3 or an error", "cannot observe"},
		{"max_files 3", "only if tests pass", "cannot observe"},
		{"max_files 3", "max_files -1", "cannot observe"},
		{"max_files 3", "max_files 0", "at least 1"},
		{"max_files 3", "max_files 1.5", "whole number"},
		{"max_files 3", "max_seconds 3 MB", "whole number"},
		{"max_files 3", "max_bytes 99999999999999999999", "whole number"},
		{"max_files 3", "only [a", "not a valid glob"},
	} {
		command, statement, err := Split(strings.Replace(whole, c.old, c.new, 1) + "rm x")
		if err == nil || !strings.Contains(err.Error(), c.want) || statement != nil || !strings.HasSuffix(command, "rm x") {
			t.Errorf("%q: got %q, %+v, %v", c.new, command, statement, err)
		}
	}
}

func TestConditions(t *testing.T) {
	for text, want := range map[string]action.Limits{
		"max_files=3,max_seconds: 60s":                {MaxFiles: 3, MaxSeconds: 60},
		"max_files 9 files; MAX_FILES 4.":             {MaxFiles: 4},
		"max_bytes 1.5 KB and only notes/**":          {MaxBytes: 1536, Only: []string{"notes/**"}},
		"max_bytes 2GiB max_bytes 100 bytes":          {MaxBytes: 100},
		`only {a,b}/*.md, only "my notes/*" only 'c'`: {Only: []string{"{a,b}/*.md", "my notes/*", "c"}},
	} {
		if got, err := parseConditions(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestAStatementNeverChangesItsCommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		command := "x" + rapid.StringOf(rapid.RuneFrom([]rune("ab #\\\n'\"`$(){}<;"))).Draw(t, "command")
		if got, _, err := Split(whole + command); got != command || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
