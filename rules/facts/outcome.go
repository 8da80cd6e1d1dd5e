package facts

import "wicket/internal/action"

// Ops that only git commands have. Effect rules name them like any other.
const (
	Discard    action.Op = "discard"     // throw away uncommitted work
	Clean      action.Op = "clean"       // remove untracked files wholesale
	DropRef    action.Op = "drop-ref"    // delete or move a branch or tag
	DropStash  action.Op = "drop-stash"  // drop stash entries
	Prune      action.Op = "prune"       // destroy what the reflog could bring back
	Rewrite    action.Op = "rewrite"     // rewrite all history
	Stage      action.Op = "stage"       // put a file on its way into a commit
	Push       action.Op = "push"        // update a remote branch
	PushTag    action.Op = "push-tag"    // create a remote tag
	DropRemote action.Op = "drop-remote" // delete a remote branch or tag
	Configure  action.Op = "configure"   // set a git option
)

// Ops lists every op that an Outcome can have.
func Ops() []action.Op {
	return []action.Op{
		action.Read, action.Create, action.Edit, action.Append, action.Delete, action.Rename, action.Chmod, action.Chown,
		action.Connect, action.Fetch, action.Send, action.Signal,
		Discard, Clean, DropRef, DropStash, Prune, Rewrite, Stage, Push, PushTag, DropRemote, Configure,
	}
}

// An Outcome is what an effect amounts to for one target. An overwrite is a
// create, an edit or a delete, by what is there; a rename or a copy has an
// outcome for each end.
type Outcome struct {
	Op     action.Op     // what rules match
	Tags   Tags          // what rules match
	Path   string        // the target with links resolved, or a host, URL or ref
	Effect action.Effect // what caused it

	// Explain describes an outcome that is not about files. See View.Describe.
	Explain func() Detail

	tracked bool
	blob    string
	found   *tally // the files concerned, where they were looked at
}

// A Detail is an outcome in words, for a card.
type Detail struct {
	Targets      []action.Target
	Impact       string
	Facts        []string
	Questions    []string
	Undoable     bool
	Irreversible string
}

// AtRisk reports whether the outcome is about content that git could not bring back.
func (o *Outcome) AtRisk() bool { return o.found != nil && len(o.found.risks) > 0 }
