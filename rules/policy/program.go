package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wicket/internal/action"
	"wicket/rules/argv"
	"wicket/rules/commands"
)

// A program is one [[program]] table.
type program struct {
	Form
	Name      words             `toml:"name"`
	StandsFor words             `toml:"stands_for"`
	Style     string            `toml:"style"`
	AnyOrder  bool              `toml:"any_order"`
	Aliases   map[string]string `toml:"aliases"`
	Level     *action.Level     `toml:"level"`
	ReadVerbs argv.Patterns     `toml:"read_verbs"`
	SafeVerbs argv.Patterns     `toml:"safe_verbs"`
	DryRun    argv.Patterns     `toml:"dry_run"`
	Outbound  bool              `toml:"outbound"`
	Tree      string            `toml:"tree"`
	Verbs     words             `toml:"verbs"`
	HelpWord  string            `toml:"help_word"`
	Forms     []*Form           `toml:"form"`

	names, verbs []argv.Glob
	tree         *commands.Node
}

// A Form says what a program does with its words, when they match.
type Form struct {
	Match     argv.Patterns `toml:"match"`
	Except    argv.Patterns `toml:"except"`
	FlagsText words         `toml:"flags"`

	Reads      Selectors `toml:"reads"`
	Prints     Selectors `toml:"prints"`
	Searches   Selectors `toml:"searches"`
	Sends      Selectors `toml:"sends"`
	Creates    Selectors `toml:"creates"`
	Folders    Selectors `toml:"creates_folders"`
	Fills      Selectors `toml:"fills"`
	Edits      Selectors `toml:"edits"`
	Appends    Selectors `toml:"appends"`
	Overwrites Selectors `toml:"overwrites"`
	Deletes    Selectors `toml:"deletes"`
	Chmods     Selectors `toml:"chmods"`
	Chowns     Selectors `toml:"chowns"`
	Mode       Selectors `toml:"mode"`

	Copies        Selectors     `toml:"copies"`
	Moves         Selectors     `toml:"moves"`
	Links         Selectors     `toml:"links"`
	Packs         Selectors     `toml:"packs"`
	To            Selectors     `toml:"to"`
	Onto          argv.Patterns `toml:"onto"`
	Mirrors       argv.Patterns `toml:"mirrors"`
	Recursive     argv.Patterns `toml:"recursive"`
	KeepsExisting argv.Patterns `toml:"keeps_existing"`

	Fetches   Selectors `toml:"fetches"`
	SendsTo   Selectors `toml:"sends_to"`
	Downloads Selectors `toml:"downloads"`

	Runs          Selectors `toml:"runs"`
	Script        Selectors `toml:"script"`
	ScriptFile    Selectors `toml:"script_file"`
	PackageScript Selectors `toml:"package_script"`
	MakeTargets   Selectors `toml:"make_targets"`
	Code          Selectors `toml:"code"`
	CodeFile      Selectors `toml:"code_file"`
	Language      string    `toml:"language"`
	Feeds         string    `toml:"feeds"`
	Placeholder   Selectors `toml:"placeholder"`
	SQL           Selectors `toml:"sql"`
	SQLFile       Selectors `toml:"sql_file"`
	Dialect       string    `toml:"dialect"`
	Database      Selectors `toml:"database"`
	Where         string    `toml:"where"`
	Chdir         Selectors `toml:"chdir"`
	Sets          Selectors `toml:"sets"`
	Mounts        Selectors `toml:"mounts"`

	Target        Selectors `toml:"target"`
	Kind          string    `toml:"kind"`
	Hints         Selectors `toml:"hints"`
	Topic         string    `toml:"topic"`          // what an `allow` covers at the target, in place of the command's words
	PrivateMounts bool      `toml:"private_mounts"` // what it runs has mounts of its own
	Switches      Selectors `toml:"switches"`
	Answers       Selectors `toml:"answers"`
	Output        string    `toml:"output"`
	Passwords     Selectors `toml:"passwords"`
	Logins        Selectors `toml:"logins"` // user:password

	Flags argv.FlagTable
	Stop  int // the operand at which another command's words start
}

// Where a wrapper runs its command.
const (
	WhereLocal     = "local"
	WhereUnwatched = "unwatched" // on this machine, but outside the session
	WhereContainer = "container"
	WhereRemote    = "remote"
)

func oneOf(key, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not one of %q", key, value, allowed)
}

func (p *program) compile() (err error) {
	if len(p.Name) == 0 {
		return errors.New("it has no name; add name = \"PROGRAM\"")
	}
	if p.Level != nil && *p.Level > action.L1 {
		return errors.New("a program's level is L0 or L1; write a [[rule]] to make it ask")
	}
	p.names, err = argv.CompileEach(p.Name, argv.CompileGlob)
	if err != nil {
		return err
	}
	p.verbs, err = argv.CompileEach(p.Verbs, argv.CompileGlob)
	if err != nil {
		return err
	}
	if p.Tree != "" {
		p.tree = commands.Of(p.Tree)
		if p.tree == nil {
			return oneOf("tree", p.Tree, slices.Sorted(maps.Keys(commands.Sources()))...)
		}
	}
	errs := []error{p.Form.compile(), oneOf("style", p.Style, argv.StyleGNU, argv.StyleGetopt, argv.StyleGo, argv.StylePosix, argv.StyleTar)}
	for _, f := range p.Forms {
		f.inherit(&p.Form)
		errs = append(errs, f.compile())
	}
	return errors.Join(errs...)
}

// inherit takes from the program the keys that only qualify others.
func (f *Form) inherit(from *Form) {
	for _, key := range [][2]*string{{&f.Language, &from.Language}, {&f.Dialect, &from.Dialect}, {&f.Kind, &from.Kind}, {&f.Where, &from.Where}} {
		if *key[0] == "" {
			*key[0] = *key[1]
		}
	}
	for _, key := range [][2]*argv.Patterns{{&f.Recursive, &from.Recursive}, {&f.KeepsExisting, &from.KeepsExisting}, {&f.Mirrors, &from.Mirrors}, {&f.Onto, &from.Onto}} {
		if *key[0] == nil {
			*key[0] = *key[1]
		}
	}
}

func (f *Form) compile() (err error) {
	f.Flags, err = argv.CompileFlags(f.FlagsText)
	f.Stop = max(f.Runs.stop(), f.Script.stop(), f.PackageScript.stop())
	if len(f.Copies)+len(f.Moves)+len(f.Links)+len(f.Packs) > 0 && f.To == nil {
		err = errors.New("copies, moves, links and packs need `to`")
	}
	return errors.Join(err,
		oneOf("where", f.Where, WhereLocal, WhereUnwatched, WhereContainer, WhereRemote),
		oneOf("dialect", f.Dialect, "sql", "mongo", "redis"),
		oneOf("output", f.Output, "secret", "environment"),
		oneOf("feeds", f.Feeds, "input", "files"),
		oneOf("kind", f.Kind, "host", "cluster", "account", "remote", "resource"),
	)
}

// A Tool is all that the rules say about one program name.
type Tool struct {
	Described  bool
	Named      bool     // it is described, or a rule names it other than by a bare *
	Name       string   // after stands_for
	Prefix     []string // words that stands_for puts before its own
	Style      string
	AnyOrder   bool
	Outbound   bool
	Level      action.Level
	Aliases    map[string]string
	AliasGlobs []string // the keys that are globs
	Tables     []argv.FlagTable
	Forms      []*Form
	Rules      []BoundRule
	Tree       *commands.Node
	Verbs      []argv.Glob // words after which no verb follows
	HelpWord   string

	ReadVerbs, SafeVerbs, DryRun argv.Patterns
}

// A BoundRule is a rule with only the patterns that name one program.
type BoundRule struct {
	*Rule
	Match, Except argv.Patterns
}

func (t *Tool) bind(r BoundRule) {
	if at := slices.IndexFunc(t.Rules, func(b BoundRule) bool { return b.Rule == r.Rule }); at >= 0 {
		t.Rules[at] = BoundRule{r.Rule, slices.Concat(t.Rules[at].Match, r.Match), slices.Concat(t.Rules[at].Except, r.Except)}
		return
	}
	t.Rules = append(t.Rules, r)
}

// standFor puts words before the command's own, and so before the words of the rules so far.
func (t *Tool) standFor(words []string) {
	t.Prefix = slices.Concat(words, t.Prefix)
	for i, r := range t.Rules {
		t.Rules[i] = BoundRule{r.Rule, r.Match.After(words), r.Except.After(words)}
	}
}

func (t *Tool) describe(p *program) {
	t.Described, t.Named = true, true
	if p.Style != "" {
		t.Style = p.Style
	}
	override(&t.Level, p.Level)
	t.AnyOrder, t.Outbound = t.AnyOrder || p.AnyOrder, t.Outbound || p.Outbound
	for alias, verb := range p.Aliases {
		t.Aliases[alias] = verb
		if argv.IsWild(alias) {
			t.AliasGlobs = append(t.AliasGlobs, alias)
		}
	}
	t.Verbs, t.HelpWord = append(t.Verbs, p.verbs...), cmp.Or(p.HelpWord, t.HelpWord)
	if p.tree != nil {
		t.Tree, t.Tables = p.tree, slices.Insert(t.Tables, 0, p.tree.Flags)
	}
	if len(p.Flags) > 0 {
		t.Tables = append(t.Tables, p.Flags)
	}
	t.Forms = append(append(t.Forms, &p.Form), p.Forms...)
	t.ReadVerbs = append(t.ReadVerbs, p.ReadVerbs...)
	t.SafeVerbs = append(t.SafeVerbs, p.SafeVerbs...)
	t.DryRun = append(t.DryRun, p.DryRun...)
}
