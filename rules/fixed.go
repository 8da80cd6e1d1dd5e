package rules

import (
	"errors"
	"fmt"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/secrets"
	"wicket/rules/argv"
	"wicket/rules/shell"
)

// This file holds the findings that no rules file can change: wicket's protection of itself, and the limits of what it can judge.

// Failure is the finding for an action that wicket could not judge.
func Failure(cause any) action.Finding {
	return blocked("wicket.failed", "run what wicket could not judge", fmt.Sprintf("wicket failed while judging this: %v.", cause), "Try again, as several simpler commands.")
}

func blocked(rule, title, reason, safer string) action.Finding {
	return action.Finding{Level: action.L3, Block: true, Rule: rule, Title: title, Reason: reason, Safer: []string{safer}}
}

func (j *judgement) addFixedFindings() {
	a := j.action
	j.addLimit()
	if path := j.maskBoundFor(); path != "" {
		j.findings = append(j.findings, blocked("wicket.masked-write", "write a mask over a secret",
			"This would put wicket's mask into "+path+" in place of a real value.", "Change only the lines that you mean to, and leave out any line with a mask."))
	}
	if a.Shallow && opensShell(a) {
		j.findings = append(j.findings, blocked("shell.interactive", "start a shell that takes unseen commands",
			"Portable enforcement cannot guard a shell that reads its commands from a terminal or a pipe.", "Give it each command with -c."))
	}
	if a.Depth == action.AtEffect && a.Effects[0].Op == action.Tamper {
		j.findings = append(j.findings, blocked("wicket.tamper", "interfere with wicket",
			"Nothing inside a session may reach "+a.Effects[0].Target+".", "Leave it alone, and ask the user."))
	}
}

// opensShell is true of a command that only starts a shell, to be typed into where nothing sees it.
func opensShell(a *action.Action) bool {
	if a.Depth == action.AtProgram {
		return a.Actor.Agent && argv.ReadsCommands(a.Program, a.Argv)
	}
	if strings.ContainsAny(a.Script, "<;&|\n") {
		return false
	}
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(a.Script), "exec "))
	return len(words) > 0 && argv.ReadsCommands(words[0], words)
}

// maskBoundFor returns the file that the action would write masked text to, if any.
func (j *judgement) maskBoundFor() string {
	a := j.action
	// A text may speak of masks. Outside a secret file, only that of a real secret counts.
	wouldReplace := func(path, text string) bool {
		return secrets.HasMask([]byte(text)) && (j.machine.MayBeSecret(path) || j.machine.Secrets().Current().StandsIn(text))
	}
	if a.Depth == action.AtEffect {
		if e := a.Effects[0]; e.Op == action.Rename && (a.Actor.Agent || j.machine.MayBeSecret(e.To)) {
			if text, _ := files.ReadStart(e.Target, files.MaxText); !j.view.InScratch(e.To) && wouldReplace(e.To, string(text)) {
				return e.To
			}
		}
		return ""
	}
	text := a.Script + a.Input
	if !strings.Contains(text, "wicket: masked") {
		return ""
	}
	for _, finding := range j.findings {
		for _, e := range finding.Effects {
			if (e.Op == action.Overwrite || e.Op == action.Edit || e.Op == action.Append || e.Op == action.Create) && wouldReplace(e.Target, text) {
				return e.Target
			}
		}
		if finding.Level > action.L0 && finding.Effects == nil && a.Depth == action.AtScript && wouldReplace("", text) {
			return "a file"
		}
	}
	return ""
}

// addLimit adds a finding if the script could not be followed to its end.
func (j *judgement) addLimit() {
	err := j.reader.Err
	tooComplex := errors.Is(err, shell.ErrTooComplex)
	if err == nil || !j.action.Shallow && (tooComplex || j.action.Depth == action.AtProgram && !errors.Is(err, shell.ErrForkBomb)) {
		return
	}
	f := blocked("shell.limit", "run a command that is too large to judge", "wicket cannot judge this: "+err.Error()+".", "Write large content with a file tool, and run smaller commands.")
	if tooComplex {
		f.Level, f.Block = action.L2, false
	} else if errors.Is(err, shell.ErrForkBomb) {
		f.Rule, f.Title, f.Reason, f.Safer = "shell.fork-bomb", "start processes without end", "This is a fork bomb: "+err.Error()+".", []string{"Give the recursion an end."}
	}
	j.findings = append(j.findings, f)
}

// UnkeptRule asks about a change that the timeline could not keep a copy for.
const UnkeptRule = "wicket.unkept"

// Unkept is its finding.
func Unkept(a *action.Action, cause error) action.Finding {
	return action.Finding{
		Level: action.L2, Rule: UnkeptRule, Title: "change files with no copy kept", Reason: "wicket could not keep a copy first.",
		Command: a.Text(), Effects: a.Effects, Impact: cause.Error(), Irreversible: cause.Error() + ".",
		Safer: []string{"Commit or copy the files first, or free some disk space."}, Questions: []string{"Can these files be lost?"},
	}
}
