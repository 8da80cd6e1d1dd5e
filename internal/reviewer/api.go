package reviewer

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

type prompt struct {
	system, user string
	tokens       int
}

type reply struct {
	text string
	cut  bool // it ran into the token limit
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// An api is one vendor's way to ask for a completion. Neither is sent a
// temperature: reasoning models refuse any but their own.
type api struct {
	home, path string
	authorise  func(header http.Header, key string)
	fields     func(prompt) map[string]any
	read       func(body []byte) (reply, error)
}

func apiNamed(name string) (api, bool) {
	switch name {
	case "openai":
		return api{"https://api.openai.com", "/chat/completions", authoriseOpenAI, openAIFields, readOpenAI}, true
	case "anthropic":
		return api{"https://api.anthropic.com", "/messages", authoriseAnthropic, anthropicFields, readAnthropic}, true
	}
	return api{}, false
}

// endpoint takes a base URL as the vendor's own library would, or the whole endpoint.
func (a api) endpoint(base url.URL) string {
	path := strings.TrimRight(base.Path, "/")
	if !strings.HasSuffix(path, a.path) {
		// OpenAI's base includes the version, and Anthropic's does not.
		if path == "" || a.path == "/messages" && !strings.HasSuffix(path, "/v1") {
			path += "/v1"
		}
		path += a.path
	}
	base.Path = path
	return base.String()
}

var (
	errNotTheAPI = errors.New("the server's reply is not that of the configured `api`; check `api` and `url`")
	errDeclined  = errors.New("the model declined to answer")
)

func authoriseOpenAI(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

func openAIFields(p prompt) map[string]any {
	return map[string]any{"messages": []message{{"system", p.system}, {"user", p.user}}}
}

func readOpenAI(body []byte) (reply, error) {
	var completion struct {
		Choices []struct {
			Message struct {
				Content content
				Refusal string
			}
			FinishReason string `json:"finish_reason"`
		}
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		return reply{}, errNotTheAPI
	}
	choice := completion.Choices[0]
	if choice.Message.Refusal != "" || choice.FinishReason == "content_filter" {
		return reply{}, errDeclined
	}
	return reply{string(choice.Message.Content), choice.FinishReason == "length"}, nil
}

// content is a reply's text, which a server gives as a string or as a list of parts.
type content string

// UnmarshalJSON leaves out the parts that are not text, such as reasoning.
func (c *content) UnmarshalJSON(text []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(text, &parts) != nil {
		return json.Unmarshal(text, (*string)(c))
	}
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return nil
}

func authoriseAnthropic(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func anthropicFields(p prompt) map[string]any {
	return map[string]any{"system": p.system, "messages": []message{{"user", p.user}}}
}

func readAnthropic(body []byte) (answer reply, err error) {
	var completion struct {
		Content    content
		StopReason string `json:"stop_reason"`
	}
	if json.Unmarshal(body, &completion) != nil || completion.StopReason == "" {
		return reply{}, errNotTheAPI
	} else if completion.StopReason == "refusal" {
		return reply{}, errDeclined
	}
	answer.text = string(completion.Content)
	answer.cut = completion.StopReason == "max_tokens" || completion.StopReason == "model_context_window_exceeded"
	return answer, nil
}

// withoutThinking drops the reasoning that local servers leave in a reply's text.
// Some of them also report a reply that ends inside it as complete.
func withoutThinking(answer reply) reply {
	if _, after, closed := strings.Cut(answer.text, "</think>"); closed {
		answer.text = after
	}
	if text := strings.TrimSpace(answer.text); text == "" || strings.HasPrefix(text, "<think") {
		return reply{cut: true}
	}
	return answer
}
