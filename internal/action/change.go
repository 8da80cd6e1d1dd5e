package action

// Worth orders what the timeline holds by how much it would be missed.
type Worth uint8

// The worths. The lowest is evicted first.
const (
	Unrecorded Worth = iota // temporary files, caches and installed dependencies
	ToolState               // an agent's or a tool's own, which undo leaves unless it is named
	Output                  // what a build writes
	Scratch                 // a file that the agent made
	Work                    // committed content, and the agent's changes to it
	Personal                // the person's uncommitted work
)

// ChangeKind says what the timeline must do about a path.
type ChangeKind uint8

// The kinds of change.
const (
	ToContent    ChangeKind = iota // the file is written, replaced, made or deleted
	ToAttributes                   // only its mode or owner changes
	ToTree                         // all beneath the folder may change
	MovedAway                      // the next change takes it to another name
	Linked                         // it becomes a second name of From
	InGitFolder                    // git is at work on its own files
	Drafted                        // a temporary file is made, which may be moved into the project
	TurnsTheirs                    // git puts the person's work in it, as from their stash
	Pushed                         // Path is the remote-tracking ref of a branch that is pushed
)

// A Change is a path that an action is about to alter.
type Change struct {
	PID   int // of the process that makes it, if that is seen
	Kind  ChangeKind
	Path  string
	Worth Worth
	From  string // the file whose content arrives here, by a rename or a hard link
	Blob  string // git's hash of what is there now, if the index holds it

	Creates bool // the call fails if the path exists
}

// A Base is committed content that a file held once, and that only guarded processes have changed since.
type Base struct{ Path, Blob string }
