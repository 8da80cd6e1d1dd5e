package facts

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/BurntSushi/toml"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/testkit"
)

var packs = sync.OnceValue(func() (all Knowledge) {
	for _, name := range []string{"effects", "secrets", "git", "cloud", "infrastructure"} {
		var pack Knowledge
		if _, err := toml.DecodeFile("../packs/"+name+".toml", &pack); err != nil {
			panic(err)
		}
		all.Add(pack)
	}
	return all
})

// A scene is a scratch project and a Machine that watches it.
type scene struct {
	*testkit.Scene
	machine *Machine
	made    map[string]bool
}

func newScene(t testing.TB, setUp string, configure ...func(*Config)) *scene {
	s := &scene{Scene: testkit.NewScene(t), made: map[string]bool{}}
	s.Shell(setUp)
	config := Config{Dir: s.Dir, Env: s.Env, Knowledge: packs(), History: s}
	for _, change := range configure {
		change(&config)
	}
	s.machine = New(config)
	return s
}

func (s *scene) abs(name string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		return s.Home + rest
	}
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return s.Dir + "/" + name
}

func (s *scene) script() *View { return s.machine.View(&action.Action{Depth: action.AtScript}, false) }

func (s *scene) kernel(env ...string) *View {
	return s.machine.View(&action.Action{Depth: action.AtEffect, Env: env}, false)
}

// actor reads "agent", or a command line.
func actor(command string) Actor {
	words := strings.Fields(command)
	return Actor{Actor: action.Actor{PID: 7, Program: "/usr/bin/" + words[0], Argv: words, Agent: command == "agent"}}
}

// do applies effects written as "delete -r notes; rename a b", and returns the last one's outcomes.
func (s *scene) do(v *View, command, effects string) (outcomes []Outcome) {
	for text := range strings.SplitSeq(effects, ";") {
		words := append(strings.Fields(strings.Replace(text, " -r", "", 1)), "")
		effect := action.Effect{Op: action.Op(words[0]), Target: s.abs(words[1]), To: s.abs(words[2]), Recursive: strings.Contains(text, " -r")}
		if v.observed() {
			effect.Target = filepath.Clean(effect.Target)
		}
		outcomes = v.Apply(effect, actor(command))
		s.machine.Remember(v.Notes)
	}
	return outcomes
}

// expect checks that some outcome has the op and tags of want, such as "delete unique !ci".
// An empty want asks for no outcome.
func expect(t *testing.T, what string, outcomes []Outcome, want string) {
	t.Helper()
	var seen []string
	for _, o := range outcomes {
		has := " " + string(o.Op) + " " + o.Tags.String() + " "
		fits := want != ""
		for word := range strings.FieldsSeq(want) {
			name, negated := strings.CutPrefix(word, "!")
			fits = fits && strings.Contains(has, " "+name+" ") != negated
		}
		seen = append(seen, has)
		if fits {
			return
		}
	}
	if want != "" || len(outcomes) > 0 {
		t.Errorf("%s: want %q, got %q", what, want, seen)
	}
}

func (s *scene) Origin(path string, _ files.Stamp) (bool, []action.Base) { return s.made[path], nil }
func (*scene) OwnsCommit(string) bool                                    { return false }
func (*scene) WasPushed(string) bool                                     { return false }
