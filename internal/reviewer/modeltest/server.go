// Package modeltest is a scripted model on the loopback interface, for tests of the reviewer.
package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Key is the only key that a Server takes. It has no vendor's shape, so only its value can give it away.
const Key = "q7Rv2mXk9LpT4wZn8bYc"

// A Request is what a Server was sent.
type Request struct {
	Body     string
	Prompt   string // the user's turn
	Tokens   int
	NewLimit bool // the limit came as max_completion_tokens
}

// IsScreen tells the first step from the second.
func (r Request) IsScreen() bool { return strings.Contains(r.Prompt, "one lower-case word") }

// A Reply is a model's text or, with a Status, a raw response.
type Reply struct {
	Text   string
	Cut    bool
	Status int
	Header map[string]string
	Hang   bool // until the client gives up
	Drop   bool // the connection
}

// A Script answers requests, one at a time.
type Script func(Request) Reply

// Says is a model that comes to the same verdict on everything.
func Says(verdict string) Script {
	return func(r Request) Reply {
		switch {
		case !r.IsScreen():
			return Reply{Text: `Let me think. {"reason": "The scripted reason.", "verdict": "` + verdict + `"}`}
		case verdict == "pass":
			return Reply{Text: "pass", Cut: true}
		}
		return Reply{Text: "flag", Cut: true}
	}
}

// A Server speaks one API, and fails the test on a request which that API would refuse.
type Server struct {
	*httptest.Server
	API string

	t        testing.TB
	mu       sync.Mutex
	script   Script
	requests []Request
}

// ForEachAPI runs a test against a new server of each kind.
func ForEachAPI(t *testing.T, script Script, test func(*testing.T, *Server)) {
	for _, api := range []string{"openai", "anthropic"} {
		t.Run(api, func(t *testing.T) { test(t, New(t, api, script)) })
	}
}

// New starts a server that ends with the test.
func New(t testing.TB, api string, script Script) *Server {
	s := &Server{API: api, t: t, script: script}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.Close)
	return s
}

// Play changes the script.
func (s *Server) Play(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns all that the server was sent.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) read(r *http.Request) Request {
	body, _ := io.ReadAll(r.Body)
	var sent struct {
		Model, System string
		Messages      []struct{ Role, Content string }
		Old           int `json:"max_tokens"`
		New           int `json:"max_completion_tokens"`
	}
	valid := json.Unmarshal(body, &sent) == nil && sent.Model != "" && r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json"
	if s.API == "openai" {
		valid = valid && r.URL.Path == "/v1/chat/completions" && r.Header.Get("Authorization") == "Bearer "+Key &&
			len(sent.Messages) == 2 && sent.Messages[0].Role == "system" && (sent.Old > 0) != (sent.New > 0)
	} else {
		valid = valid && r.URL.Path == "/v1/messages" && r.Header.Get("X-Api-Key") == Key && r.Header.Get("Anthropic-Version") == "2023-06-01" &&
			len(sent.Messages) == 1 && sent.System != "" && sent.Old > 0 && sent.New == 0
	}
	if !valid {
		s.t.Errorf("not a request of the %s API: %s %v %s", s.API, r.URL, r.Header, body)
		return Request{}
	}
	return Request{string(body), sent.Messages[len(sent.Messages)-1].Content, sent.Old + sent.New, sent.New > 0}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	request := s.read(r)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	reply := s.script(request)
	s.mu.Unlock()
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	switch {
	case reply.Hang:
		<-r.Context().Done()
	case reply.Drop:
		panic(http.ErrAbortHandler)
	case reply.Status != 0:
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Text)
	default:
		_ = json.NewEncoder(w).Encode(s.completion(reply))
	}
}

func (s *Server) completion(reply Reply) any {
	type object = map[string]any
	if s.API == "openai" {
		reason := map[bool]string{false: "stop", true: "length"}[reply.Cut]
		return object{"choices": []object{{"finish_reason": reason, "message": object{"role": "assistant", "content": reply.Text, "refusal": nil}}}}
	}
	return object{
		"type": "message", "stop_reason": map[bool]string{false: "end_turn", true: "max_tokens"}[reply.Cut],
		"content": []object{{"type": "thinking", "thinking": "pass"}, {"type": "text", "text": reply.Text}},
	}
}
