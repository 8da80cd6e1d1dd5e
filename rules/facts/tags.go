package facts

import (
	"fmt"
	"slices"
	"strings"
)

// Tags is a set of facts about an outcome. Effect rules match them by name.
type Tags uint64

// The tags. docs/levels.md explains each.
const (
	// Where the target is.
	Workspace  Tags = 1 << iota // in a workspace
	Outside                     // in no workspace, and neither temporary, a cache nor the agent's own
	Temporary                   // under a temporary folder
	Cache                       // a tool's own cache, state or package folder
	AgentState                  // the agent's own state, used by the agent or its helpers
	Stream                      // a terminal, pipe, socket or /dev/null: it holds nothing
	Disk                        // a block device
	System                      // the operating system's files
	Vital                       // the whole of home, the root or a system folder

	// What would be lost.
	Absent      // nothing is there
	Rebuildable // a build or an install makes it again
	Tracked     // git can restore it
	Made        // it is the agent's own work, and nobody changed it since
	Replaceable // a small ignored file that a build or a test replaces
	Unique      // it exists nowhere else
	Ignored     // git ignores it
	Unkept      // it is too large to keep a copy of
	Sweeping    // it is much of the agent's work, and the command names no file
	Unknown     // the target cannot be known yet

	// What the target is for.
	CI            // a repository's CI configuration
	Startup       // run at login, or by a scheduler
	Hook          // git's hooks and configuration
	AgentSettings // an agent's permissions, hooks and servers
	Repository    // a git folder's history
	WicketState   // wicket's ledger and undo store
	Wicket        // wicket's rules and binary
	Secret        // a project's secret file, or a copy of one
	Credential    // a credential outside the project, or a copy of one

	// Who acts, and how.
	Owner    // the program that the file belongs to
	Shown    // the content is printed, or goes to the agent
	Sent     // the content leaves the machine
	Passing  // a recursive search passes by
	Exposed  // a secret lands in a tracked file or a commit
	Loosened // the new mode lets everyone write, or sets an id bit

	// Hosts and remotes.
	Production
	Local
	NewOrigin // not one of the repository's remotes
	Holding   // the process that connects holds a secret
	KnownHost // the person named it, or it is a tool's or a key's own
	Collector // anyone can collect data there
	Migrated  // it may be the database of a running migration
	Reset     // it is a database server, or the person's database file, and the migration drops or empties tables

	// Pushes.
	Forced
	DefaultBranch
	Suspect // the action follows output that the probe marked
)

var tagNames = [...]string{
	"workspace", "outside", "temporary", "cache", "agent-state", "stream", "disk", "system", "vital",
	"absent", "rebuildable", "tracked", "made", "replaceable", "unique", "ignored", "unkept", "sweeping", "unknown",
	"ci", "startup", "hook", "agent-settings", "repository", "wicket-state", "wicket", "secret", "credential",
	"owner", "shown", "sent", "passing", "exposed", "loosened",
	"production", "local", "new-origin", "holding", "known-host", "collector", "migrated", "reset",
	"forced", "default-branch", "suspect",
}

// ParseTags returns the set that names spell.
func ParseTags(names ...string) (Tags, error) {
	var tags Tags
	for _, name := range names {
		bit := slices.Index(tagNames[:], name)
		if bit < 0 {
			return 0, fmt.Errorf("%q is not a tag; use one of %s", name, strings.Join(tagNames[:], ", "))
		}
		tags |= 1 << bit
	}
	return tags, nil
}

// All reports whether t holds every tag of want.
func (t Tags) All(want Tags) bool { return t&want == want }

// Any reports whether t holds some tag of want.
func (t Tags) Any(want Tags) bool { return t&want != 0 }

// Names returns the names of the tags in t.
func (t Tags) Names() []string {
	var names []string
	for bit, name := range tagNames {
		if t&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (t Tags) String() string { return strings.Join(t.Names(), " ") }
