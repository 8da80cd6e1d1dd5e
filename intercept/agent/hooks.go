package agent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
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

	LongestTimeout time.Duration     `toml:"longest_timeout"` // that it accepts
	Fields         map[string]string `toml:"fields"`          // where its input has each field that it names differently
	MainAgent      string            `toml:"main_agent"`      // the agent_id that is no sub-agent's
	MCPNames       *regexp.Regexp    `toml:"mcp_names"`       // takes the server and the tool out of a tool's name
	Borrows        string            `toml:"borrows"`         // another agent, whose installed hooks it calls too

	Events struct {
		Before string   `toml:"before"`
		Inline string   `toml:"inline"` // comes before a command that is no tool call
		After  []string `toml:"after"`
		Prompt string   `toml:"prompt"`
	} `toml:"events"`
	Answers struct {
		Deny     string   `toml:"deny"`
		Ask      string   `toml:"ask"`
		Context  string   `toml:"context"`
		Replace  string   `toml:"replace"`   // gives a result in place of the tool's
		OnlyText bool     `toml:"only_text"` // Replace takes no result that has a structure
		Longest  int      `toml:"longest"`   // it cuts a result to so many characters before the hook sees it
		AskIn    []string `toml:"ask_in"`    // the permission modes in which a person sees Ask
	} `toml:"answers"`
	Run     OneRun `toml:"run"`
	Lasting struct {
		Home   []string `toml:"home"` // the first whose variables are set
		File   string   `toml:"file"`
		Layout string   `toml:"layout"`
		Trust  string   `toml:"trust"` // the file that must hold each hook's hash
	} `toml:"lasting"`
	Shell Shell `toml:"shell"`
}

// How a settings file holds its hooks.
const (
	LayoutGroups = ""     // JSON: each event has groups of handlers
	LayoutFlat   = "flat" // JSON with a version: each event has handlers
	LayoutTOML   = "toml" // a [[hooks]] table for each handler
)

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
	Deletes    string `toml:"deletes"`
	Uploads    string `toml:"uploads"` // files, in some uses of the tool
	Patches    string `toml:"patches"` // text in the format of apply_patch
	Fetches    string `toml:"fetches"` // text with URLs in it
}

// OneRun says how an agent takes hooks without a change to its files. At most one way is set.
type OneRun struct {
	SettingsFlag     string   `toml:"settings_flag"` // takes a file, or JSON, of further settings
	Settings         string   `toml:"settings"`
	SettingsVariable string   `toml:"settings_variable"` // names a file of further settings, in place of SettingsFile
	SettingsFile     string   `toml:"settings_file"`
	FolderFlag       string   `toml:"folder_flag"`   // takes a folder with a plugin.json and a hooks.json
	OverrideFlag     string   `toml:"override_flag"` // takes KEY=VALUE, in TOML
	Overrides        []string `toml:"overrides"`
	PathOverride     string   `toml:"path_override"`
	PluginFlag       string   `toml:"plugin_flag"`
	PluginVariable   string   `toml:"plugin_variable"` // holds settings, with a list of plugins

	Off    *regexp.Regexp `toml:"off"`    // matches the arguments or variables, one a line, that switch hooks off
	Verbs  []string       `toml:"verbs"`  // first arguments with which no model runs, and flags are not taken
	Awaits string         `toml:"awaits"` // what it downloads into its home before it loads a plugin
	Hurry  string         `toml:"hurry"`  // a variable that makes that download fail at once offline
}

func (h *Hooks) check() error {
	switch {
	case h.Events.Before == "" || h.Answers.Deny == "":
		return errors.New("[hooks] needs events.before and answers.deny")
	case h.Timeout < 0 || h.TimeoutUnit < 0 || h.LongestTimeout < 0:
		return errors.New("the timeouts of [hooks] cannot be negative")
	case h.MCPNames != nil && h.MCPNames.NumSubexp() != 2:
		return errors.New("mcp_names needs two groups: the server and the tool")
	case !slices.Contains([]string{LayoutGroups, LayoutFlat, LayoutTOML}, h.Lasting.Layout):
		return fmt.Errorf("lasting.layout %q is not %q or %q", h.Lasting.Layout, LayoutFlat, LayoutTOML)
	}
	h.Timeout, h.TimeoutUnit = cmp.Or(h.Timeout, time.Minute), cmp.Or(h.TimeoutUnit, time.Second)
	h.LongestTimeout = cmp.Or(h.LongestTimeout, time.Hour)
	if h.Plugin == "" {
		return nil
	}
	_, err := ReadFile(h.Plugin)
	return err
}
