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
	"strconv"
	"strings"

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
	Prompt   any             `json:"prompt"`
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
	if err := json.Unmarshal(d.renamed([]byte(files.Text(text))), &in); err != nil {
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
		if in.SubAgent == "" || in.SubAgent == d.MainAgent { // else the agent wrote it
			e.Kind, e.Prompt = Prompt, promptText(in.Prompt)
		}
		return e, nil
	case slices.Contains(d.Events.After, in.Event):
		e.Kind = After
	case in.Event == d.Events.Before:
		e.Kind, e.Asks = Before, slices.Contains(d.Answers.AskIn, in.Mode)
	case in.Event == d.Events.Inline:
		e.Kind = Before
	case in.Tool != "":
		return nil, fmt.Errorf("%s has no event %q that wicket answers: is this hook meant for another agent?", d.Agent, in.Event)
	default:
		return e, nil
	}
	if in.Tool == "" {
		return nil, errors.New("the hook's input has no tool_name")
	}
	if _, own := d.Tools[in.Tool]; d.MCPNames != nil && !own && !strings.HasPrefix(in.Tool, "mcp__") {
		in.Tool = d.MCPNames.ReplaceAllString(in.Tool, "mcp__${1}__${2}")
	}
	if in.MCP.Server != "" {
		in.Tool = "mcp__" + in.MCP.Server + "__" + in.MCP.Tool
	}
	return e, d.readTool(e, &in)
}

// renamed gives the fields of the agent's input their usual names. A dot leads into an object, or to an item of a list.
func (d *Dialect) renamed(text []byte) []byte {
	if d.Fields == nil {
		return text
	}
	fields, ok := decode(text).(map[string]any)
	if !ok {
		return text
	}
	for usual, path := range d.Fields {
		var value any = fields
		for key := range strings.SplitSeq(path, ".") {
			object, _ := value.(map[string]any)
			list, _ := value.([]any)
			value = object[key]
			if at, err := strconv.Atoi(key); err == nil && at >= 0 && at < len(list) {
				value = list[at]
			}
		}
		if value != nil {
			fields[usual] = value
		}
	}
	return []byte(encode(fields))
}

// promptText reads text, or a list of parts that have some.
func promptText(prompt any) string {
	parts, ok := prompt.([]any)
	if !ok {
		return strings.Join(texts(prompt), "")
	}
	var found []string
	for _, part := range parts {
		fields, _ := part.(map[string]any)
		found = append(found, texts(fields["text"])...)
	}
	return strings.Join(found, "\n")
}

func (d *Dialect) readTool(e *Event, in *input) (err error) {
	arguments := decode(in.Input)
	text := encode(arguments)
	e.Call = in.Session + " " + cmp.Or(in.ID, in.Tool+text)
	if slices.Contains(d.Quiet, in.Tool) {
		return nil
	}
	described := d.Tools[in.Tool]
	fields, isObject := arguments.(map[string]any)
	if !isObject && described.Patches != "" { // a free-form tool's input is the patch
		fields = map[string]any{strings.Fields(described.Patches)[0]: arguments}
	}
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
