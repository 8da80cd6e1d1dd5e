package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"wicket/internal/action"
	"wicket/internal/files"
)

// Kind is the moment at which a hook runs.
type Kind int

// The moments. Other is any that wicket has no use for.
const (
	Other Kind = iota
	Before
	After
	Prompt
)

// An Event is one call of a hook.
type Event struct {
	Kind    Kind
	Name    string // the agent's word for Kind
	Session string // the agent's own id for its conversation
	Call    string // the same before and after one use of a tool
	Dir     string
	ForRun  bool // it came through a hook that the session added

	Prompt string         // what the user typed
	Action *action.Action // nil for a quiet tool
	Asks   bool           // the agent's own prompt would reach a person

	Texts    []string // of the result, where it is text from outside
	response any
}

type input struct {
	Event    string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	SubAgent string          `json:"agent_id"`
	Dir      string          `json:"cwd"`
	Mode     string          `json:"permission_mode"`
	Prompt   string          `json:"prompt"`
	ID       string          `json:"tool_use_id"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	Error    any             `json:"error"`
	MCP      struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
}

// Read decodes what an agent gave its hook. dir is where the hook runs.
func (d *Dialect) Read(text []byte, dir string) (*Event, error) {
	var in input
	if err := json.Unmarshal([]byte(files.Text(text)), &in); err != nil {
		return nil, fmt.Errorf("the hook's input is not the JSON that %s sends: %w", d.Agent, err)
	}
	e := &Event{Name: in.Event, Session: in.Session, Dir: absolute(in.Dir, dir)}
	if resolved, err := filepath.EvalSymlinks(e.Dir); err == nil {
		e.Dir = resolved
	}
	switch {
	case in.Event == "":
		return nil, errors.New("the hook's input has no hook_event_name")
	case in.Event == d.Events.Prompt:
		if in.SubAgent == "" { // else the agent wrote it
			e.Kind, e.Prompt = Prompt, in.Prompt
		}
		return e, nil
	case slices.Contains(d.Events.After, in.Event):
		e.Kind = After
	case in.Event == d.Events.Before:
		e.Kind, e.Asks = Before, slices.Contains(d.Answers.AskIn, in.Mode)
	case in.Tool != "":
		return nil, fmt.Errorf("%s has no event %q that wicket answers: is this hook meant for another agent?", d.Agent, in.Event)
	default:
		return e, nil
	}
	if in.Tool == "" {
		return nil, errors.New("the hook's input has no tool_name")
	}
	if in.MCP.Server != "" {
		in.Tool = "mcp__" + in.MCP.Server + "__" + in.MCP.Tool
	}
	return e, d.readTool(e, &in)
}

func (d *Dialect) readTool(e *Event, in *input) (err error) {
	arguments := decode(in.Input)
	text := encode(arguments)
	e.Call = in.Session + " " + cmp.Or(in.ID, in.Tool+text)
	if slices.Contains(d.Quiet, in.Tool) {
		return nil
	}
	described := d.Tools[in.Tool]
	fields, _ := arguments.(map[string]any)
	e.Action = &action.Action{Depth: action.AtTool, Dir: e.Dir, Tool: in.Tool, Input: text}
	if err := describe(described, e.Action, fields, d.PathPrefix); err != nil {
		return fmt.Errorf("cannot judge this use of %s: %w", in.Tool, err)
	}
	e.Action.Shell = d.Shell.Language
	if e.Kind == After && !writes(described) {
		e.response = decode(in.Response)
		e.Texts = append(texts(e.response), texts(in.Error)...)
	}
	return nil
}

// texts returns the strings in some JSON.
func texts(value any) (found []string) {
	mapTexts(value, func(text string) string {
		found = append(found, text)
		return text
	})
	return found
}

// mapTexts changes the strings in some JSON, always in the same order. It passes over encoded files and what is only for the screen.
func mapTexts(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		for i, inner := range value {
			value[i] = mapTexts(inner, change)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			encoded := key == "base64" || key == "blob" || key == "data" && (value["mimeType"] != nil || value["media_type"] != nil)
			if !encoded && key != "returnDisplay" {
				value[key] = mapTexts(value[key], change)
			}
		}
	}
	return value
}

// decode keeps the digits of numbers. It returns nil for no JSON.
func decode(text json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}
