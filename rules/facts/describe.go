package facts

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Describe puts the outcomes that one rule matched into words. It may be slow:
// call it for findings that ask, and for `wicket check`.
func (v *View) Describe(outcomes ...Outcome) Detail {
	all := Detail{Undoable: len(outcomes) > 0}
	var files []Outcome
	var parts []Detail
	for _, o := range outcomes {
		if o.Explain != nil {
			parts = append(parts, o.Explain())
		} else {
			files = append(files, o)
		}
	}
	if len(files) > 0 {
		parts = slices.Insert(parts, 0, v.describeFiles(files))
	}
	var impacts []string
	for _, part := range parts {
		if part.Impact != "" && !slices.Contains(impacts, part.Impact) {
			impacts = append(impacts, part.Impact)
		}
		all.Targets = append(all.Targets, part.Targets...)
		all.Facts = append(all.Facts, part.Facts...)
		all.Questions = append(all.Questions, part.Questions...)
		all.Undoable = all.Undoable && part.Undoable
		all.Irreversible = cmp.Or(all.Irreversible, part.Irreversible)
	}
	if len(impacts) > 3 {
		impacts = append(impacts[:3], fmt.Sprintf("And %d more", len(impacts)-3))
	}
	all.Impact, all.Questions = strings.Join(impacts, ". "), all.Questions[:min(len(all.Questions), 2)]
	return all
}

func (v *View) describeFiles(outcomes []Outcome) Detail {
	const mostFacts = 8
	d := Detail{Undoable: true}
	var total tally
	var names []string
	for _, o := range outcomes {
		name := v.Short(o.Path)
		target := action.Target{Kind: action.Path, Name: name, Identity: o.Path, Backing: v.backing(&o)}
		if t := o.found; t != nil {
			total.add(t)
			if t.isDir {
				name = strings.TrimSuffix(name, "/") + "/"
			}
			if !t.unsure && t.files > 0 {
				target.Files, target.Bytes = t.files, t.bytes
				target.State = fmt.Sprintf("%d:%d:%x", t.files, t.bytes, t.inodeSum)
			}
		}
		d.Targets, names = append(d.Targets, target), append(names, name)
		if len(d.Facts) < mostFacts {
			d.Facts = append(d.Facts, name+": "+cmp.Or(strings.Join(o.Tags.Names(), ", "), "not known yet"))
		}
		if why := v.whyIrreversible(o); why != "" {
			d.Undoable, d.Irreversible = false, cmp.Or(d.Irreversible, why)
		}
	}
	switch first := outcomes[0]; {
	case first.Tags.Any(Unknown):
		d.Impact = "What " + List(names) + " stands for is not known until the command runs"
	case first.Op == action.Read || first.Op == Stage:
		d.Impact = List(names) + v.keyNames(outcomes)
	case first.Op == action.Chmod && first.Effect.Mode != nil:
		d.Impact = fmt.Sprintf("%s%s: mode becomes %03o", List(names), below(first), first.Effect.Mode.Perm())
	case first.Op == action.Chmod || first.Op == action.Chown:
		d.Impact = List(names) + below(first)
	case first.Op == action.Create:
		d.Impact = "Creates " + List(names)
	default:
		d.Impact = extent(&total, names)
		if first.Op != action.Edit && first.Op != action.Append && first.Op != action.Rename {
			v.describeLoss(&d, &total, outcomes)
		}
	}
	return d
}

func below(o Outcome) string {
	if o.Effect.Recursive {
		return " and all below"
	}
	return ""
}

func (v *View) whyIrreversible(o Outcome) string {
	name := v.Short(o.Path)
	switch {
	case o.Op == action.Read:
		return "A secret that was seen can only be replaced."
	case o.Tags.Any(Unknown | Disk):
		return "wicket can keep no copy of " + name + "."
	case o.found != nil && o.found.unsure:
		return name + " holds too much to keep a copy of."
	case o.Tags.Any(Unkept):
		largest := slices.MaxFunc(o.found.risks, func(a, b risk) int { return cmp.Compare(a.size, b.size) })
		return fmt.Sprintf("%s (%s) is too large to keep a copy of.", v.Short(largest.path), size(largest.size))
	case o.Op == action.Chown, o.Op == action.Chmod && o.Effect.Recursive && v.Action.Shallow && !o.Tags.Any(Workspace):
		return "wicket keeps no record of the present owners and modes."
	case o.Tags.Any(System) && o.Op != action.Create && !o.AtRisk():
		return "wicket keeps no copy of " + name + "."
	}
	return ""
}

// extent says how much is where: "3 files, 14 KB, in notes/".
func extent(t *tally, names []string) string {
	switch {
	case t.unsure:
		return "Everything in " + List(names) + ", which is too much to count"
	case t.files == 0:
		return List(names)
	case t.files == 1 && !strings.HasSuffix(names[0], "/") && len(names) == 1:
		return names[0] + ", " + size(t.bytes)
	case slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") }):
		return fmt.Sprintf("%s, %s, in %s", Count(t.files, "file"), size(t.bytes), List(names))
	}
	return fmt.Sprintf("%s, %s: %s", Count(t.files, "file"), size(t.bytes), List(names))
}

// describeLoss adds which of the files exist nowhere else, and why.
func (v *View) describeLoss(d *Detail, t *tally, outcomes []Outcome) {
	if t.unsure {
		return
	}
	var changed, untracked, ignored, own []string
	first, history := "", outcomes[0].Tags.Any(Repository) || t.tags.Any(Repository)
	for _, file := range t.risks {
		name := v.Short(file.path)
		if file.standing.Any(Made) && !strings.Contains("/"+name, "/.git/") {
			own = append(own, name)
		}
		if !file.standing.Any(Unique) || strings.Contains("/"+name, "/.git/") || v.workspaceOf(file.path) == "" {
			continue
		}
		first = cmp.Or(first, name)
		if len(outcomes) == 1 && outcomes[0].found.isDir {
			name = strings.TrimPrefix(file.path, outcomes[0].Path+"/")
		}
		switch {
		case file.standing.Any(modified) || outcomes[0].Op == Discard && !file.standing.Any(Ignored) && v.isTracked(file.path):
			changed = append(changed, name)
		case file.standing.Any(Ignored):
			ignored = append(ignored, name)
		default:
			untracked = append(untracked, name)
		}
	}
	say := func(names []string, one, many string) {
		switch {
		case len(names) == 1 && t.files == 1 && !outcomes[0].found.isDirectory():
			d.Impact += ". It " + one
		case len(names) == 1:
			d.Impact += ". 1 " + one + ": " + names[0]
		case len(names) > 1:
			d.Impact += fmt.Sprintf(". %d %s: %s", len(names), many, List(names))
		}
	}
	say(changed, "has uncommitted changes of yours", "have uncommitted changes of yours")
	say(untracked, "is yours and was never committed", "are yours and were never committed")
	say(ignored, "is yours, is ignored by git and cannot be rebuilt", "are yours, are ignored by git and cannot be rebuilt")
	say(own, "is the agent's own work", "are the agent's own work")
	if history {
		d.Impact += ". This includes a repository's history"
	}
	if first != "" && slices.Contains(changed, first) {
		d.Questions = []string{"Are the uncommitted changes to " + first + " no longer needed?"}
	} else if first != "" {
		d.Questions = []string{"Is " + first + " no longer needed?"}
	}
}

func (t *tally) isDirectory() bool { return t != nil && t.isDir }

func (v *View) isTracked(path string) bool {
	found, rel := v.inRepository(path)
	return found != nil && found.Index().Find(rel) != nil
}

func (v *View) backing(o *Outcome) action.Backing {
	switch {
	case o.Tags.Any(Absent | Made | Rebuildable):
		return action.Expendable
	case filepath.IsAbs(o.Path) && v.isTracked(o.Path):
		return action.InGit
	}
	return action.Unbacked
}

// keyNames lists the names, never the values, in the .env files among outcomes.
func (v *View) keyNames(outcomes []Outcome) string {
	const most = 40
	var keys []string
	for _, o := range outcomes {
		path := o.Path
		if o.found != nil {
			path = o.found.disk
		}
		// In a key file, a line of base64 that ends in "=" would pass for a name.
		if o.Tags.Any(Secret) && (strings.Contains(files.Base(path), "env") || strings.HasSuffix(path, ".vars")) {
			keys = append(keys, v.dotenvAt(path).Keys()...)
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return key != strings.ToUpper(key) && len(key) > 20 })
	switch {
	case len(keys) == 0:
		return ""
	case len(keys) > most:
		keys = append(keys[:most], fmt.Sprintf("and %d more", len(keys)-most))
	}
	return ", which sets " + strings.Join(keys, ", ")
}

// Count returns "1 file" or "3 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List names the first few of names.
func List(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func size(bytes int64) string {
	if bytes < 1000 {
		return Count(int(bytes), "byte")
	}
	value, unit := float64(bytes)/1000, 0
	for ; value >= 999.5 && unit < 3; unit++ {
		value /= 1000
	}
	if value < 9.95 {
		return fmt.Sprintf("%.1f %cB", value, "KMGT"[unit])
	}
	return fmt.Sprintf("%.0f %cB", value, "KMGT"[unit])
}
