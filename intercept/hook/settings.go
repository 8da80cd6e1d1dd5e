package hook

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"

	"wicket/intercept/agent"
	"wicket/internal/action"
	"wicket/internal/files"
)

// A handler is one command hook. Its fields are in the order that Codex hashes them.
type handler struct {
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
	Type    string `json:"type"`
}

// events are those of one run. A session sees inline commands by itself, as shells.
func (d *Dialect) events() []string {
	return strings.Fields(d.Events.Before + " " + strings.Join(d.Events.After, " ") + " " + d.Events.Prompt)
}

func (d *Dialect) lastingEvents() []string {
	return append(d.events(), strings.Fields(d.Events.Inline)...)
}

func (d *Dialect) handler(event string, argv []string) handler {
	line := action.Quote(argv)
	if event == d.Events.Before || event == d.Events.Inline {
		line += " || exit 2" // agents run the tool after any other failure, such as a binary that has gone
	}
	return handler{Command: line, Timeout: int64(d.LongestTimeout / d.TimeoutUnit), Type: "command"}
}

// trust returns the key and the hash under which Codex trusts the hook of a file's nth group.
func (h handler) trust(file, event string, group int) (key, hash string) {
	var name []rune
	for i, r := range event {
		if i > 0 && unicode.IsUpper(r) {
			name = append(name, '_')
		}
		name = append(name, unicode.ToLower(r))
	}
	identity := fmt.Sprintf(`{"event_name":%s,"hooks":[{"async":false,%s]}`, encode(string(name)), encode(h)[1:])
	return fmt.Sprintf("%s:%s:%d:0", file, string(name), group), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(identity)))
}

// settings are an agent's JSON, edited so that its order, layout and comments stay.
type settings struct {
	root hujson.Value
	mark []byte // a byte order mark, if it had one
}

func parseSettings(text []byte) (*settings, error) {
	plain := []byte(files.Text(text))
	s := &settings{}
	if mark, isUTF8 := bytes.CutSuffix(text, plain); isUTF8 {
		s.mark = mark
	}
	text = plain
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{\n}\n")
	}
	var err error
	s.root, err = hujson.Parse(text)
	if err == nil && s.root.Value.Kind() != '{' {
		err = errors.New("it is not a JSON object")
	}
	return s, err
}

func (s *settings) text() []byte { return slices.Concat(s.mark, s.root.Pack()) }

// member returns an object's member, which it first adds as empty if there is none. depth is for the indent.
func member[T hujson.ValueTrimmed](object *hujson.Object, name string, empty T, depth int) (T, error) {
	for _, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			found, ok := m.Value.Value.(T)
			if !ok {
				return found, fmt.Errorf("its %q is not of the kind that the agent documents", name)
			}
			return found, nil
		}
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: newLine(depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: []byte(" "), Value: empty},
	})
	return empty, nil
}

func newLine(depth int) []byte { return []byte("\n" + strings.Repeat("  ", depth)) }

// addHook appends one handler, in a group of its own unless the layout is flat, and returns its place.
func (s *settings) addHook(layout, event string, h handler) (group int, err error) {
	form := `{"hooks": [%s]}`
	if layout == agent.LayoutFlat {
		form = "%s"
		if _, err := member(s.root.Value.(*hujson.Object), "version", hujson.Int(1), 1); err != nil {
			return 0, err
		}
	}
	hooks, err := member(s.root.Value.(*hujson.Object), "hooks", &hujson.Object{AfterExtra: newLine(1)}, 1)
	if err != nil {
		return 0, err
	}
	groups, err := member(hooks, event, &hujson.Array{AfterExtra: newLine(2)}, 2)
	if err != nil {
		return 0, err
	}
	added, err := hujson.Parse(fmt.Appendf(newLine(3), form, encode(h)))
	groups.Elements = append(groups.Elements, added)
	return len(groups.Elements) - 1, err
}

// removeHooks takes out wicket's own handlers, and whatever that leaves empty. It returns them with their places.
func (s *settings) removeHooks(d *Dialect) (removed []placed) {
	flat := d.Lasting.Layout == agent.LayoutFlat
	for _, event := range d.lastingEvents() {
		list := "/hooks/" + event
		for group := s.length(list) - 1; group >= 0; group-- {
			handlers := fmt.Sprintf("%s/%d/hooks", list, group)
			for _, at := range slices.Backward(s.handlersIn(list, group, flat)) {
				var h handler
				found := s.root.Find(at).Clone()
				found.Standardize()
				if json.Unmarshal(found.Pack(), &h) != nil || !d.isOurs(h.Command) {
					continue
				}
				removed = append(removed, placed{h, event, group})
				switch {
				case s.length(handlers) > 1:
					s.remove(at)
				case s.length(list) > 1:
					s.remove(fmt.Sprintf("%s/%d", list, group))
				case s.length("/hooks") > 1 || flat: // Cursor wants the key
					s.remove(list)
				default:
					s.remove("/hooks")
				}
			}
		}
	}
	return removed
}

// handlersIn returns the pointers to the handlers of one entry in an event's list.
func (s *settings) handlersIn(list string, group int, flat bool) (pointers []string) {
	entry := fmt.Sprintf("%s/%d", list, group)
	if flat {
		return []string{entry}
	}
	for i := range s.length(entry + "/hooks") {
		pointers = append(pointers, fmt.Sprintf("%s/hooks/%d", entry, i))
	}
	return pointers
}

type placed struct {
	handler
	event string
	group int
}

func (d *Dialect) isOurs(line string) bool {
	binary, _, found := strings.Cut(line+" ", " "+Verb+" "+d.Agent+" ")
	return found && (strings.Contains(binary, "wicket") || strings.Contains(line, d.command("", false)[3]))
}

func (s *settings) length(pointer string) int {
	switch value := cmp.Or(s.root.Find(pointer), &hujson.Value{}).Value.(type) {
	case *hujson.Array:
		return len(value.Elements)
	case *hujson.Object:
		return len(value.Members)
	}
	return 0
}

// remove takes out a value, and keeps the comments in and around it before the bracket that closes its parent.
func (s *settings) remove(pointer string) {
	gone := s.root.Find(pointer)
	var kept []byte
	keep := func(extra hujson.Extra) {
		if len(bytes.TrimSpace(extra)) > 0 {
			kept = append(append(kept, bytes.TrimRight(extra, " \t\r\n")...), '\n')
		}
	}
	keepAll := func(v *hujson.Value) {
		for inner := range v.All() {
			keep(inner.BeforeExtra)
			keep(*cmp.Or(closingOf(inner), new(hujson.Extra)))
			keep(inner.AfterExtra)
		}
	}
	parent := s.root.Find(pointer[:strings.LastIndex(pointer, "/")])
	switch within := parent.Value.(type) {
	case *hujson.Array:
		keepAll(gone)
		at, _ := strconv.Atoi(path.Base(pointer))
		within.Elements = slices.Delete(within.Elements, at, at+1)
	case *hujson.Object:
		for at := range within.Members {
			if m := &within.Members[at]; &m.Value == gone {
				keepAll(&m.Name)
				keepAll(gone)
				within.Members = slices.Delete(within.Members, at, at+1)
				break
			}
		}
	}
	*closingOf(parent) = append(kept, *closingOf(parent)...)
}

// closingOf returns the space before the closing bracket of an array or an object, or nil.
func closingOf(v *hujson.Value) *hujson.Extra {
	switch value := v.Value.(type) {
	case *hujson.Array:
		return &value.AfterExtra
	case *hujson.Object:
		return &value.AfterExtra
	}
	return nil
}

// plugin returns the source of the agent's plugin.
func (d *Dialect) plugin(argv []string) []byte {
	shared, _ := agent.ReadFile("plugin.js")
	own, _ := agent.ReadFile(d.Plugin)
	return append(bytes.Replace(shared, []byte("WICKET_COMMAND"), []byte(encode(argv)), 1), own...)
}
