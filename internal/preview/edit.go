package preview

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"wicket/internal/action"
	"wicket/internal/files"
)

//go:embed fields.toml
var fieldsText string

type fieldNames struct {
	Content, Patches []string
	Replacements     [][2]string
}

var fields = sync.OnceValue(func() (names fieldNames) {
	if _, err := toml.Decode(fieldsText, &names); err != nil {
		panic(err)
	}
	return names
})

// edit writes the diff of a file tool's call, and returns the call in short. That is "" if the change is not known.
func (d *draft) edit(a *action.Action) string {
	var paths, names []string
	for _, e := range a.Effects {
		if slices.Contains(action.Writes, e.Op) && !slices.Contains(paths, e.Target) {
			paths, names = append(paths, e.Target), append(names, d.Short(e.Target))
		}
	}
	var input map[string]any
	if paths == nil || json.Unmarshal([]byte(a.Input), &input) != nil {
		return ""
	}
	if patch, ok := firstText(input, fields().Patches); ok {
		d.patch(patch, paths)
	} else if len(paths) == 1 {
		d.change(paths[0], input)
	}
	if d.diff.Len() == 0 {
		return ""
	}
	return a.Tool + " " + action.Quote(names)
}

func firstText(object map[string]any, names []string) (string, bool) {
	for _, name := range names {
		if text, ok := object[name].(string); ok {
			return text, true
		}
	}
	return "", false
}

func (d *draft) change(path string, input map[string]any) {
	before, _ := files.ReadStart(path, largestFile+1)
	if content, ok := firstText(input, fields().Content); ok {
		d.compare(path, before, []byte(content))
		return
	}
	after, pairs := string(before), replacements(input)
	for _, pair := range pairs {
		if len(before) > largestFile || !strings.Contains(after, pair[0]) || pair[0] == "" && after != "" {
			// The tool may match more loosely, so each replacement is shown by itself.
			for _, pair := range pairs {
				d.compare(path, []byte(pair[0]+"\n"), []byte(pair[1]+"\n"))
			}
			return
		}
		// Where the text occurs twice, a tool either replaces both or fails.
		after = strings.ReplaceAll(after, pair[0], pair[1])
	}
	d.compare(path, before, []byte(after))
}

// replacements returns the pairs of old and new text in a tool's input, in their order.
func replacements(value any) (pairs [][2]string) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			pairs = append(pairs, replacements(inner)...)
		}
	case map[string]any:
		for _, names := range fields().Replacements {
			old, hasOld := value[names[0]].(string)
			if changed, ok := value[names[1]].(string); ok && hasOld {
				pairs = append(pairs, [2]string{old, changed})
			}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, replacements(value[key])...)
		}
	}
	return pairs
}

// patch shows each part of an apply_patch text as a change of its own. Such a patch has no line numbers to place it by.
func (d *draft) patch(patch string, paths []string) {
	var path string
	var before, after []byte
	flush := func() {
		d.compare(path, before, after)
		before, after = nil, nil
	}
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(header, "*** ") && strings.HasSuffix(header, " File"):
			flush()
			path = name
			if i := slices.IndexFunc(paths, func(full string) bool { return full == name || strings.HasSuffix(full, "/"+name) }); i >= 0 {
				path = paths[i]
			}
			if header != "*** Update File" {
				before, _ = files.ReadStart(path, largestFile+1)
			}
		case header == "*** Move to":
			d.write(fmt.Sprintf("%s moves to %q\n", d.name(path), name))
		case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "***"):
			flush()
		case line[0] == '+':
			after = append(after, line[1:]...)
		case line[0] == '-':
			before = append(before, line[1:]...)
		default:
			before, after = append(before, strings.TrimPrefix(line, " ")...), append(after, strings.TrimPrefix(line, " ")...)
		}
	}
	flush()
}
