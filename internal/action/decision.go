package action

import (
	"slices"
	"time"
)

// Mode is how a session treats each level.
type Mode string

// The modes.
const (
	Interactive Mode = "interactive"
	Unattended  Mode = "unattended"
	Background  Mode = "background"
	Relaxed     Mode = "relaxed"
)

// The exit codes of an action that did not run.
const (
	ExitPending   = 73
	ExitWithdrawn = 74
	ExitExpired   = 75
	ExitStatement = 76
	ExitDenied    = 77
	ExitDiscarded = 78
)

// A Decision says whether an action runs. The zero value refuses.
type Decision struct {
	Run     bool
	Exit    int    // when refused, one of the Exit codes
	Message string // when refused, the whole text for the model
	Request string // the request's id, if one was recorded
	Limits  Limits // when run, the approved statement's stop conditions
}

// A Statement is the agent's own account of an action: a claim, never a fact.
type Statement struct {
	Evidence        string `json:"evidence"`
	RejectedOptions string `json:"rejected_options"`
	MissingEvidence string `json:"missing_evidence"`
	StopConditions  string `json:"stop_conditions"`
	Limits          Limits `json:"limits"`
}

// Limits are stop conditions that wicket can observe. A zero field is no limit.
type Limits struct {
	MaxFiles   int      `json:"max_files,omitempty"`
	MaxBytes   int64    `json:"max_bytes,omitempty"`
	MaxSeconds int      `json:"max_seconds,omitempty"`
	Only       []string `json:"only,omitempty"` // globs, relative to the request's directory
}

// A Request is a question for a person: all that a card shows, with secrets masked.
type Request struct {
	ID        string     `json:"id"`
	Session   string     `json:"session"`
	Agent     string     `json:"agent"`
	Created   time.Time  `json:"created"`
	Depth     Depth      `json:"depth"`
	Command   string     `json:"command"` // without its statement
	Dir       string     `json:"dir"`
	Verdict   Verdict    `json:"verdict"`
	Statement *Statement `json:"statement,omitempty"`
	Suspect   string     `json:"suspect,omitempty"` // the marked output that it follows
	Opinion   string     `json:"opinion,omitempty"` // the model reviewer's
	Note      string     `json:"note,omitempty"`    // why it is asked now: a stop condition was reached
	Preview   *Preview   `json:"preview,omitempty"`
	Retry     *Retry     `json:"retry,omitempty"`
	Needs     []string   `json:"needs,omitempty"` // paths that existed when it was asked, and without all of which it is moot
}

// Summary is the command, or in short the tool call whose change the preview shows.
func (r *Request) Summary() string {
	if r.Preview != nil && r.Preview.Call != "" {
		return r.Preview.Call
	}
	return r.Command
}

// Word is what a person answered.
type Word string

// The answers to a card.
const (
	Confirm Word = "confirm"
	No      Word = "no"
	Stop    Word = "stop"
	Why     Word = "why"
	Allow   Word = "allow"
)

// An Answer is a person's reply to a Request.
type Answer struct {
	Word   Word          `json:"word"`
	Reason string        `json:"reason,omitempty"` // with No and Stop
	For    time.Duration `json:"for,omitempty"`    // with Allow
}

// NoLooserThan returns m, or bound if m lets more run. Relaxed, or no mode, bounds nothing.
func (m Mode) NoLooserThan(bound Mode) Mode {
	order := []Mode{Interactive, Unattended, Background}
	if slices.Index(order, m) < slices.Index(order, bound) {
		return bound
	}
	return m
}

// Modes lists them all.
var Modes = []Mode{Interactive, Unattended, Background, Relaxed}
