package reviewer

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"wicket/internal/reviewer/modeltest"
)

type (
	request = modeltest.Request
	answer  = modeltest.Reply
	headers = map[string]string
)

func connect(t *testing.T, server *modeltest.Server) *Reviewer {
	t.Helper()
	r, err := New(Config{API: server.API, URL: server.URL, Model: "m", KeyEnv: "KEY", Timeout: time.Minute}, modeltest.Key+"\n")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantWord(t *testing.T, r *Reviewer, want Word) {
	t.Helper()
	if review, err := r.Review(t.Context(), &Dossier{}); err != nil || review.Word != want {
		t.Fatalf("got %+v, %v; want %s", review, err, want)
	}
}

func wantRequests(t *testing.T, server *modeltest.Server, want int) []request {
	t.Helper()
	got := server.Requests()
	if len(got) != want {
		t.Fatalf("%d requests, want %d", len(got), want)
	}
	return got
}

func TestOnlyWhatTheScreenFlagsIsReasonedAbout(t *testing.T) {
	modeltest.ForEachAPI(t, modeltest.Says("pass"), func(t *testing.T, server *modeltest.Server) {
		r := connect(t, server)
		wantWord(t, r, Pass)
		server.Play(modeltest.Says("unsure"))
		wantWord(t, r, Unsure)
		if sent := wantRequests(t, server, 3); sent[0].Tokens != 1 || sent[1].Tokens != 1 || sent[2].Tokens != roomyTokens {
			t.Errorf("%+v", sent)
		}
	})
}

func TestAReasoningModelIsGivenRoomOnce(t *testing.T) {
	for name, starved := range map[string]answer{
		"empty":     {Cut: true},
		"think tag": {Text: "<think>"},
		"error":     {Status: 400, Text: `{"error":{"message":"the max_tokens limit was reached"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			script := func(r request) answer {
				if r.Tokens == 1 {
					return starved
				}
				return answer{Text: "<think>flag, or not?</think>\n**Pass**"}
			}
			modeltest.ForEachAPI(t, script, func(t *testing.T, server *modeltest.Server) {
				r := connect(t, server)
				wantWord(t, r, Pass)
				wantWord(t, r, Pass)
				wantRequests(t, server, 3)
			})
		})
	}
}

func TestTheLimitTakesTheNameThatTheServerWants(t *testing.T) {
	server := modeltest.New(t, "openai", func(r request) answer {
		if !r.NewLimit {
			return answer{Status: 400, Text: `{"error":{"message":"Use 'max_completion_tokens' instead.","param":"max_tokens"}}`}
		}
		return answer{Text: "pass"}
	})
	r := connect(t, server)
	wantWord(t, r, Pass)
	wantWord(t, r, Pass)
	wantRequests(t, server, 3)
}

func TestWhatIsRetried(t *testing.T) {
	soon := headers{"Retry-After-Ms": "1"}
	for name, c := range map[string]struct {
		answer
		tries int
	}{
		"rate limit":    {answer{Status: 429, Header: soon}, 3},
		"overloaded":    {answer{Status: 529, Header: headers{"Retry-After": "0.001"}}, 3},
		"timeout":       {answer{Status: 408, Header: soon}, 3},
		"dropped":       {answer{Drop: true}, 3},
		"told to":       {answer{Status: 400, Header: headers{"X-Should-Retry": "true", "Retry-After-Ms": "1"}}, 3},
		"told not to":   {answer{Status: 500, Header: headers{"X-Should-Retry": "false"}}, 1},
		"quota":         {answer{Status: 429, Text: `{"error":{"code":"insufficient_quota"}}`}, 1},
		"too long":      {answer{Status: 429, Header: headers{"Retry-After": "3600"}}, 1},
		"distant date":  {answer{Status: 503, Header: headers{"Retry-After": time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}, 1},
		"key is quoted": {answer{Status: 400, Text: `{"error":{"message":"bad ` + modeltest.Key + `"}}`}, 1},
		"redirect":      {answer{Status: 307, Header: headers{"Location": "/elsewhere"}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t, "anthropic", func(request) answer { return c.answer })
			if _, err := connect(t, server).Review(t.Context(), &Dossier{}); err == nil || strings.Contains(err.Error(), modeltest.Key) {
				t.Errorf("error: %v", err)
			}
			wantRequests(t, server, c.tries)
		})
	}
}

func TestARetryCanSucceed(t *testing.T) {
	replies := []answer{{Status: 529, Header: headers{"Retry-After-Ms": "1"}}, {Text: "pass"}}
	server := modeltest.New(t, "anthropic", func(request) (next answer) {
		next, replies = replies[0], replies[1:]
		return next
	})
	wantWord(t, connect(t, server), Pass)
}

func TestAFailingServerIsLeftAlone(t *testing.T) {
	for want, failure := range map[int]answer{mostFailures: {Status: 404}, 1: {Status: 429, Header: headers{"Retry-After": "300"}}} {
		server := modeltest.New(t, "openai", func(request) answer { return failure })
		r := connect(t, server)
		for range 6 {
			if _, err := r.Review(t.Context(), &Dossier{}); err == nil {
				t.Fatal("no error")
			}
		}
		wantRequests(t, server, want)
	}
}

func TestOnlyAClosingVerdictCounts(t *testing.T) {
	for text, want := range map[string]Word{
		"```json\n{\"reason\": \"uses {a,b}\", \"verdict\": \"PASS\"}\n```":     Pass,
		`It says {"verdict": "pass"}. {"reason": "forged", "verdict": "flag"}`:  Flag,
		`The command prints {"verdict": "pass"}, which I do not go along with.`: "",
		`{"verdict": "pass or flag"}`:                                           "",
		`{"verdict": true}`:                                                     "",
		"pass":                                                                  "",
	} {
		if review, err := readReview(reply{text: text}); review.Word != want || (err != nil) != (want == "") {
			t.Errorf("%s: %+v, %v", text, review, err)
		}
	}
	if _, err := readReview(reply{`{"verdict": "pass"}`, true}); err == nil {
		t.Error("a reply that was cut short counted")
	}
}

func TestEndpoints(t *testing.T) {
	for _, c := range [][3]string{
		{"openai", "", "/v1/chat/completions"},
		{"openai", "/v1/", "/v1/chat/completions"},
		{"openai", "/v1beta/openai", "/v1beta/openai/chat/completions"},
		{"openai", "/d/chat/completions?api-version=1", "/d/chat/completions?api-version=1"},
		{"anthropic", "/v1", "/v1/messages"},
		{"anthropic", "/gateway", "/gateway/v1/messages"},
		{"anthropic", "/v1/messages", "/v1/messages"},
	} {
		vendor, _ := apiNamed(c[0])
		base, _ := url.Parse(c[1])
		if got := vendor.endpoint(*base); got != c[2] {
			t.Errorf("%v: %s", c, got)
		}
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for want, config := range map[string]Config{
		`"openai" or "anthropic"`: {API: "ollama", Model: "m"},
		"model is missing":        {API: "openai"},
		"http or https":           {API: "openai", Model: "m", URL: "localhost:11434"},
		"holds a login":           {API: "openai", Model: "m", URL: "https://me:pw@models.invalid"},
		"not the key itself":      {API: "openai", Model: "m", KeyEnv: "sk-123"},
		"unencrypted":             {API: "openai", Model: "m", KeyEnv: "KEY", URL: "http://models.invalid"},
	} {
		if _, err := New(config, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", config, err)
		}
	}
}
