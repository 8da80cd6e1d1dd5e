package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"wicket/internal/files"
	"wicket/probe"
	"wicket/rules/argv"
	"wicket/rules/facts"
)

// MaxFile is the size of the largest rules file.
const MaxFile = 4 << 20

// formatVersion is the newest `version` that a rules file may state.
const formatVersion = 1

// A file is one rules file, decoded.
type file struct {
	facts.Knowledge
	Version  int          `toml:"version"`
	Disable  words        `toml:"disable"`
	Lock     words        `toml:"lock"`
	Trust    trustSpec    `toml:"trust"`
	Settings settingsSpec `toml:"settings"`
	Reviewer *Reviewer    `toml:"reviewer"`
	Export   *exportSpec  `toml:"export"`
	Lend     []Loan       `toml:"lend"`
	Probe    []probe.Rule `toml:"probe"`
	Rules    []*Rule      `toml:"rule"`
	Programs []*program   `toml:"program"`

	path, text       string
	content          []byte // as it was saved, which is what trust is given to
	signature        string // that stood beside a project's file
	origin           Origin
	trusted          bool
	signedBy         string // of a project's file that a listed key signed
	disabled, locked []argv.Glob
	signers          []signer
	export           *Export
}

// words is a list of single words, several of which may share a string.
type words []string

func (w *words) UnmarshalTOML(value any) error {
	var list argv.Phrases
	err := list.UnmarshalTOML(value)
	*w = strings.Fields(strings.Join(list, " "))
	return err
}

func readFile(path string) ([]byte, error) {
	content, err := files.ReadStart(path, MaxFile+1)
	if len(content) > MaxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that a rules file may be; split or trim it", path, MaxFile>>20)
	}
	return content, err
}

// decode reads a rules file. An error names the file, the line and the cause.
func decode(path string, origin Origin, content []byte) (*file, error) {
	// Text pasted from a web page has no-break spaces.
	f := &file{path: path, content: content, origin: origin, trusted: origin != Project, text: strings.ReplaceAll(strings.ToValidUTF8(files.Text(content), "\ufffd"), "\u00a0", " ")}
	meta, err := toml.Decode(f.text, f)
	if broken, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, f.errorAt(broken.Position.Line, errors.New(broken.Message))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		key := unknown[0]
		return nil, f.errorAt(f.lineOf(key[len(key)-1]), fmt.Errorf("unknown key %q; docs/rules.md lists the keys", key.String()))
	}
	return f, f.compile()
}

func (f *file) compile() error {
	if f.Version > formatVersion {
		return f.errorAt(f.lineOf("version"), fmt.Errorf("version %d is newer than this wicket reads; upgrade wicket", f.Version))
	}
	if err := cmp.Or(f.compileTables(), f.compileExport()); err != nil {
		return err
	}
	var err error
	f.disabled, err = argv.CompileEach(f.Disable, argv.CompileGlob)
	if err != nil {
		return f.faultIn("disable", err)
	}
	f.locked, err = argv.CompileEach(f.Lock, argv.CompileGlob)
	return cmp.Or(f.faultIn("lock", err), f.checkLock(), f.compileSigners(), f.checkKnowledge(), f.checkSettings(), f.checkContexts())
}

// faultIn places an error, if there is one, at a key or a table.
func (f *file) faultIn(key string, err error) error {
	if err == nil {
		return nil
	}
	return f.errorAt(f.lineOf(key), err)
}

// checkKnowledge checks each table alone, so that a fault has its line.
func (f *file) checkKnowledge() error {
	for i := range f.Contexts {
		if err := (&facts.Knowledge{Contexts: f.Contexts[i : i+1]}).Check(); err != nil {
			return f.errorAt(f.tableLine("context", i), err)
		}
	}
	for i := range f.Paths {
		if err := (&facts.Knowledge{Paths: f.Paths[i : i+1]}).Check(); err != nil {
			return f.errorAt(f.tableLine("paths", i), err)
		}
	}
	return cmp.Or(f.faultIn("network", (&facts.Knowledge{Network: f.Network}).Check()), f.faultIn("processes", (&facts.Knowledge{Processes: f.Processes}).Check()))
}

func (f *file) compileTables() error {
	seen := map[string]bool{}
	for i, r := range f.Rules {
		r.file = f.path
		err := r.compile()
		if seen[r.ID] {
			err = errors.New("an earlier rule in this file has the same id; rename one")
		}
		seen[r.ID] = true
		if err != nil {
			return f.errorAt(f.tableLine("rule", i), err)
		}
	}
	for i, p := range f.Programs {
		if err := p.compile(); err != nil {
			return f.errorAt(f.tableLine("program", i), err)
		}
	}
	return nil
}

// The decoder keeps no positions, so errors of meaning are placed by searching the text.

func (f *file) lineAt(offset int) int { return 1 + strings.Count(f.text[:offset], "\n") }

func (f *file) lineOf(key string) int {
	pattern := regexp.MustCompile(`(?m)^([^#\n]*[\s{,.\["'])?` + regexp.QuoteMeta(key) + `["']?\s*[=\].]`)
	if at := pattern.FindStringIndex(f.text); at != nil {
		return f.lineAt(at[1])
	}
	return 1
}

func (f *file) tableLine(table string, index int) int {
	headers := regexp.MustCompile(`(?m)^[ \t]*\[\[\s*`+table+`\s*\]\]`).FindAllStringIndex(f.text, index+1)
	if len(headers) <= index {
		return f.lineOf(table)
	}
	return f.lineAt(headers[index][0])
}

// errorAt adds the file, the line, and the rule or program that the line is in.
func (f *file) errorAt(line int, err error) error {
	lines := strings.Split(f.text, "\n")
	isHeader := func(text string) bool {
		text = strings.TrimSpace(text)
		return strings.HasPrefix(text, "[") && !strings.Contains(text, ".")
	}
	start := min(max(line, 1), len(lines)) - 1
	for start > 0 && !isHeader(lines[start]) {
		start--
	}
	table := lines[start+1:]
	if end := slices.IndexFunc(table, isHeader); end >= 0 {
		table = table[:end]
	}
	if name := regexp.MustCompile(`(?m)^\s*(?:id|name)\s*=[\s\[]*["']([^"']+)`).FindStringSubmatch(strings.Join(table, "\n")); name != nil {
		return fmt.Errorf("%s:%d: %s %q: %w", f.path, line, strings.Trim(lines[start], "[] \t\r"), name[1], err)
	}
	return fmt.Errorf("%s:%d: %w", f.path, line, err)
}

// checkContexts makes sure that each target which names a context names one that this file or wicket describes.
func (f *file) checkContexts() error {
	for i, p := range f.Programs {
		for _, form := range append([]*Form{&p.Form}, p.Forms...) {
			for _, s := range slices.Concat(form.Target, form.Hints) {
				if s.Source != FromState {
					continue
				}
				known := builtInKnowledge()
				known.Add(f.Knowledge)
				if names := known.ContextNames(); !slices.Contains(names, s.Name) {
					return f.errorAt(f.tableLine("program", i), fmt.Errorf("state.%s names no context; use one of %s, or add a [[context]]", s.Name, strings.Join(names, ", ")))
				}
			}
		}
	}
	return nil
}
