package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// builtin follows the commands that change the shell itself.
func (s *state) builtin(cmd *Command) (status, bool) {
	args := cmd.Args[1:]
	switch cmd.Args[0] {
	case "cd", "chdir":
		return s.cd(args), true
	case "pushd":
		s.dirs = append(slices.Clip(s.dirs), s.dir)
		return s.cd(args), true
	case "popd":
		if last := len(s.dirs) - 1; last >= 0 {
			s.dir, s.dirs = s.dirs[last], s.dirs[:last]
		}
	case "test":
		return s.test(args), true
	case "[":
		return s.test(args[:max(len(args)-1, 0)]), true
	case "exit", "return", "continue", "break":
		s.exits++
	case "eval":
		cmd.Code = strings.Join(operands(args, ""), " ")
		s.host.Run(cmd)
		s.script(cmd.Code)
	case "source", ".":
		s.sourceFile(cmd)
	case "trap":
		args = operands(args, "lp")
		if len(args) > 1 && args[0] != "-" {
			s.traps = append(s.traps, args[0])
		}
	case "alias":
		s.alias(args)
	case "unset":
		for _, name := range operands(args, "vfn") {
			delete(s.functions, name)
			s.set(name, expand.Variable{})
		}
	case "shift":
		count, err := strconv.Atoi(strings.Join(args, ""))
		if err != nil || count < 0 {
			count = 1
		}
		s.params = s.params[min(count, len(s.params)):]
	case "set", "shopt", "setopt":
		if len(args) == 0 {
			return eitherWay, false // it prints every variable
		}
		s.setOptions(cmd.Args[0], args)
	case "read":
		s.read(args)
	case "mapfile", "readarray":
		name := "MAPFILE"
		if len(args) > 0 && !strings.HasPrefix(args[len(args)-1], "-") {
			name = args[len(args)-1]
		}
		s.set(name, array(lines(strings.ReplaceAll(cmd.Stdin.String(), "\x00", "\n"))))
	case "getopts":
		s.set("OPTARG", scalar(Hole))
	case "printf":
		if len(args) < 3 || args[0] != "-v" {
			return eitherWay, false
		}
		s.set(args[1], scalar(printf(args[2:])))
	default:
		return eitherWay, false
	}
	return eitherWay, true
}

// operands drops leading flags made of the given letters, and a "--".
func operands(args []string, letters string) []string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			return args[1:]
		}
		if strings.Trim(args[0][1:], letters) != "" {
			break
		}
		args = args[1:]
	}
	return args
}

func (s *state) cd(args []string) status {
	var to string
	switch args = operands(args, "LPeq"); {
	case len(args) == 0:
		to = s.Get("HOME").Str
	case args[0] == "-":
		to = s.Get("OLDPWD").Str
	default:
		to = args[0]
	}
	to = resolve(s.dir, to)
	from := s.dir
	s.set("OLDPWD", scalar(from))
	if !Known(to) {
		s.dir = to
		return eitherWay
	}
	s.dir = filepath.Clean(to)
	if s.dir == from || s.Opaque {
		return eitherWay
	}
	if info, err := s.host.Stat(s.dir); err != nil || !info.IsDir() {
		s.stayed = cmp.Or(s.stayed, from)
		return fails
	}
	return eitherWay
}

func (s *state) sourceFile(cmd *Command) {
	args := operands(cmd.Args[1:], "")
	if len(args) == 0 {
		return
	}
	if args[0] == "/dev/stdin" {
		cmd.Code = cmd.Stdin.String()
	} else {
		cmd.Code = s.host.Source(cmd, cmd.Path(args[0]))
	}
	s.host.Run(cmd)
	params, exits := s.params, s.exits
	if len(args) > 1 {
		s.params = args[1:]
	}
	s.script(cmd.Code)
	s.params, s.exits = params, exits
}

func (s *state) alias(args []string) {
	if s.aliases == nil {
		s.aliases = map[string]string{}
	}
	for _, arg := range args {
		if name, text, ok := strings.Cut(arg, "="); ok {
			s.aliases[name] = text
		}
	}
}

func (s *state) setOptions(builtin string, args []string) {
	on := true
	for i, arg := range args {
		switch name := strings.ToLower(strings.ReplaceAll(arg, "_", "")); {
		case name == "errexit":
			s.options.errExit = on
		case name == "allexport":
			s.options.allExport = on
		case name == "noglob":
			s.options.noGlob = on
		case name == "dotglob", name == "globdots":
			s.options.dotGlob = on
		case name == "nullglob":
			s.options.nullGlob = on
		case name == "globstar":
			s.options.globStar = on
		case builtin != "set":
			on = on && arg != "-u"
		case arg == "--":
			s.params = args[i+1:]
			return
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "+"):
			on = arg[0] == '-'
			for letter, option := range map[string]*bool{"e": &s.options.errExit, "a": &s.options.allExport, "f": &s.options.noGlob} {
				if strings.Contains(arg, letter) {
					*option = on
				}
			}
		case i == 0 || !strings.HasSuffix(args[i-1], "o"):
			s.params = args[i:]
			return
		}
	}
}

func (s *state) read(args []string) {
	opts, names := getopt(args, "adnNptu")
	line := Hole
	if in := s.stdin; in != nil && !opts.has('u') && in.taken < len(in.String()) {
		end := "\n"
		if delimiter, ok := opts['d']; ok {
			end = (delimiter + "\x00")[:1]
		}
		rest := in.String()[in.taken:]
		line, _, _ = strings.Cut(rest, end)
		in.taken += min(len(line)+1, len(rest))
	} else if in != nil && !opts.has('u') && !s.Opaque {
		line = ""
	}
	config := &expand.Config{Env: s}
	if name, ok := opts['a']; ok {
		s.set(name, array(expand.ReadFields(config, line, -1, opts.has('r'))))
		return
	}
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	values := expand.ReadFields(config, line, len(names), opts.has('r'))
	for i, name := range names {
		switch {
		case i < len(values):
			s.set(name, scalar(values[i]))
		case Known(line):
			s.set(name, scalar(""))
		default:
			s.set(name, scalar(FlowOf(line).hole()))
		}
	}
}
