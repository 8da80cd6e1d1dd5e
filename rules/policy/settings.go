package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/probe"
	"wicket/rules/argv"
)

// Settings are what rule files say beyond rules. Those that run a command or
// loosen anything come only from trusted files.
type Settings struct {
	Mode            action.Mode // of a session that is given none; empty goes by whether there is a terminal
	LoosestMode     action.Mode // that the administrator allows, if they set one
	Statement       string      // "known", "always" or "never"
	EveryDeleteAsks bool
	WatchReads      bool
	Notify          []string // a command and its arguments
	ApprovalWindow  time.Duration
	PendingAfter    time.Duration
	LogDays         int
	UndoBytes       int64
	UndoFileBytes   int64
	UndoDays        int
	Reviewer        Reviewer // API is empty if there is none
	Export          Export
	Lend            []Loan
	Probe           []probe.Rule
}

// Reviewer is the model that gives a second opinion.
type Reviewer struct {
	API        string        `toml:"api"`
	URL        string        `toml:"url"`
	Model      string        `toml:"model"`
	KeyEnv     string        `toml:"key_env"`
	MayApprove bool          `toml:"may_approve"`
	Timeout    time.Duration `toml:"timeout"`
}

// A Loan keeps a variable from the agent, and hands it to the named programs.
type Loan struct {
	Variable string   `toml:"variable"`
	Programs []string `toml:"programs"`
}

// DefaultSettings are those in force with no rule file.
func DefaultSettings() Settings {
	return Settings{
		Statement: "known", WatchReads: true, ApprovalWindow: time.Hour, PendingAfter: 2 * time.Minute,
		LogDays: 90, UndoBytes: 5 << 30, UndoFileBytes: 1 << 30, UndoDays: 14,
	}
}

// settingsSpec is the [settings] table. A key that a file leaves out is nil.
type settingsSpec struct {
	Mode            *action.Mode `toml:"mode"`
	AllowPortable   *bool        `toml:"allow_portable"`
	Statement       *string      `toml:"statement"`
	EveryDeleteAsks *bool        `toml:"every_delete_asks"`
	WatchReads      *bool        `toml:"watch_reads"`
	Notify          *commandLine `toml:"notify"`
	ApprovalWindow  *duration    `toml:"approval_window"`
	PendingAfter    *duration    `toml:"pending_after"`
	LogDays         *int         `toml:"log_days"`
	UndoBytes       *size        `toml:"undo_bytes"`
	UndoFileBytes   *size        `toml:"undo_file_bytes"`
	UndoDays        *int         `toml:"undo_days"`
}

type commandLine []string

func (c *commandLine) UnmarshalTOML(value any) (err error) {
	if text, ok := value.(string); ok {
		*c, err = argv.SplitWords(text)
		return err
	}
	return (*argv.Phrases)(c).UnmarshalTOML(value)
}

type duration time.Duration

func (d *duration) UnmarshalTOML(value any) error {
	parsed, err := time.ParseDuration(fmt.Sprint(value))
	if err != nil || parsed <= 0 {
		return fmt.Errorf(`%v is not a length of time; write one such as "90s", "15m" or "2h"`, value)
	}
	*d = duration(parsed)
	return nil
}

type size int64

func (s *size) UnmarshalTOML(value any) error {
	text := strings.ToUpper(fmt.Sprint(value))
	number := strings.TrimRight(text, " KMGTIB")
	unit := strings.TrimRight(strings.TrimSpace(text[len(number):]), "IB")
	power := slices.Index([]string{"", "K", "M", "G", "T"}, unit)
	amount, err := strconv.ParseFloat(number, 64)
	if bytes := amount * float64(int64(1)<<(10*max(power, 0))); err == nil && power >= 0 && bytes >= 1 && bytes < 1<<62 {
		*s = size(bytes)
		return nil
	}
	return fmt.Errorf(`%v is not a size; write one such as "500MB" or "2GB"`, value)
}

func (f *file) checkSettings() error {
	s := f.Settings
	if s.Statement != nil {
		*s.Statement = strings.ToLower(*s.Statement)
	}
	switch {
	case s.Statement != nil && !slices.Contains(statements, *s.Statement):
		return f.faultIn("statement", fmt.Errorf(`statement %q is not one of "known", "always" and "never"`, *s.Statement))
	case s.Mode != nil && !slices.Contains(action.Modes, *s.Mode):
		return f.faultIn("mode", fmt.Errorf(`mode %q is not one of "interactive", "relaxed", "unattended" and "background"`, *s.Mode))
	case s.LogDays != nil && *s.LogDays < 1:
		return f.faultIn("log_days", errors.New("log_days must be 1 or more"))
	case s.UndoDays != nil && *s.UndoDays < 1:
		return f.faultIn("undo_days", errors.New("undo_days must be 1 or more"))
	case slices.ContainsFunc(f.Lend, func(loan Loan) bool { return loan.Variable == "" || len(loan.Programs) == 0 }):
		return f.faultIn("lend", errors.New("each [[lend]] needs a variable and its programs"))
	case f.Reviewer != nil && f.Reviewer.Timeout != 0 && f.Reviewer.Timeout < time.Millisecond:
		return f.faultIn("timeout", errors.New(`the reviewer's timeout needs a unit, as in "20s"`))
	case f.Reviewer != nil && (f.Reviewer.API != "openai" && f.Reviewer.API != "anthropic" || f.Reviewer.Model == ""):
		return f.faultIn("reviewer", errors.New(`[reviewer] needs a model, and an api of "openai" or "anthropic"`))
	}
	for i, rule := range f.Probe {
		if err := rule.Check(); err != nil {
			return f.errorAt(f.tableLine("probe", i), err)
		}
	}
	return nil
}

func override[T any](setting *T, value *T) {
	if value != nil {
		*setting = *value
	}
}

func (s *Settings) add(f *file) {
	spec := f.Settings
	if !f.trusted {
		s.tighten(f)
		return
	}
	override(&s.Mode, spec.Mode)
	override(&s.Statement, spec.Statement)
	override(&s.EveryDeleteAsks, spec.EveryDeleteAsks)
	override(&s.WatchReads, spec.WatchReads)
	override(&s.Notify, (*[]string)(spec.Notify))
	override(&s.ApprovalWindow, (*time.Duration)(spec.ApprovalWindow))
	override(&s.PendingAfter, (*time.Duration)(spec.PendingAfter))
	override(&s.LogDays, spec.LogDays)
	override(&s.UndoBytes, (*int64)(spec.UndoBytes))
	override(&s.UndoFileBytes, (*int64)(spec.UndoFileBytes))
	override(&s.UndoDays, spec.UndoDays)
	if f.origin != Project { // a reviewer is sent commands and a key, which is the user's own choice
		override(&s.Reviewer, f.Reviewer)
	}
	override(&s.Export, f.export)
	s.Lend = append(s.Lend, f.Lend...)
	s.Probe = append(s.Probe, f.Probe...)
}

func (s *Settings) tighten(f *file) {
	spec := f.Settings
	if spec.Statement != nil && (*spec.Statement == "always" || s.Statement == "never") {
		s.Statement = *spec.Statement
	}
	s.EveryDeleteAsks = s.EveryDeleteAsks || spec.EveryDeleteAsks != nil && *spec.EveryDeleteAsks
	s.WatchReads = s.WatchReads || spec.WatchReads != nil && *spec.WatchReads
	if spec.ApprovalWindow != nil {
		s.ApprovalWindow = min(s.ApprovalWindow, time.Duration(*spec.ApprovalWindow))
	}
	for _, added := range f.Probe {
		if !added.Off {
			added.ID = "project." + added.ID // under its own id it would replace an earlier rule
			s.Probe = append(s.Probe, added)
		}
	}
}
