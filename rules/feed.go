package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// feed runs a wrapped command, with the items that a program such as xargs adds.
func (u appliedForm) feed(s *site, cmd *shell.Command) {
	c := u.call
	if u.Feeds == "" {
		c.printed = append(c.printed, s.Run(cmd))
		return
	}
	placeholder := u.last(u.Placeholder)
	if placeholder == "" && (u.Feeds == "files" || c.args.Has("-i")) && slices.ContainsFunc(cmd.Args, func(word string) bool { return strings.Contains(word, "{}") }) {
		placeholder = "{}"
	}
	cmd.Stdin, cmd.Piped = shell.Stream{}, false
	items := []string{shell.Hole}
	if s.needsItems(cmd.Args) {
		items = u.items(placeholder != "")
	}
	c.runEach(s, cmd, placeholder, items)
}

// needsItems reports whether it is worth finding out what a command will be given.
func (s *site) needsItems(args []string) bool {
	t := s.policy.Tool(files.Base(args[0]))
	return !s.textOnly && slices.ContainsFunc(t.Forms, func(f *policy.Form) bool {
		return s.shallow && (f.Prints != nil || f.Searches != nil || f.Sends != nil || f.Packs != nil) || f.Deletes != nil || f.Edits != nil || f.Overwrites != nil ||
			f.Moves != nil || f.Copies != nil || f.Chmods != nil || f.Chowns != nil || f.Script != nil || f.Runs != nil
	}) || !s.textOnly && (t.Level > action.L0 && t.Described || t.Name == "git")
}

func (u appliedForm) items(wholeLines bool) []string {
	c := u.call
	if at := slices.Index(c.Args, ":::"); at >= 0 {
		return c.Args[at+1:]
	}
	text := c.Stdin.String()
	if file := c.args.Values("-a"); len(file) > 0 {
		text = c.scope.reader.Content(c.scope, c.Path(file[0])).String()
	} else if u.Feeds == "files" || !c.Piped {
		return []string{shell.Hole}
	}
	if wholeLines || strings.Contains(text, "\x00") || c.args.Has("-0") || c.args.Has("-d") {
		return strings.FieldsFunc(text, func(r rune) bool { return r == 0 || r == '\n' })
	}
	if items, err := argv.SplitWords(text); err == nil && strings.ContainsAny(text, `"'\`) {
		return items
	}
	return strings.Fields(text)
}

// maxSingly is how many items a command is followed for one by one. For more, they are added at once or left unknown.
const maxSingly = 2000

// runEach runs cmd with items in place of the placeholder, or after its words if there is none.
func (c *invocation) runEach(s *site, cmd *shell.Command, placeholder string, items []string) {
	run := func(args []string) {
		next := *cmd
		next.Args = args
		c.printed = append(c.printed, s.Run(&next))
	}
	defer func(outer bool) { s.sweeping = outer }(s.sweeping)
	s.sweeping = s.sweeping || s.isSweep(items[:min(len(items), 64)])
	last := len(cmd.Args) - 1
	uses := func(word string) bool { return strings.Contains(word, placeholder) }
	switch {
	case len(items) == 0 && s.reader.Opaque: // an earlier command may make what it finds, so its rules still apply
		c.runEach(s, cmd, placeholder, []string{"/tmp/" + shell.Hole})
	case len(items) == 0:
		c.level = action.L1 // the real search may look further, as grep does into .git
		run(slices.DeleteFunc(slices.Clone(cmd.Args), func(word string) bool { return placeholder != "" && word == placeholder }))
	case placeholder == "":
		run(slices.Concat(cmd.Args, items))
	case len(items) > maxSingly && cmd.Args[last] == placeholder && !slices.ContainsFunc(cmd.Args[:last], uses):
		run(slices.Concat(cmd.Args[:last], items))
	case len(items) > maxSingly:
		c.runEach(s, cmd, placeholder, []string{shell.Hole})
	default:
		for _, item := range items {
			args := make([]string, len(cmd.Args))
			for i, word := range cmd.Args {
				args[i] = strings.ReplaceAll(word, placeholder, item)
			}
			run(args)
		}
	}
}

func (c *invocation) find() {
	s := c.scope
	search := shell.ParseFind(c.Args[1:])
	for _, name := range search.Writes {
		c.touch(action.Effect{Op: action.Overwrite, Target: c.Path(name)}, facts.Unstated)
	}
	commands := search.Commands()
	found := shell.Found{Passed: slices.Repeat([][]string{{shell.Hole}}, len(commands))}
	if s.foreign() && search.Deletes {
		c.level = action.L1
	}
	if search.Deletes && !s.textOnly || slices.ContainsFunc(commands, func(args []string) bool { return len(args) > 0 && s.needsItems(args) }) {
		found = search.Run(s, c.Dir)
	}
	for _, name := range found.Deleted {
		c.touch(action.Effect{Op: action.Delete, Target: c.Path(name)}, facts.Unstated)
	}
	for i, args := range commands {
		if len(args) > 0 {
			c.runEach(s, &shell.Command{Args: args, Dir: c.Dir, Env: c.Env, Captured: c.Captured}, "{}", found.Passed[i])
		}
	}
}
