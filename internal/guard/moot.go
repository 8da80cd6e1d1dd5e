package guard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/ledger"
	"wicket/internal/secrets"
	"wicket/rules"
)

// CloseMoot withdraws the waiting commands that no answer could matter to any more, and returns the requests that still wait.
func CloseMoot(book *ledger.Ledger) ([]*ledger.Record, error) {
	waiting, err := book.Pending()
	judges := judges{}
	return slices.DeleteFunc(waiting, func(r *ledger.Record) bool { return judges.closeIfMoot(book, r) }), err
}

// CloseIfMoot is CloseMoot for one request. It reports whether that has ended.
func CloseIfMoot(book *ledger.Ledger, r *ledger.Record) bool { return judges{}.closeIfMoot(book, r) }

// paused starts the note of a request that is asked for the session's conduct, whatever the command's verdict.
const paused = "Paused"

// judges are the rules of each project, or nil where they cannot be loaded.
type judges map[string]*rules.Engine

func (j judges) closeIfMoot(book *ledger.Ledger, r *ledger.Record) bool {
	why := j.whyMoot(r)
	if why == "" {
		return false
	}
	_, err := book.Withdraw(r.ID, why, ledger.Itself)
	_, ended := errors.AsType[*ledger.ClosedError](err)
	return err == nil || ended
}

func (j judges) whyMoot(r *ledger.Record) string {
	isThere := func(path string) bool {
		_, err := os.Lstat(path)
		return !files.Missing(err) || secrets.HasMask([]byte(path)) || strings.ContainsRune(path, '\uFFFD') // the ledger's spelling may not be the disk's
	}
	switch {
	case r.State != ledger.Pending || r.IsReview() || !filepath.IsAbs(r.Dir):
	case !isThere(r.Dir):
		return "its folder is gone"
	case r.Needs != nil && !slices.ContainsFunc(r.Needs, isThere):
		return "what it would have touched is gone"
	case j.runsUnasked(r):
		return "it no longer needs approval"
	}
	return ""
}

// runsUnasked judges a script again, if that gives the same verdict outside its session: it asks only about files, and reads no variable.
func (j judges) runsUnasked(r *ledger.Record) bool {
	if r.Depth != action.AtScript || r.Retry == nil || r.Suspect != "" || strings.HasPrefix(r.Note, paused) || strings.ContainsAny(r.Command, "$`\uFFFD") || secrets.HasMask([]byte(r.Command)) {
		return false
	}
	if slices.ContainsFunc(r.Verdict.Asking(), func(f action.Finding) bool { return f.Effects == nil || !f.Undoable }) {
		return false
	}
	key := strings.Join(slices.Concat([]string{r.Project}, r.Retry.RuleFiles, r.Retry.Workspaces), "\x00")
	engine, loaded := j[key]
	if !loaded {
		engine, _ = rules.Open(rules.Options{Dir: r.Project, Env: os.Environ(), Files: r.Retry.RuleFiles, Workspaces: r.Retry.Workspaces})
		j[key] = engine
	}
	if engine == nil || engine.Version() != r.Verdict.RulesVersion {
		return false
	}
	return engine.Judge(action.Action{Depth: action.AtScript, Script: r.Command, Shell: r.Retry.Shell, Dir: r.Dir, Shallow: true}).Level() < action.L2
}
