package rules

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
	"wicket/internal/testkit"
)

// A sample is a command in three parts, of which the flags may come in any order, before or after the operands.
type sample struct{ head, flags, operands string }

var samples = []sample{
	{"rm", "-r -f", "notes"}, {"rm", "-f -v", "data/customers.sqlite"}, {"mv", "-f -v", "README.md notes/ideas.md"},
	{"git reset", "--hard -q", "HEAD"}, {"git clean", "-f -d -x", ""}, {"git push", "--force -q", "origin main"},
	{"cat", "-n -s", ".env"}, {"chmod", "-R -v", "777 src"}, {"kubectl delete", "--all --namespace=shop", "pods"},
	{"terraform destroy", "-auto-approve -no-color", ""}, {"npm publish", "--access=public", ""},
}

type speller struct{ *rand.Rand }

func (s speller) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s speller) words(c sample) []string {
	flags := strings.Fields(c.flags)
	s.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
	if len(flags) > 1 && len(flags[0]) == 2 && len(flags[1]) == 2 && s.IntN(2) == 0 {
		flags = append([]string{flags[0] + flags[1][1:]}, flags[2:]...)
	}
	before := s.IntN(len(flags) + 1)
	return slices.Concat(strings.Fields(c.head), flags[:before], strings.Fields(c.operands), flags[before:])
}

func (s speller) quote(word string) string {
	cut := s.IntN(len(word))
	a, b := word[:cut], word[cut:]
	return s.pick(word, "'"+word+"'", `"`+word+`"`, a+`\`+b, a+"''"+b, fmt.Sprintf(`%s$'\x%02x'%s`, a, b[0], b[1:]), a+"\\\n"+b,
		`"$(printf %s `+word+`)"`, "${nothing:-"+word+"}", a+"`printf %s "+b+"`")
}

func (s speller) script(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = s.quote(word)
	}
	line, last := strings.Join(quoted, " "), len(quoted)-1
	script := s.pick(line, "env A=1 "+line, "timeout 9 nice -n 1 "+line, "command "+line, "p="+words[0]+"; $p "+strings.Join(quoted[1:], " "),
		"all=("+line+`); "${all[@]}"`, `f() { "$@"; }; f `+line, "printf %s "+quoted[last]+" | xargs "+strings.Join(quoted[:last], " "))
	if s.IntN(8) == 0 {
		return "trap " + action.Quote([]string{script}) + " EXIT"
	}
	for range s.IntN(4) {
		text := action.Quote([]string{script})
		script = s.pick("( "+script+" )", "{ "+script+"; } 2>&1", "true && "+script, "bash -c "+text, "eval "+text, "bash <<< "+text,
			"for i in 1; do "+script+"; done", "if true; then "+script+"; fi", "printf %s "+text+" | bash", `echo "$( `+script+` )"`)
	}
	return script
}

// Bash, run among stand-ins that only print their words, shows that each respelling is the same command.
func TestRespellingNeverLowersALevel(t *testing.T) {
	e, bin := scene(t), t.TempDir()
	for _, name := range []string{"bash", "env", "timeout", "nice", "xargs", "printf"} {
		path, err := exec.LookPath(name)
		if err != nil {
			testkit.Lacks(t, err)
		}
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range samples {
		if err := os.WriteFile(filepath.Join(bin, strings.Fields(c.head)[0]), []byte("#!/bin/sh\necho \"${0##*/}\" \"$@\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for seed := range uint64(200) {
		s := speller{rand.New(rand.NewPCG(seed, 2))}
		c := samples[s.IntN(len(samples))]
		words := s.words(c)
		script := s.script(words)
		bash := exec.Command("bash", "-c", script)
		bash.Dir, bash.Env = bin, []string{"PATH=" + bin, "HOME=" + bin}
		if out, err := bash.Output(); err != nil || !slices.Equal(strings.Fields(string(out)), words) {
			t.Fatalf("seed %d: bash runs %q (%v), not %q, for\n%s", seed, out, err, words, script)
		}
		want := check(e, c.head+" "+c.flags+" "+c.operands).Level()
		if got := check(e, script).Level(); got < want || want < action.L2 {
			t.Errorf("seed %d: %s is %s, but this is %s:\n%s", seed, c.head, want, got, script)
		}
	}
}
