package hook

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wicket/intercept/agent"
	"wicket/internal/action"
)

func writes(t agent.Tool) bool { return t.Overwrites+t.Edits+t.Deletes+t.Patches != "" }

// describe fills in what a call does. A call that has none of the fields that say so is an error: the agent has changed.
func describe(t agent.Tool, a *action.Action, fields map[string]any, pathPrefix string) error {
	values := func(names string) (found []string) {
		for name := range strings.FieldsSeq(names) {
			found = append(found, texts(fields[name])...)
		}
		return found
	}
	needed := strings.Fields(strings.Join([]string{t.Runs, t.Reads, t.Overwrites, t.Edits, t.Deletes, t.Patches}, " "))
	if len(needed) > 0 && values(strings.Join(needed, " ")+" "+t.Fetches) == nil {
		return fmt.Errorf("its input has no text in %q", needed[0])
	}
	path := func(written string) string { return absolute(strings.TrimPrefix(written, pathPrefix), a.Dir) }
	add := func(names string, ops ...action.Op) {
		for _, written := range values(names) {
			for _, op := range ops {
				a.Effects = append(a.Effects, action.Effect{Op: op, Target: path(written)})
			}
		}
	}
	if commands := values(t.Runs); commands != nil {
		*a = action.Action{Depth: action.AtScript, Script: oneScript(commands), Dir: path(strings.Join(values(t.In), ""))}
		return nil
	}
	add(t.Reads+" "+t.Uploads, action.Read)
	for _, written := range values(t.Deletes) {
		a.Effects = append(a.Effects, action.Effect{Op: action.Delete, Target: path(written), Recursive: true})
	}
	add(t.Overwrites, action.Overwrite)
	add(t.Edits, action.Read, action.Edit)
	if t.Searches != "" {
		a.Effects = searched(values(t.Searches), path)
		for _, glob := range values(t.Among) {
			a.Effects = append(a.Effects, action.Effect{Op: action.Read, Target: path(strings.Join(values(t.Searches), "")), Among: glob})
		}
	}
	for _, patch := range values(t.Patches) {
		a.Effects = append(a.Effects, patched(patch, path)...)
	}
	for _, text := range values(t.Fetches) {
		for word := range strings.FieldsSeq(text) {
			at := strings.Index(strings.ToLower(word), "http")
			if strings.HasPrefix(word, "ws") {
				at = 0
			}
			if at >= 0 && strings.Contains(word[at:], "://") {
				a.Effects = append(a.Effects, action.Effect{Op: action.Fetch, Target: strings.TrimRight(word[at:], `.,;)>"'`)})
			}
		}
	}
	return nil
}

// oneScript joins commands that each get a shell of their own.
func oneScript(commands []string) string {
	if len(commands) == 1 {
		return commands[0]
	}
	return "(\n" + strings.Join(commands, "\n)\n(\n") + "\n)"
}

// searched takes a folder whole only if it is hidden: these tools skip hidden and ignored files unless sent to them.
func searched(places []string, path func(string) string) (effects []action.Effect) {
	if len(places) == 0 {
		return []action.Effect{{Op: action.Read, Target: path("")}}
	}
	for _, place := range places {
		matches, _ := filepath.Glob(path(place))
		for _, match := range append(matches, path(place)) {
			hidden := strings.HasPrefix(filepath.Base(match), ".") && match != path("")
			effects = append(effects, action.Effect{Op: action.Read, Target: match, Recursive: hidden})
		}
	}
	return effects
}

func patched(patch string, path func(string) string) (effects []action.Effect) {
	var updated string
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch name = strings.TrimSpace(name); header {
		case "*** Add File":
			effects = append(effects, action.Effect{Op: action.Overwrite, Target: path(name)})
		case "*** Delete File":
			effects = append(effects, action.Effect{Op: action.Delete, Target: path(name)})
		case "*** Update File":
			updated = path(name)
			effects = append(effects, action.Effect{Op: action.Read, Target: updated}, action.Effect{Op: action.Edit, Target: updated})
		case "*** Move to":
			effects = append(effects, action.Effect{Op: action.Rename, Target: updated, To: path(name)})
		}
	}
	return effects
}

// absolute reads a path as the agents' file tools do.
func absolute(path, dir string) string {
	if strings.HasPrefix(path, "file://") {
		path = fileOf(path)
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(os.Getenv("HOME"), path[1:])
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// fileOf reads a file URL as browsers and Node do, which is more leniently than net/url.
func fileOf(address string) string {
	address = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(strings.TrimRight(address, " "))
	address = address[len("file://"):strings.IndexAny(address+"?", "?#")]
	_, path, _ := strings.Cut(address, "/")
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	return "/" + path
}

// ShellTool returns the name and the input with which the agent runs a command.
func (d *Dialect) ShellTool(command string) (name string, input map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(d.Tools)) {
		if field := d.Tools[name].Runs; field != "" {
			return name, map[string]any{strings.Fields(field)[0]: command}
		}
	}
	return "", nil
}
