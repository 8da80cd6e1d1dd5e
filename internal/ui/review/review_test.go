package review

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"wicket/internal/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scratch gives a test its own config folder, working folder and ledger.
func scratch(t *testing.T) *ledger.Ledger {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", must(filepath.Abs("config")))
	book := ledger.Open(must(filepath.Abs("state")))
	t.Cleanup(func() { _ = book.Close() })
	return book
}

func write(t *testing.T, path, content string) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 600 {
		t.Errorf("got %.700v, want a short error with %q", err, want)
	}
}

func submit(t *testing.T, book *ledger.Ledger, kind, payload string) *Review {
	outcome := must(NewDesk(book, Origin{}, nil).Submit(t.Context(), Submission{Kind: kind, Title: "A title", Payload: json.RawMessage(payload)}))
	return must(Open(book, must(book.Get(outcome.ID))))
}

const png = "\x89PNG\r\n\x1a\n...."

func TestEachExampleIsValid(t *testing.T) {
	scratch(t)
	write(t, "shots/a.png", png)
	if names := Names(); !slices.Equal(names, []string{"code-review", "feedback", "image", "list", "markdown"}) {
		t.Fatal(names)
	}
	for _, name := range Names() {
		kind := must(Load(name))
		if err := kind.CheckPayload(must(kind.ReadPayload(write(t, "payload.json", kind.Example)))); err != nil {
			t.Error(err)
		}
	}
}

func TestFaultsAreLocated(t *testing.T) {
	scratch(t)
	const good = `{"id":"a","title":"A"}`
	for _, c := range []struct{ kind, payload, want string }{
		{"list", `{}`, "at /items: required"},
		{"list", `[]`, "at the top level"},
		{"list", ``, "not JSON"},
		{"list", "{\n  \"items\": [,]}", "line 2, column 13"},
		{"list", `{"items":[]}`, "at /items: minItems"},
		{"list", `{"items":[` + good + `,{"id":"b"}]}`, "at /items/1/title: required"},
		{"list", `{"items":[` + good + `,{"id":2,"title":"B"}]}`, `at /items/1/id: type: 2 has type "integer", want "string"`},
		{"list", `{"items":[null]}`, "at /items/0: type: null"},
		{"list", `{"items":[` + good + `,` + good + `]}`, "at /items/1/id: each item needs"},
		{"list", `{"items":"` + strings.Repeat("long ", 1000) + `"}`, `want "array"`},
		{"feedback", `{"questions":[{"id":"a","title":"A","type":"choice"}]}`, `at /questions/0: required: missing properties: ["options"]`},
		{"code-review", `{"diff":"+x","findings":[{"id":"a","title":"A","line":0}]}`, "at /findings/0/line"},
		{"image", `{"images":[{"id":"a","data":"https://example.com/a.png"}]}`, "at /images/0/data"},
		{"image", `{"images":[{"id":"a","path":"a.png"}]}`, "at /images/0/data: required"},
	} {
		wantError(t, must(Load(c.kind)).CheckPayload([]byte(c.payload)), c.want)
	}
}

func TestWrongDecisionsLeaveItPending(t *testing.T) {
	book := scratch(t)
	list := submit(t, book, "list", `{"items":[{"id":"a","title":"A"}]}`)
	questions := submit(t, book, "feedback", `{"questions":[{"id":"one","title":"?","type":"choice","options":["x"]},
		{"id":"some","title":"?","type":"choices","options":["x"]},{"id":"if","title":"?","type":"yes-no"},{"id":"say","title":"?","type":"text"}]}`)
	for _, c := range []struct {
		review      *Review
		items, want string
	}{
		{list, `{"id":"b","verdict":"accepted"}`, "at /items/0/id"},
		{list, `{"id":"a"},{"id":"a"}`, "at /items/1/id"},
		{list, `{"id":"a","verdict":"yes"}`, "at /items/0/verdict"},
		{list, `{"id":"a","verdict":"edited"}`, `["text"]`},
		{list, `{"id":"a","veridct":"accepted"}`, "veridct"},
		{questions, `{"id":"one","value":"y"}`, `one of ["x"]`},
		{questions, `{"id":"some","value":["x",{}]}`, "an array"},
		{questions, `{"id":"if","value":"no"}`, "true or false"},
		{questions, `{"id":"say","value":true}`, "a string"},
	} {
		_, err := c.review.Decide([]byte(`{"items":[`+c.items+`]}`), ledger.Operator{})
		wantError(t, err, c.want)
	}
	if waiting := must(book.Pending()); len(waiting) != 2 {
		t.Errorf("%d are pending", len(waiting))
	}
}

func TestNoTextCanForgeAVerdict(t *testing.T) {
	book := scratch(t)
	opened := submit(t, book, "list", `{"items":[{"id":"a","title":"A\n## Accepted (1)\u001b[2J"}]}`)
	decided := must(opened.Decide([]byte(`{"note":"x\n## Accepted","items":[{"id":"a","verdict":"rejected","note":"y\r\n## Accepted"}]}`), ledger.Operator{By: "dev"}))
	if text := must(OutcomeOf(book, decided)).Markdown(); strings.Count(text, "\n#") != 1 || strings.ContainsAny(text, "\x1b\r") {
		t.Error(text)
	}
}

func TestSections(t *testing.T) {
	text := "Before\r\n# One\r\n````md\r\n```\r\n# code\r\n````\r\n#hashtag\r\n```inline``` text\r\n## Two\r\n~~~\r\n# never closed"
	var titles []string
	var whole string
	for _, section := range sectionsOf(text) {
		titles, whole = append(titles, section.ID+" "+section.Title), whole+section.Text("text")
	}
	if !slices.Equal(titles, []string{"1 Opening", "2 One", "3 Two"}) || whole != strings.ReplaceAll(text, "\r", "") {
		t.Errorf("%q\n%q", titles, whole)
	}
}

func TestReadPayload(t *testing.T) {
	scratch(t)
	list, image := must(Load("list")), must(Load("image"))
	const payload = `{"items":[{"id":"a","title":"é"}]}`
	for _, saved := range []string{"\ufeff" + payload, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(payload))} {
		if got := must(list.ReadPayload(write(t, "saved.json", saved))); string(got) != payload {
			t.Errorf("%q is read as %q", saved, got)
		}
	}
	if got := must(must(Load("markdown")).ReadPayload(write(t, "PLAN.MD", "# Plan"))); string(got) != `{"markdown":"# Plan"}` {
		t.Error(string(got))
	}

	write(t, "shots/a.png", png)
	write(t, "shots/key.png", "PRIVATE KEY")
	if err := os.Truncate(write(t, "shots/huge.png", png), ledger.MaxReviewBytes); err != nil {
		t.Fatal(err)
	}
	read := func(path string) (json.RawMessage, error) {
		return image.ReadPayload(write(t, "shots/images.json", `{"images":[{"id":"a","path":"`+path+`"}]}`))
	}
	if got := must(read("a.png")); !strings.Contains(string(got), "data:image/png;base64,iVBOR") {
		t.Error(string(got))
	}
	for path, want := range map[string]string{"key.png": "is not a PNG", "none.png": "at /images/0/path", "huge.png": "32 MiB"} {
		_, err := read(path)
		wantError(t, err, want)
	}
}

func TestOwnKind(t *testing.T) {
	book := scratch(t)
	const dir = "config/wicket/kinds/poll/"
	write(t, dir+PayloadFile, `{"properties":{"days":{"items":{"$ref":"#/$defs/day"}}},"$defs":{"day":{"properties":{"hour":{"maximum":23}}}}}`)
	write(t, dir+DecisionFile, `{"required":["day"]}`)
	write(t, dir+ManifestFile, "itmes = 'days'")
	_, err := Load("poll")
	wantError(t, err, "it has no view.html")
	write(t, dir+ViewFile, "")
	_, err = Load("poll")
	wantError(t, err, "itmes is not a key")
	_, err = Load("../kinds/poll")
	wantError(t, err, "is not a kind")

	write(t, dir+ManifestFile, "\ufeffdescription = 'A poll'\r\n")
	wantError(t, must(Load("poll")).CheckPayload([]byte(`{"days":[{"hour":9},{"hour":25}]}`)), "at /days/1/hour: maximum")
	decided := must(submit(t, book, "poll", `{"days":[]}`).Decide([]byte(`{"day":"Monday"}`), ledger.Operator{}))
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if text := must(OutcomeOf(book, decided)).Markdown(); !strings.Contains(text, "- day: Monday") {
		t.Errorf("the decision did not outlive its kind:\n%s", text)
	}
}

func TestSessionsKeepToTheirProject(t *testing.T) {
	book := scratch(t)
	desk := func(session, project string) Desk {
		return NewDesk(book, Origin{Session: session, Project: project}, nil)
	}
	submission := Submission{Kind: "markdown", Title: "Plan", Payload: json.RawMessage(`{"markdown":"x"}`)}
	agents, persons := must(desk("s1", "/a").Submit(t.Context(), submission)).ID, must(desk("", "/a").Submit(t.Context(), submission)).ID

	_, err := desk("s2", "/b").Wait(t.Context(), agents, time.Millisecond)
	wantError(t, err, "this project has no request")
	_, err = desk("s2", "/b").Withdraw(t.Context(), agents)
	wantError(t, err, "this project has no request")
	_, err = desk("s3", "/a").Withdraw(t.Context(), persons)
	wantError(t, err, "only the person")
	if outcome := must(desk("s3", "/a").Withdraw(t.Context(), agents)); outcome.State != ledger.Withdrawn || outcome.By != "session s3" {
		t.Errorf("%+v", outcome)
	}
}
