// Package hook speaks to each agent's own hooks: it reads their events as actions,
// words the answers, and adds wicket to them, for one run or for good.
package hook

import (
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/BurntSushi/toml"
)

//go:embed agents
var builtIn embed.FS

// A Dialect is how one agent's hooks are added, and what they say.
type Dialect struct {
	Agent string `toml:"-"`

	Plugin      string          `toml:"plugin"`  // it has plugins in place of commands
	Timeout     time.Duration   `toml:"timeout"` // of a hook that sets none
	TimeoutUnit time.Duration   `toml:"timeout_unit"`
	Project     string          `toml:"project"`     // a variable that names the folder where it started
	PathPrefix  string          `toml:"path_prefix"` // dropped from the paths that the model gives
	Tools       map[string]tool `toml:"tools"`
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
	Run     oneRun `toml:"run"`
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

var loaded sync.Map

// For returns an agent's dialect, or nil if it has none.
func For(agent string) *Dialect {
	if d, ok := loaded.Load(agent); ok {
		return d.(*Dialect)
	}
	d := &Dialect{Agent: agent, TimeoutUnit: time.Second}
	if !d.decode(agent) || d.Lasting.File == "" {
		return nil
	}
	if d.Plugin != "" {
		d.decode("plugin")
	}
	loaded.Store(agent, d)
	return d
}

func (d *Dialect) decode(name string) bool {
	text, err := builtIn.ReadFile("agents/" + name + ".toml")
	if err != nil {
		return false
	}
	if meta, err := toml.Decode(string(text), d); err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprint("the built-in hooks of ", name, ": ", err, meta.Undecoded()))
	}
	return true
}

// encode returns compact JSON with sorted keys and no needless escapes, which is also the form that Codex hashes.
func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// Home returns the folder of the agent's own settings.
func (d *Dialect) Home() string {
	for _, folder := range d.Lasting.Home {
		variable, rest, _ := strings.Cut(folder[1:], "/")
		if value := os.Getenv(variable); value != "" {
			return filepath.Join(value, rest)
		}
	}
	return ""
}
