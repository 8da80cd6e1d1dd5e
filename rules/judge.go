package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// A judgement is the work on one action.
type judgement struct {
	*Engine
	policy   *policy.Policy
	action   *action.Action
	view     *facts.View
	reader   shell.Reader
	findings []action.Finding
	outcomes []facts.Outcome // of the action's own effects

	passwords []action.Password

	quick, gaveUp   bool
	explains        bool
	everyDeleteAsks bool
	matched         map[string]bool // if not nil, collects the id of every rule that matches

	kinds     map[findingKind]bool // of the findings past manyFindings
	enclosing int                  // the number of the command being judged
	commands  int

	gitChanges int
	listed     int              // folder entries read so far
	following  []string         // the script files and tasks being followed
	mentioned  []*shell.Command // undescribed commands, which may have read their operands
	sourced    []string         // the settings that came from a .env file
	loaded     bool             // some of those are secret
	sweeping   bool             // a command is being given many files that another found
	dumped     bool             // the whole environment was captured
	unpacked   bool             // a downloaded archive was unpacked
	diff       *invocation      // the last command, if it was git's and its output is piped
	downloaded string           // the last URL fetched
}

func (e *Engine) begin(p *policy.Policy, a *action.Action, quick bool) *judgement {
	if a.Env == nil {
		a.Env = e.options.Env
	}
	if a.Dir == "" {
		a.Dir = e.options.Dir
	}
	return &judgement{Engine: e, policy: p, action: a, view: e.machine.View(a, quick), quick: quick, everyDeleteAsks: p.Settings.EveryDeleteAsks}
}

// verdict never lets a failure pass for a yes.
func (j *judgement) verdict() (verdict action.Verdict) {
	faults := files.Faults()
	defer func() {
		failure := recover()
		if fault := files.Faults(); failure == nil && fault != faults {
			failure, j.gaveUp = fault, j.quick
		}
		if failure != nil {
			verdict = action.Verdict{Findings: []action.Finding{Failure(failure)}}
		}
		verdict.RulesVersion = j.policy.Version
	}()
	a := j.action
	if a.Routine {
		return verdict
	}
	top := &site{judgement: j, shallow: a.Shallow}
	switch a.Depth {
	case action.AtScript:
		top.toolScript()
		j.view.TakeFromCode(a.Script, "")
	case action.AtProgram:
		top.Run(&shell.Command{Args: programWords(a), Dir: a.Dir, Env: a.Env})
		j.takeAtStart()
	case action.AtTool:
		j.toolCall()
		fallthrough
	default:
		if j.outcomes == nil {
			for _, effect := range a.Effects {
				j.outcomes = append(j.outcomes, j.view.Apply(effect, facts.Actor{Actor: a.Actor})...)
			}
		}
		top.weigh(j.outcomes, nil)
	}
	j.addFixedFindings()
	for i := range j.findings {
		j.finish(&j.findings[i])
	}
	return action.Verdict{Findings: j.findings, Covers: j.covers(), Changes: j.view.Changes, Notes: j.view.Notes, Takes: j.view.Takes, Passwords: j.passwords}
}

// toolScript judges the text of a tool call, and remembers its downloads for later ones.
func (s *site) toolScript() {
	a := s.action
	s.reader.Earlier = s.view.WasDownloaded
	s.reader.Run(s, a.Script, a.Shell, &shell.Command{Args: []string{"bash"}, Dir: a.Dir, Env: a.Env})
	for path, content := range s.reader.Files() {
		s.view.NoteWritten(path, content.Flow&shell.FromNetwork != 0)
	}
	if s.reader.Unread && a.Shallow {
		s.findings = append(s.findings, action.Finding{Level: action.L1, Partial: true, Facts: []string{"part of this does not parse, and was judged word by word"}})
	}
}

// programWords names the program by its file, not by what it was told to call itself.
func programWords(a *action.Action) []string {
	if len(a.Argv) == 0 {
		return []string{a.Program}
	}
	if a.Program == "" || files.Base(a.Program) == files.Base(a.Argv[0]) {
		return a.Argv
	}
	if name := files.Base(a.Program); name == "busybox" || name == "coreutils" || name == "toybox" || strings.HasPrefix(a.Program, "/proc/") {
		return a.Argv
	}
	return append([]string{a.Program}, a.Argv[1:]...)
}

// finish gives a finding that asks everything that a card shows.
func (j *judgement) finish(f *action.Finding) {
	if f.Level < action.L2 {
		return
	}
	target := "this"
	if len(f.Targets) > 0 {
		target = f.Targets[0].Name
	}
	if f.Title == "" && f.Block {
		f.Title = "run a command that a rule blocks"
	} else if f.Title == "" {
		f.Title = "run a command that needs approval"
	}
	if len(f.Safer) == 0 {
		f.Safer = []string{"Say what needs doing, and let the person do it."}
	}
	if len(f.Questions) == 0 {
		f.Questions = []string{"Did you ask for this?"}
	}
	f.Questions = slices.Clone(f.Questions[:min(len(f.Questions), 2)])
	for _, text := range []*string{&f.Title, &f.Reason, &f.Irreversible, &f.Questions[0], &f.Questions[len(f.Questions)-1]} {
		*text = strings.ReplaceAll(*text, "{target}", target)
	}
	if !f.Undoable && f.Irreversible == "" && !f.Block {
		f.Irreversible = "wicket cannot undo this."
	}
}

// circumstance answers the conditions that every kind of rule may use.
func (s *site) circumstance(name string) bool {
	switch name {
	case "suspect":
		return s.action.Suspect
	case "agent":
		return s.action.Actor.Agent
	case "helper":
		return s.action.Actor.Helper
	case "shallow":
		return s.shallow
	case "every-delete-asks":
		return s.everyDeleteAsks
	}
	return false
}

func (j *judgement) noteMatch(r *policy.Rule) {
	if j.matched != nil {
		j.matched[r.ID] = true
	}
}

// shown writes a word for a person, with … for what is not known.
func shown(word string) string { return shell.Fill(word, "…") }

func commandText(cmd *shell.Command) string {
	if len(cmd.Args) == 0 {
		return strings.TrimRight(cmd.Written[:min(len(cmd.Written), 500)], "; \n")
	}
	return shown(action.Quote(cmd.Args))
}
