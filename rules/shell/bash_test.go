package shell

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// A scripter makes up scripts whose only effect is to call "rec".
type scripter struct{ *rand.Rand }

func (s scripter) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s scripter) words() string {
	var text string
	for range 1 + s.IntN(3) {
		text += " " + s.word() + s.pick("", "", s.word())
	}
	return text
}

func (s scripter) word() string {
	return s.pick(`p`, `'q r'`, `"s\"t"`, `u\ v`, `$'w\x41'`, `""`, `$x`, `"$x"`, `${y}`, `"${y#?}"`, `${z:-k l}`, `"${x/a/o}"`, `{m,n}`, `{1..2}`,
		`*.txt`, `"*".txt`, `sub/?.md`, `$(echo $x)`, `"$(printf '%s-' 1 2)"`, "`echo h`", `$((2*3))`, `"${list[@]}"`, `${list[1]}`, `"$@"`, `$#`, `$(basename /i/j)`)
}

func (s scripter) statement(depth int) string {
	if depth == 0 {
		return s.pick("rec"+s.words(), "rec"+s.words(), "E=1 rec"+s.words(), `x=`+s.pick(`a`, `'a b'`, `"$y"`, `$x$y`), `y+=c`, `export E=2`, `unset E`,
			`list=(`+s.words()+` f g)`, `cd "$HOME/sub"`, `cd ~`, `set --`+s.words(), `eval "rec \$x 'e f'"`, `read -r x y <<< "1 2 3"`)
	}
	a, b := s.statement(depth-1), s.statement(s.IntN(depth))
	return s.pick(a+"; "+b, a+"\n"+b, a+" && "+b, "( "+a+" ); "+b, "{ "+a+"; "+b+"; }", "for x in"+s.words()+" z; do "+a+"; done",
		"f"+string(rune('0'+depth))+"() { local y=loc; "+a+"; }; f"+string(rune('0'+depth))+s.words(), `: "$( `+a+` )"`,
		`printf '%s\n' 'i j' k | while read -r y; do `+s.statement(0)+"; done")
}

// Real bash is the oracle: the reader must find the same commands, with the same words, folder and environment.
func TestAgreesWithBash(t *testing.T) {
	root := folder(t)
	const start = "x=a; y='b c'; z=; list=(d 'e f')\n"
	const rec = `exec 3>&1; rec() { { printf %s "${PWD#$HOME}$(printenv E)"; for word; do printf '<%s>' "$word"; done; echo; } >&3; }` + "\n"
	for seed := range uint64(150) {
		script := start + scripter{rand.New(rand.NewPCG(seed, 1))}.statement(3)
		bash := exec.Command("bash", "-c", rec+script)
		bash.Dir, bash.Env = root, []string{"HOME=" + root, "PATH=/usr/bin:/bin", "LC_ALL=C"}
		want, err := bash.Output()
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, script)
		}
		if got := unlines(follow(root, "", script).calls); got != string(want) {
			t.Errorf("seed %d: %s\ngot:\n%sbash:\n%s", seed, strings.TrimPrefix(script, start), got, want)
		}
	}
}
