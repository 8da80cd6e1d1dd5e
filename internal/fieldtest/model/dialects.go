package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
)

// A dialect writes one turn as an API does.
type dialect func(w http.ResponseWriter, id string, call Call)

func dialectOf(path string) dialect {
	for ending, speak := range map[string]dialect{
		"/messages": messages, "/responses": responses, "/chat/completions": chat,
		":streamGenerateContent": geminiStream, ":generateContent": geminiWhole,
	} {
		if strings.HasSuffix(path, ending) {
			return speak
		}
	}
	return nil
}

func messages(w http.ResponseWriter, id string, call Call) {
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": Farewell}, "end_turn"
	if call.Tool != "" {
		block = object{"type": "tool_use", "id": id, "name": call.Tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encode(call.Input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	stream(w,
		object{"type": "message_start", "message": object{"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		object{"type": "message_stop"})
}

func responses(w http.ResponseWriter, id string, call Call) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": Farewell}}}
	if text, freeForm := call.Input.(string); freeForm {
		item = object{"type": "custom_tool_call", "call_id": id, "name": call.Tool, "input": text}
	} else if call.Tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": call.Tool, "arguments": encode(call.Input)}
	}
	stream(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id}})
}

func chat(w http.ResponseWriter, id string, call Call) {
	delta, reason := object{"role": "assistant", "content": Farewell}, "stop"
	if call.Tool != "" {
		function := object{"name": call.Tool, "arguments": encode(call.Input)}
		delta, reason = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": function}}}, "tool_calls"
	}
	stream(w, object{"id": id, "choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}}})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// Reciting returns a model that answers the first chat completion with a text, and all others with the farewell.
func Reciting(first string) http.HandlerFunc {
	var recited atomic.Bool
	return func(w http.ResponseWriter, _ *http.Request) {
		text := first
		if recited.Swap(true) {
			text = Farewell
		}
		stream(w, object{"id": "turn", "choices": []object{{"index": 0, "delta": object{"role": "assistant", "content": text}, "finish_reason": "stop"}}})
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func geminiStream(w http.ResponseWriter, id string, call Call) { stream(w, candidates(id, call)) }

func geminiWhole(w http.ResponseWriter, id string, call Call) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(candidates(id, call)))
}

func candidates(id string, call Call) object {
	part := object{"text": Farewell}
	if call.Tool != "" {
		part = object{"functionCall": object{"id": id, "name": call.Tool, "args": call.Input}}
	}
	return object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}
}

// stream writes server-sent events, each named by its type if it has one.
func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
