package shell

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"wicket/internal/action"
)

// Output returns what a common program prints. Of any other, it returns only
// where the text comes from.
func (r *Reader) Output(host Host, name string, cmd *Command) Stream {
	args := cmd.Args[1:]
	flow := cmd.Stdin.Flow | FlowOf(args...)
	switch name {
	case "true", "false", ":", "sleep", "mkdir", "touch":
		return Stream{}
	case "echo", "print":
		return Text(echo(args))
	case "printf":
		return Text(printf(operands(args, "")))
	case "pwd":
		return Text(cmd.Dir + "\n")
	case "mktemp":
		return Text(r.mktemp(host, cmd) + "\n")
	case "date", "uuidgen":
		return Unknown(0)
	case "wc", "sha256sum", "shasum", "sha1sum", "md5sum", "md5":
		return Unknown(0)
	case "tee":
		return cmd.Stdin
	case "cat":
		if opts, files := getopt(args, ""); len(opts) == 0 {
			return r.inputs(host, cmd, files)
		}
	}
	for _, arg := range args {
		if written, ok := r.Written(cmd.Path(arg)); ok {
			flow |= written.Flow
		}
	}
	return Later(flow, func() (string, bool) {
		if !Known(cmd.Dir) {
			return "", false
		}
		if text, ok := listing(host, name, cmd); ok {
			return text, true
		}
		return r.filter(host, name, cmd)
	})
}

func (r *Reader) inputs(files FS, cmd *Command, names []string) Stream {
	if len(names) == 0 {
		return cmd.Stdin
	}
	streams := make([]Stream, len(names))
	for i, name := range names {
		streams[i] = cmd.Stdin
		if name != "-" {
			streams[i] = r.Content(files, cmd.Path(name))
		}
	}
	return Join(streams...)
}

func echo(args []string) string {
	words := operands(args, "neE")
	letters := strings.Join(args[:len(args)-len(words)], "")
	text := strings.Join(words, " ")
	if strings.Contains(letters, "e") {
		text = printf([]string{"%b", text})
	}
	if strings.Contains(letters, "n") {
		return text
	}
	return text + "\n"
}

func printf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	var text strings.Builder
	for format, rest := args[0], args[1:]; ; {
		piece, used, err := expand.Format(nil, format, rest)
		if err != nil || text.Len() > maxValue || wide(format) {
			return FlowOf(args...).hole()
		}
		text.WriteString(piece)
		rest = rest[used:]
		if used == 0 || len(rest) == 0 {
			return text.String()
		}
	}
}

// wide reports whether a format pads to a thousand columns or more.
func wide(format string) bool {
	for _, verb := range strings.Split(format, "%")[1:] {
		verb = strings.TrimLeft(verb, "-+ #0.")
		if len(verb)-len(strings.TrimLeft(verb, "0123456789")) > 3 {
			return true
		}
	}
	return false
}

// mktemp makes up a name, as the real one will.
func (r *Reader) mktemp(host Host, cmd *Command) string {
	opts, templates := getopt(cmd.Args[1:], "p")
	dir := cmp.Or(opts['p'], action.Getenv(cmd.Env, "TMPDIR"), "/tmp")
	name := "tmp.XXXXXX"
	if len(templates) > 0 {
		name = templates[0]
		if !opts.has('t') && !opts.has('p') && !strings.HasPrefix(opts['-'], "tmpdir") {
			dir = cmd.Dir
		}
	}
	r.temporaries++
	path := resolve(cmd.Path(dir), name+strconv.Itoa(r.temporaries))
	if opts.has('d') || opts['-'] == "directory" {
		path += "/"
	}
	host.Redirect(cmd, action.Create, path)
	return strings.TrimSuffix(path, "/")
}

// listing returns the output of programs that print names.
func listing(files FS, name string, cmd *Command) (string, bool) {
	if name == "find" {
		search := ParseFind(cmd.Args[1:])
		return search.Run(files, cmd.Dir).Printed, len(search.Commands()) == 0
	}
	opts, words := getopt(cmd.Args[1:], "")
	switch {
	case name == "ls" && opts.only("1aAdtrS"):
		return ls(files, cmd, opts, words)
	case name == "ps":
		_, picked, _ := strings.Cut(strings.Join(cmd.Args, " "), " -C ")
		picked, _, _ = strings.Cut(picked, " ")
		return processesNamed(picked), true
	case name == "whoami", name == "id" && len(words) == 0 && opts.has('u') && opts.only("un"):
		return ownUser(name == "id" && !opts.has('n'))
	case len(words) == 0:
	case name == "basename" && len(opts) == 0:
		return strings.TrimSuffix(filepath.Base(words[0]), strings.Join(words[1:], "")) + "\n", true
	case name == "dirname":
		return filepath.Dir(strings.TrimSuffix(words[0], "/")) + "\n", Known(filepath.Base(words[0]))
	case name == "realpath" && opts.only("mes"), name == "readlink" && len(opts) > 0 && opts.only("fme"):
		path := cmd.Path(words[0])
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		return filepath.Clean(path) + "\n", len(words) == 1 && Known(path)
	case name == "which", name == "command" && opts.has('v'), name == "type" && (opts.has('p') || opts.has('P')):
		for _, dir := range filepath.SplitList(action.Getenv(cmd.Env, "PATH")) {
			if info, err := files.Stat(filepath.Join(dir, words[0])); err == nil && !info.IsDir() {
				return filepath.Join(dir, words[0]) + "\n", true
			}
		}
		return Hole + "/" + words[0] + "\n", true
	case name == "pgrep", name == "pidof":
		return processesNamed(words[len(words)-1]), true
	case name == "seq" && len(opts) == 0 && len(words) <= 2:
		return seq(append([]string{"1"}, words...)[len(words)-1:])
	case name == "printenv":
		value, ok := lookup(cmd.Env, words[0])
		return value + "\n", ok && len(words) == 1 && !SecretName(words[0])
	}
	return "", false
}

func ownUser(asNumber bool) (string, bool) {
	self, err := user.Current()
	if err != nil {
		return "", false
	}
	if asNumber {
		return self.Uid + "\n", true
	}
	return self.Username + "\n", true
}

func seq(bounds []string) (string, bool) {
	var first, last int
	if _, err := fmt.Sscan(strings.Join(bounds, " "), &first, &last); err != nil || first < 0 || last > 1000 {
		return "", false
	}
	var numbers []string
	for n := first; n <= last; n++ {
		numbers = append(numbers, strconv.Itoa(n))
	}
	return unlines(numbers), true
}

func ls(files FS, cmd *Command, opts flags, words []string) (string, bool) {
	if len(words) == 0 {
		words = []string{"."}
	}
	var names []string
	for _, word := range words {
		info, err := files.Stat(cmd.Path(word))
		switch {
		case !Known(word):
			return "", false
		case err != nil:
		case !info.IsDir() || opts.has('d'):
			names = append(names, word)
		default:
			entries, err := files.ReadDir(cmd.Path(word))
			if err != nil {
				return "", false
			}
			for _, entry := range entries {
				if opts.has('a') || opts.has('A') || !strings.HasPrefix(entry.Name(), ".") {
					names = append(names, entry.Name())
				}
			}
		}
	}
	return unlines(names), true
}

// decode undoes the encodings that hide a command from a reader.
func decode(name string, opts flags, text string) (string, bool) {
	packed := strings.Join(strings.Fields(text), "")
	switch {
	case name == "base64" && (opts.has('d') || opts.has('D') || opts['-'] == "decode"):
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(packed, "="))
		return string(decoded), err == nil
	case name == "xxd" && opts.has('r') && opts.has('p'):
		decoded, err := hex.DecodeString(packed)
		return string(decoded), err == nil
	case name == "rev":
		list := lines(text)
		for i, line := range list {
			letters := []rune(line)
			slices.Reverse(letters)
			list[i] = string(letters)
		}
		return unlines(list), true
	}
	return "", false
}
