package inline

import (
	"cmp"
	"encoding/base64"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
)

// act carries out an entry's Does, and returns the call's result.
func (w *walker) act(known *entry, in libraryCall, result value) value {
	on := in.fill(cmp.Or(known.On, "<0>"), false)
	to, mode := in.fill(known.To, false), in.fill(known.Mode, false)
	switch op := action.Op(known.Does); op {
	case action.Read:
		return w.openByMode("r", on)
	case action.Create, action.Edit, action.Append, action.Overwrite, action.Delete, action.Rename, action.Copy, action.Link, action.Chown, action.Chmod:
		if op == action.Overwrite && strings.Contains(strings.ToLower(mode.only()+mode.name), "a") {
			op = action.Append
		}
		effect := action.Effect{Op: op, Recursive: in.fill(known.Recursive, false).isTrue()}
		if bits, err := strconv.ParseUint(mode.only(), 0, 12); err == nil && op == action.Chmod {
			effect.Mode = new(fs.FileMode(bits))
		}
		if len(in.args) == 0 && w.lib.Syntax.Quoting == "perl" {
			on = w.variables["$_"]
		}
		w.touch(effect, on, to)
		return value{}
	}
	switch known.Does {
	case "open":
		return w.openByMode(mode.only(), on)
	case "open-handle":
		w.openHandle(in.args)
	case "spawn":
		w.spawnWords(on, to, in.field("cwd|chdir=").only())
		return value{}
	case "request":
		return w.request(on, mode.only(), to)
	case "connect":
		if len(on.items) > 0 { // a host and a port
			on = on.items[0]
		}
		if host := w.expand(on.only()); host != "" && !strings.ContainsAny(host, "/$") {
			w.note(action.Effect{Op: action.Connect, Target: host})
		}
	case "dotenv":
		w.dotenv = on.only()
		return content(on)
	case "query":
		w.query(on, to)
	case "redis":
		w.redis(on, to.only())
	case "aws": // each command is a class, and the client only sends it
		if strings.HasSuffix(in.method(), "Command") {
			w.spawn(in.fill("aws <module> <verb>", true).only(), "")
		}
	case "print":
		if file, ok := in.named["file"]; !ok || strings.HasPrefix(file.name, "sys.") {
			w.show(derived(list(in.args), in.rest))
		}
		return value{}
	case "eval":
		w.result.RunsDownload = w.result.RunsDownload || on.downloaded()
		w.fuel -= len(on.only())
		if w.fuel > 0 {
			w.run(on.only())
		}
	case "chdir":
		w.dir, _ = w.resolve(on.spellings()[0])
		if len(w.dir) > maxPath {
			w.dir = Hole
		}
	case "import":
		return w.module(on.only())
	case "each", "filter":
		return w.each(on, in, known.Does == "filter")
	case "push":
		if on.items != nil && on.ref != "" && len(on.items) < maxTexts {
			w.variables[on.ref] = list(append(slices.Clip(on.items), in.args...))
		}
	default:
		return w.compute(known.Does, on, to, in, result)
	}
	return result
}

// compute returns the result of a call that only makes a value.
func (w *walker) compute(does string, on, to value, in libraryCall, result value) value {
	switch does {
	case "same":
		return on
	case "forget":
		return value{}
	case "glob":
		return result
	case "environment":
		return value{name: "@env", sources: []source{{kind: fromEnv}}}
	case "getenv":
		if len(in.args) == 0 {
			return value{sources: []source{{kind: fromEnv}}}
		}
		return w.withDefault(envVariable(on.only()), to)
	case "arguments":
		var words []value
		for _, one := range slices.Concat(strings.Fields(to.only()), w.Args) {
			words = append(words, text(one))
		}
		return list(words)
	case "script":
		if w.File == "" {
			return text(to.only())
		}
		return text(joinPath(path.Dir(w.File), cmp.Or(to.only(), path.Base(w.File))))
	case "join":
		for _, part := range in.args {
			on = combine(on, part, joinPath)
		}
		return on
	case "join-words":
		return joined(on, to.only())
	case "base64":
		if decoded, err := base64.StdEncoding.DecodeString(on.only()); err == nil && len(decoded) > 0 {
			return text(string(decoded))
		}
		return result
	case "parent":
		return on.mapped(parent)
	case "format":
		return format(on, in.args, in.named)
	case "printf":
		return format(on, in.args[min(1, len(in.args)):], nil)
	case "words":
		var words []value
		for one := range strings.FieldsSeq(on.only()) {
			words = append(words, text(one))
		}
		if len(in.args) > 0 || len(words) == 0 || len(words) > maxTexts {
			return value{name: "pieces", sources: on.sources}
		}
		return list(words)
	case "walk":
		names := value{texts: []string{"*"}, wild: true}
		root := concat(on, text("/**"))
		root.wild = true
		return list([]value{list([]value{root, names, names})})
	}
	panic("a built-in table names the unknown action " + does)
}

func parent(name string) string {
	if base := path.Base(name); base == "." || base == ".." || strings.Contains(base, "${") {
		return name + "/.."
	}
	return path.Dir(name)
}

func (v value) isTrue() bool {
	return strings.EqualFold(v.only()+v.name, "true") || v.only() == "1"
}

// joined puts a separator between a list's items.
func joined(items value, separator string) value {
	if len(items.items) == 0 {
		return derived(items)
	}
	out := items.items[0]
	for _, item := range items.items[1:] {
		out = concat(concat(out, text(separator)), item)
	}
	return out
}

// openByMode opens files with a mode of C's fopen or of the shell, and returns their content.
func (w *walker) openByMode(mode string, files value) value {
	op := action.Read
	switch mode, _, _ = strings.Cut(mode, ":"); {
	case strings.Contains(mode, "|"):
		w.spawnWords(files, value{}, "")
		return value{}
	case strings.Contains(mode, ">>"), strings.Contains(mode, "a"):
		op = action.Append
	case strings.ContainsAny(mode, "xc"):
		op = action.Create
	case strings.ContainsAny(mode, "w>"):
		op = action.Overwrite
	case strings.Contains(mode, "+"):
		op = action.Edit
	}
	if name := files.only(); strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
		return w.request(files, "GET", value{})
	}
	w.touch(action.Effect{Op: op}, files, value{})
	if op != action.Read {
		return value{}
	}
	return content(files)
}

// openHandle is Perl's open, whose mode may be an argument or part of the name.
func (w *walker) openHandle(args []value) {
	if len(args) < 2 {
		return
	}
	mode, files := args[1].only(), args[len(args)-1]
	if len(args) == 2 {
		name := strings.Trim(mode, "+<>| ")
		mode, files = strings.Replace(mode, name, "", 1), text(name)
	}
	if opened := w.openByMode(mode, files); args[0].ref != "" {
		w.variables[args[0].ref] = opened
	}
}

// spawnWords notes a command given as a script, as a list of words, or as a program and a list.
func (w *walker) spawnWords(command, arguments value, dir string) {
	words := slices.Concat(command.items, arguments.items)
	if command.items == nil {
		words = append([]value{command}, arguments.items...)
	}
	words = slices.DeleteFunc(words, func(v value) bool { return v.fields != nil })
	if len(words) == 0 {
		return
	}
	w.result.RunsDownload = w.result.RunsDownload || len(words) == 1 && words[0].downloaded()
	script := words[0]
	if len(words) > 1 {
		for i, one := range words {
			words[i] = text(one.element().spellings()...).mapped(func(s string) string { return shellWord(s, one.wild) })
		}
		script = joined(list(words), " ")
	}
	for _, one := range script.texts {
		// A program that cannot be named is most often the interpreter itself, or a test's subject.
		if !strings.HasPrefix(strings.TrimPrefix(one, `"`), Hole) {
			w.spawn(one, dir)
		}
	}
}

// request notes an HTTP request. With no method, a body makes it a write.
func (w *walker) request(urls value, method string, body value) value {
	op := action.Send
	switch strings.ToUpper(method) {
	case "GET", "HEAD", "OPTIONS":
		op = action.Fetch
	case "":
		if body.only() == "" && len(body.texts) == 1 {
			op = action.Fetch
		}
	}
	for _, url := range urls.spellings() {
		url = w.expand(url)
		if host, _, _ := strings.Cut(url, "/"); host != "" && !strings.ContainsAny(host, ":$") {
			url = "https://" + url
		}
		_, rest, hasScheme := strings.Cut(url, "://")
		host, _, _ := strings.Cut(rest, "/")
		// An unknown port or path changes nothing about who is reached.
		if name, port, _ := strings.Cut(host, ":"); strings.Contains(port, Hole) && !strings.Contains(port, "@") {
			url, host = strings.Replace(url, host, name, 1), name
		}
		unknown := !hasScheme || strings.Contains(host, Hole)
		if !unknown || op == action.Send && strings.Contains(url, Hole) {
			w.note(action.Effect{Op: op, Target: url, Unknown: unknown})
		}
	}
	return value{sources: []source{{kind: fromNetwork}}}
}

// each walks a function over a list's items.
func (w *walker) each(items value, in libraryCall, filter bool) value {
	if len(in.args) == 0 {
		return items // a Ruby block follows
	}
	callee := in.args[0]
	if name := callee.only(); name != "" { // PHP names a function in a string
		callee = value{name: name}
	}
	result := w.apply(callee, libraryCall{args: []value{items.element()}})
	if f := callee.code; filter && f != nil && items.wild {
		return narrow(items, flatten(nil, f.body))
	} else if filter {
		return items
	}
	return result
}
