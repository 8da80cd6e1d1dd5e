package action

import "io/fs"

// Op is a kind of effect. Rules name these words.
type Op string

// Effects on files and on the network.
const (
	Read      Op = "read"      // open a file's content
	Create    Op = "create"    // make a file or folder, only where none is
	Edit      Op = "edit"      // open for writing, keeping the content; creates if absent
	Append    Op = "append"    // add to the end; creates if absent
	Overwrite Op = "overwrite" // truncate or replace the content; creates if absent
	Delete    Op = "delete"
	Rename    Op = "rename" // move Target to To, replacing what is there
	Copy      Op = "copy"   // copy Target to To, replacing what is there
	Link      Op = "link"   // make To a hard or symbolic link to Target
	Chmod     Op = "chmod"  // change the mode; Mode holds the new one if known
	Chown     Op = "chown"
	Connect   Op = "connect" // Target is a name that is looked up, or a host and a port
	Fetch     Op = "fetch"   // Target is a URL that is only read
	Send      Op = "send"    // Target is a URL or host that receives data
	Signal    Op = "signal"  // Target names a process that the session did not start
	Tamper    Op = "tamper"  // Target is wicket's own process or terminal
	Unseen    Op = "unseen"  // Target is a process that has become another user, whose calls cannot be read
)

// An Effect is one thing that an action does to one target.
type Effect struct {
	Op        Op           `json:"op"`
	Target    string       `json:"target"` // an absolute path, a host or a URL
	To        string       `json:"to,omitempty"`
	Address   string       `json:"-"` // with Connect, the address and port that the name led to
	Among     string       `json:"-"` // with Read, a glob of the files below Target that a search takes in
	Mode      *fs.FileMode `json:"mode,omitempty"`
	Recursive bool         `json:"recursive,omitempty"`
	Unknown   bool         `json:"unknown,omitempty"` // Target is as written: its value cannot be known yet
}

func (e Effect) String() string {
	if e.To != "" {
		return string(e.Op) + " " + e.Target + " to " + e.To
	}
	return string(e.Op) + " " + e.Target
}

// TargetKind says what sort of thing a Target is.
type TargetKind string

// The kinds of target that an approval binds.
const (
	Path     TargetKind = "path"
	GitRef   TargetKind = "ref"
	Remote   TargetKind = "remote"
	Cluster  TargetKind = "cluster"
	Account  TargetKind = "account" // a cloud profile, project or subscription
	Host     TargetKind = "host"
	Resource TargetKind = "resource" // anything else that a command names
	Command  TargetKind = "command"  // the command itself, where nothing narrower is known
)

// A Target is what an action touches, as resolved when it was judged.
// All of it must be the same at release; while the action runs, only Identity.
type Target struct {
	Kind     TargetKind `json:"kind"`
	Name     string     `json:"name"`            // as a person says it: notes, origin, prod-eu
	Identity string     `json:"identity"`        // what that leads to: the real path, URL or server
	State    string     `json:"state,omitempty"` // a fingerprint of what would be lost
	Files    int        `json:"files,omitempty"`
	Bytes    int64      `json:"bytes,omitempty"`
	Backing  Backing    `json:"backing,omitempty"`
}

// Backing says how little a path stands to lose.
type Backing uint8

// The backings, from the weakest.
const (
	Unbacked   Backing = iota
	InGit              // git tracks it, and so refuses to overwrite its changes unless forced
	Expendable         // nothing is there, or only the agent's own work or a build's
)
