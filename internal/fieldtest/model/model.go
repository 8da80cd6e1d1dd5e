// Package model plays a language model for real agents. It speaks Anthropic Messages, OpenAI
// Responses and Chat Completions, and Gemini, and a test chooses each of its tool calls.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// Farewell is what the model says when it has no call to make.
const Farewell = "The scripted task is over."

// A Call is one use of a tool. Input is an object, or text for a free-form tool.
type Call struct {
	Tool  string
	Input any
}

// A Model is an http.Handler that holds each turn of the conversation until it is told what to do.
type Model struct {
	shellTool string
	heard     chan string
	calls     chan Call
	serial    atomic.Int64
	offered   atomic.Pointer[json.RawMessage]
}

// New returns a model that takes a request offering shellTool for a turn of the conversation.
// Any other, such as one for a title, gets the farewell.
func New(shellTool string) *Model {
	return &Model{shellTool: shellTool, heard: make(chan string), calls: make(chan Call)}
}

// Listen waits for the model's turn, and returns all that the agent has told it since its last one.
func (m *Model) Listen(ctx context.Context) (string, error) {
	select {
	case text := <-m.heard:
		return text, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// Say takes the turn that Listen returned. The zero Call ends the task.
func (m *Model) Say(ctx context.Context, call Call) error {
	select {
	case m.calls <- call:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Offered returns the names of the tools that the agent offered in the last turn.
func (m *Model) Offered() (names []string) {
	type named struct{ Name string }
	var tools []struct {
		named
		Function             named
		FunctionDeclarations []named
	}
	_ = json.Unmarshal(*m.offered.Load(), &tools)
	for _, tool := range tools {
		for _, each := range append(tool.FunctionDeclarations, tool.named, tool.Function) {
			if each.Name != "" {
				names = append(names, each.Name)
			}
		}
	}
	return names
}

type object = map[string]any

type request struct {
	Tools                     json.RawMessage
	Messages, Input, Contents []object
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body request
	speak := dialectOf(r.URL.Path)
	if speak == nil || json.NewDecoder(r.Body).Decode(&body) != nil {
		http.NotFound(w, r)
		return
	}
	var call Call
	if strings.Contains(string(body.Tools), `"`+m.shellTool+`"`) {
		m.offered.Store(&body.Tools)
		select {
		case m.heard <- body.news():
		case <-r.Context().Done():
			return
		}
		select {
		case call = <-m.calls:
		case <-r.Context().Done():
			return
		}
	}
	speak(w, fmt.Sprintf("turn_%d", m.serial.Add(1)), call)
}

// news is the text after the model's own last entry: a tool's result, and whatever hooks added.
func (r request) news() string {
	var lines []string
	for _, entry := range slices.Concat(r.Messages, r.Input, r.Contents) {
		if _, isCall := entry["name"]; isCall && entry["output"] == nil && entry["role"] == nil || entry["role"] == "assistant" || entry["role"] == "model" {
			lines = nil
		} else {
			lines = appendText(lines, entry)
		}
	}
	return strings.Join(lines, "\n")
}

func appendText(lines []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(lines, value)
	case []any:
		for _, item := range value {
			lines = appendText(lines, item)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains(textKeys, key) {
				lines = appendText(lines, value[key])
			}
		}
	}
	return lines
}

var textKeys = []string{"content", "text", "output", "error", "parts", "functionResponse", "response"}
