package agent

import (
	"cmp"
	"errors"
	"regexp"
	"time"
)

// Hooks say how an agent's hooks are added, and what they say.
type Hooks struct {
	Plugin      string          `toml:"plugin"`  // it has plugins in place of commands
	Timeout     time.Duration   `toml:"timeout"` // of a hook that sets none
	TimeoutUnit time.Duration   `toml:"timeout_unit"`
	Project     string          `toml:"project"`     // a variable that names the folder where it started
	PathPrefix  string          `toml:"path_prefix"` // dropped from the paths that the model gives
	Tools       map[string]Tool `toml:"tools"`
	Quiet       []string        `toml:"quiet"` // tools that reach nothing outside the agent

	Events struct {
		Before string   `toml:"before"`
		After  []string `toml:"after"`
		Prompt string   `toml:"prompt"`
	} `toml:"events"`
	Answers struct {
		Deny     string   `toml:"deny"`
		Ask      string   `toml:"ask"`
		Context  string   `toml:"context"`
		Replace  string   `toml:"replace"`   // gives a result in place of the tool's
		OnlyText bool     `toml:"only_text"` // Replace takes no result that has a structure
		AskIn    []string `toml:"ask_in"`    // the permission modes in which a person sees Ask
	} `toml:"answers"`
	Run     OneRun `toml:"run"`
	Lasting struct {
		Home  []string `toml:"home"` // the first whose variables are set
		File  string   `toml:"file"`
		Trust string   `toml:"trust"` // the file that must hold each hook's hash
	} `toml:"lasting"`
	Shell Shell `toml:"shell"`
}

// Shell says how an agent finds the shell for a tool call, and so where a shim can stand.
type Shell struct {
	Variable string `toml:"variable"`
	OnPath   string `toml:"on_path"`
	Fixed    string `toml:"fixed"`
	Language string `toml:"language"` // where it is not that of the user's shell

	// What else a canary needs to start a shell as the agent does.
	Wrapper string   `toml:"wrapper"`
	Sets    []string `toml:"sets"`
}

// A Tool says which fields of a tool's input name what it touches. Spaces separate several.
type Tool struct {
	Runs       string `toml:"runs"` // a shell command
	In         string `toml:"in"`   // and its folder
	Reads      string `toml:"reads"`
	Searches   string `toml:"searches"` // files or folders; by default the project
	Among      string `toml:"among"`    // a glob of the files that a search takes in
	Overwrites string `toml:"overwrites"`
	Edits      string `toml:"edits"`
	Patches    string `toml:"patches"` // text in the format of apply_patch
	Fetches    string `toml:"fetches"` // text with URLs in it
}

// OneRun says how an agent takes hooks without a change to its files. At most one way is set.
type OneRun struct {
	SettingsFlag   string   `toml:"settings_flag"` // takes a file, or JSON, of further settings
	Settings       string   `toml:"settings"`
	OverrideFlag   string   `toml:"override_flag"` // takes KEY=VALUE, in TOML
	Overrides      []string `toml:"overrides"`
	PathOverride   string   `toml:"path_override"`
	PluginFlag     string   `toml:"plugin_flag"`
	PluginVariable string   `toml:"plugin_variable"` // holds settings, with a list of plugins

	Off    *regexp.Regexp `toml:"off"`    // matches the arguments or variables, one a line, that switch hooks off
	Verbs  []string       `toml:"verbs"`  // first arguments with which no model runs, and flags are not taken
	Awaits string         `toml:"awaits"` // what it downloads into its home before it loads a plugin
	Hurry  string         `toml:"hurry"`  // a variable that makes that download fail at once offline
}

func (h *Hooks) check() error {
	switch {
	case h.Events.Before == "" || h.Answers.Deny == "":
		return errors.New("[hooks] needs events.before and answers.deny")
	case h.Timeout < 0 || h.TimeoutUnit < 0:
		return errors.New("the timeouts of [hooks] cannot be negative")
	}
	h.Timeout, h.TimeoutUnit = cmp.Or(h.Timeout, time.Minute), cmp.Or(h.TimeoutUnit, time.Second)
	if h.Plugin == "" {
		return nil
	}
	_, err := ReadFile(h.Plugin)
	return err
}
