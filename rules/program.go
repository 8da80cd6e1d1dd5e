package rules

import (
	"errors"
	"fmt"
	"slices"

	"wicket/internal/action"
)

// A program is one [[program]] table.
type program struct {
	form
	Name      words             `toml:"name"`
	StandsFor words             `toml:"stands_for"`
	Style     string            `toml:"style"`
	AnyOrder  bool              `toml:"any_order"`
	Aliases   map[string]string `toml:"aliases"`
	Level     *action.Level     `toml:"level"`
	ReadVerbs patterns          `toml:"read_verbs"`
	SafeVerbs patterns          `toml:"safe_verbs"`
	DryRun    patterns          `toml:"dry_run"`
	Outbound  bool              `toml:"outbound"`
	Forms     []*form           `toml:"form"`

	names []glob
}

// A form says what a program does with its words, when they match.
type form struct {
	Match  patterns `toml:"match"`
	Except patterns `toml:"except"`
	Flags  words    `toml:"flags"`

	Reads      selectors `toml:"reads"`
	Prints     selectors `toml:"prints"`
	Searches   selectors `toml:"searches"`
	Sends      selectors `toml:"sends"`
	Creates    selectors `toml:"creates"`
	Folders    selectors `toml:"creates_folders"`
	Fills      selectors `toml:"fills"`
	Edits      selectors `toml:"edits"`
	Appends    selectors `toml:"appends"`
	Overwrites selectors `toml:"overwrites"`
	Deletes    selectors `toml:"deletes"`
	Chmods     selectors `toml:"chmods"`
	Chowns     selectors `toml:"chowns"`
	Mode       selectors `toml:"mode"`

	Copies        selectors `toml:"copies"`
	Moves         selectors `toml:"moves"`
	Links         selectors `toml:"links"`
	Packs         selectors `toml:"packs"`
	To            selectors `toml:"to"`
	Onto          patterns  `toml:"onto"`
	Mirrors       patterns  `toml:"mirrors"`
	Recursive     patterns  `toml:"recursive"`
	KeepsExisting patterns  `toml:"keeps_existing"`

	Fetches   selectors `toml:"fetches"`
	SendsTo   selectors `toml:"sends_to"`
	Downloads selectors `toml:"downloads"`

	Runs          selectors `toml:"runs"`
	Script        selectors `toml:"script"`
	ScriptFile    selectors `toml:"script_file"`
	PackageScript selectors `toml:"package_script"`
	MakeTargets   selectors `toml:"make_targets"`
	Code          selectors `toml:"code"`
	CodeFile      selectors `toml:"code_file"`
	Language      string    `toml:"language"`
	Feeds         string    `toml:"feeds"`
	Placeholder   selectors `toml:"placeholder"`
	SQL           selectors `toml:"sql"`
	SQLFile       selectors `toml:"sql_file"`
	Dialect       string    `toml:"dialect"`
	Database      selectors `toml:"database"`
	Where         string    `toml:"where"`
	Chdir         selectors `toml:"chdir"`
	Sets          selectors `toml:"sets"`
	Mounts        selectors `toml:"mounts"`

	Target   selectors `toml:"target"`
	Kind     string    `toml:"kind"`
	Hints    selectors `toml:"hints"`
	Switches selectors `toml:"switches"`
	Answers  selectors `toml:"answers"`
	Output   string    `toml:"output"`

	flags flagTable
	stop  int // the operand at which another command's words start
}

// Where a wrapper runs its command.
const (
	whereLocal     = "local"
	whereUnwatched = "unwatched" // on this machine, but outside the session
	whereContainer = "container"
	whereRemote    = "remote"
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
	if p.names, err = compileEach(p.Name, compileGlob); err != nil {
		return err
	}
	errs := []error{p.form.compile(), oneOf("style", p.Style, styleGNU, styleGetopt, styleGo, stylePosix, styleTar)}
	for _, f := range p.Forms {
		f.inherit(&p.form)
		errs = append(errs, f.compile())
	}
	return errors.Join(errs...)
}

// inherit takes from the program the keys that only qualify others.
func (f *form) inherit(from *form) {
	for _, key := range [][2]*string{{&f.Language, &from.Language}, {&f.Dialect, &from.Dialect}, {&f.Kind, &from.Kind}, {&f.Where, &from.Where}} {
		if *key[0] == "" {
			*key[0] = *key[1]
		}
	}
	for _, key := range [][2]*patterns{{&f.Recursive, &from.Recursive}, {&f.KeepsExisting, &from.KeepsExisting}, {&f.Mirrors, &from.Mirrors}, {&f.Onto, &from.Onto}} {
		if *key[0] == nil {
			*key[0] = *key[1]
		}
	}
}

func (f *form) compile() (err error) {
	f.flags, err = compileFlags(f.Flags)
	f.stop = max(f.Runs.stop(), f.Script.stop(), f.PackageScript.stop())
	if len(f.Copies)+len(f.Moves)+len(f.Links)+len(f.Packs) > 0 && f.To == nil {
		err = errors.New("copies, moves, links and packs need `to`")
	}
	return errors.Join(err,
		oneOf("where", f.Where, whereLocal, whereUnwatched, whereContainer, whereRemote),
		oneOf("dialect", f.Dialect, "sql", "mongo", "redis"),
		oneOf("output", f.Output, "secret", "environment"),
		oneOf("feeds", f.Feeds, "input", "files"),
		oneOf("kind", f.Kind, "host", "cluster", "account", "remote", "resource"),
	)
}

// A tool is all that the rules say about one program name.
type tool struct {
	described bool
	named     bool     // it is described, or a rule names it other than by a bare *
	name      string   // after stands_for
	prefix    []string // words that stands_for puts before its own
	style     string
	anyOrder  bool
	outbound  bool
	level     action.Level
	aliases   map[string]string
	tables    []flagTable
	forms     []*form
	rules     []boundRule

	readVerbs, safeVerbs, dryRun patterns
}

// A boundRule is a rule with only the patterns that name one program.
type boundRule struct {
	*rule
	match, except patterns
}

func (t *tool) bind(r boundRule) {
	if at := slices.IndexFunc(t.rules, func(b boundRule) bool { return b.rule == r.rule }); at >= 0 {
		t.rules[at] = boundRule{r.rule, slices.Concat(t.rules[at].match, r.match), slices.Concat(t.rules[at].except, r.except)}
		return
	}
	t.rules = append(t.rules, r)
}

// standFor puts words before the command's own, and so before the words of the rules so far.
func (t *tool) standFor(words []string) {
	t.prefix = slices.Concat(words, t.prefix)
	prefixed := func(list patterns) patterns {
		list = slices.Clone(list)
		for i, p := range list {
			longer := &pattern{program: p.program, env: p.env, closed: p.closed}
			if longer.addWords(words) == nil && p.program[0] != "*" {
				longer.steps, longer.tests = append(longer.steps, p.steps...), p.tests
				list[i] = longer
			}
		}
		return list
	}
	for i, r := range t.rules {
		t.rules[i] = boundRule{r.rule, prefixed(r.match), prefixed(r.except)}
	}
}

func (t *tool) describe(p *program) {
	t.described, t.named = true, true
	if p.Style != "" {
		t.style = p.Style
	}
	override(&t.level, p.Level)
	t.anyOrder, t.outbound = t.anyOrder || p.AnyOrder, t.outbound || p.Outbound
	for alias, verb := range p.Aliases {
		t.aliases[alias] = verb
	}
	if len(p.flags) > 0 {
		t.tables = append(t.tables, p.flags)
	}
	t.forms = append(append(t.forms, &p.form), p.Forms...)
	t.readVerbs = append(t.readVerbs, p.ReadVerbs...)
	t.safeVerbs = append(t.safeVerbs, p.SafeVerbs...)
	t.dryRun = append(t.dryRun, p.DryRun...)
}
