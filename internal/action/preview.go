package action

// A Loss is work that an action would take: a file's uncommitted content, or with no Path a ref, a stash or a table.
type Loss struct {
	Path, Name string
	Committed  func() string // the content that git has; nil where the file is not one to show
}

// A Preview is the change that a request would make.
type Preview struct {
	Diff string `json:"diff"` // unified
	// Call is set for a tool's edit: the tool and its files, which with Diff stand for its input.
	Call    string `json:"call,omitempty"`
	Partial bool   `json:"partial,omitempty"` // there is more than Diff shows
}

// A Retry is what it takes to run a request's tool call again, as its session would have.
type Retry struct {
	Script     string   `json:"script"` // with its statement
	Dir        string   `json:"dir"`
	Shell      string   `json:"shell,omitempty"`
	Program    string   `json:"program,omitempty"` // the shell's path, where an approval binds it
	Shallow    bool     `json:"shallow,omitempty"`
	RuleFiles  []string `json:"rule_files,omitempty"`
	Workspaces []string `json:"workspaces,omitempty"`
}
