package inbox

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
)

// A client is what the page is to the server.
type client struct{ origin, token string }

func signIn(link string) *client {
	origin, ticket, _ := strings.Cut(link, "/#")
	c := &client{origin, ticket}
	_, body := c.call("POST", "/enter", "")
	var fresh credentials
	_ = json.Unmarshal([]byte(body), &fresh)
	c.token = fresh.Token
	return c
}

// call takes headers as names and values, which replace the page's own.
func (c *client) call(method, path, body string, headers ...string) (int, string) {
	request := must(http.NewRequest(method, c.origin+path, strings.NewReader(body)))
	headers = append([]string{"Authorization", "Bearer " + c.token, "Origin", c.origin}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestOnlyThePageIsAnswered(t *testing.T) {
	s := newScene(t)
	id, link := s.ask(action.L2, "rm -rf notes"), s.serve()
	page := signIn(link)
	_, ticket, _ := strings.Cut(link, "#")
	if !strings.HasPrefix(link, "http://127.0.0.1:") || signIn(link).token != "" {
		t.Errorf("%s is not on loopback, or worked twice", link)
	}
	for _, headers := range [][]string{
		{"Authorization", ""},
		{"Authorization", "Bearer " + ticket},
		{"Host", "inbox.example"},
		{"Origin", "http://127.0.0.1:1"},
		{"Origin", "null"},
	} {
		for _, route := range [][2]string{{"GET", "/api/history"}, {"GET", "/page/../api/history"}, {"GET", "/%61pi/history"}, {"POST", "/api/requests/" + id + "/answer"}} {
			if status, body := page.call(route[0], route[1], `{"line":"confirm"}`, headers...); status != 401 && status != 403 {
				t.Errorf("%s with %s: %d %s", route, headers, status, body)
			}
		}
	}
	if status, _ := page.call("POST", "/api/requests/"+id+"/answer", `{"line":"confirm"}`, "Origin", ""); status != 403 || s.status(id) != "pending" {
		t.Errorf("with no Origin: %d, and the request is %s", status, s.status(id))
	}
	for _, path := range []string{"/kinds/list/..%2f..%2fkind.go", "/kinds/..%2f..%2f/rules.toml", "/kinds/list/"} {
		if status, _ := page.call("GET", path, ""); status != 404 {
			t.Errorf("%s: %d", path, status)
		}
	}
	if status, body := page.call("POST", "/api/requests/"+id+"/answer", `{"line":"confirm"}`); status != 200 || s.status(id) != "approved" {
		t.Errorf("the page itself: %d %s", status, body)
	}
	if status, _ := page.call("POST", "/api/requests/"+id+"/answer", `{"line":"no"}`); status != 409 {
		t.Errorf("a second answer: %d", status)
	}
}

func TestL3NeedsTheName(t *testing.T) {
	s := newScene(t)
	id, page := s.ask(action.L3, "rm -rf notes"), signIn(s.serve())
	for _, answer := range []string{`{"line":"confirm"}`, `{"line":"confirm","name":"other"}`, `{"line":"allow","name":"notes"}`} {
		page.call("POST", "/api/requests/"+id+"/answer", answer)
		if s.status(id) != "pending" {
			t.Fatalf("%s answered it", answer)
		}
	}
	page.call("POST", "/api/requests/"+id+"/answer", `{"line":"confirm","name":"notes"}`)
	if s.status(id) != "approved" {
		t.Error("the name did not approve it")
	}
}

func TestTicketsExpire(t *testing.T) {
	a, now := newAccess(), time.Now()
	a.now = func() time.Time { return now }
	unused := a.issue()
	page, _ := a.redeem(a.issue())
	leave := a.connect(page.Token)
	now = now.Add(time.Hour)
	if _, ok := a.redeem(unused); ok {
		t.Error("an old link still works")
	}
	leave()
	reloaded, ok := a.redeem(page.Ticket)
	if !ok || !a.admits(reloaded.Token) || a.admits(page.Token) {
		t.Error("a reload did not trade the page's token for a new one")
	}
	a.connect(reloaded.Token)()
	now = now.Add(reloadGrace + time.Second)
	if _, ok := a.redeem(reloaded.Ticket); ok {
		t.Error("the ticket that a closed page left behind still works")
	}
}

func TestBrowserIsNotGivenTheLink(t *testing.T) {
	s := newScene(t)
	s.Write("browser", "#!/bin/sh\n{ echo \"$@\"; env; } > seen.part; mv seen.part seen\n")
	s.Shell("chmod +x browser")
	s.Env = append(s.Env, "BROWSER="+s.Path("browser"))
	link := s.serve()
	for deadline := time.Now().Add(20 * time.Second); !s.Exists("seen") && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	_, ticket, _ := strings.Cut(link, "#")
	file, _, _ := strings.Cut(s.Read("seen"), "\n")
	if strings.Contains(s.Read("seen"), ticket) || !strings.HasPrefix(file, s.state) || must(os.Stat(file)).Mode().Perm() != 0o600 {
		t.Errorf("the browser saw:\n%s", s.Read("seen"))
	}
	wantAll(t, string(must(os.ReadFile(file))), link)
}
