package inbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/ui/card"
	"wicket/internal/ui/markdown"
	"wicket/internal/ui/patch"
	"wicket/internal/ui/review"
)

func (s *Server) onRecord(handle func(*ledger.Record, *http.Request) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		record, err := s.Ledger.Get(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return handle(record, r)
	}
}

// A detail is all that the page shows of one request.
type detail struct {
	row
	Expires  time.Time        `json:"expires,omitzero"`
	Decision *ledger.Decision `json:"decision,omitempty"`
	Refused  string           `json:"refused,omitempty"` // why wicket did not act on the approval
	Granted  bool             `json:"granted,omitempty"` // a grant that came with the answer is active
	Card     *cardDetail      `json:"card,omitempty"`
	Review   *reviewDetail    `json:"review,omitempty"`
	Problem  string           `json:"problem,omitempty"` // why a review cannot be shown
}

type cardDetail struct {
	card.Outline
	Rule    string `json:"rule"`
	Suspect string `json:"suspect,omitempty"`
	Name    string `json:"name,omitempty"` // what L3's second step asks for
}

type reviewDetail struct {
	Payload  json.RawMessage `json:"payload"`
	Decision json.RawMessage `json:"decision,omitempty"`
	Items    []viewItem      `json:"items"`
}

type viewItem struct {
	review.Item
	Text string `json:"text,omitempty"` // of a section
}

func (s *Server) request(record *ledger.Record, _ *http.Request) (any, error) {
	shown := detail{row: rowOf(record), Expires: record.Expires, Decision: record.Decision, Refused: record.Refused}
	if !record.IsReview() {
		grants, _ := s.Ledger.Grants(false) // only a button depends on it
		shown.Granted = slices.ContainsFunc(grants, func(g *ledger.Grant) bool { return g.Request == record.ID })
		shown.Card = &cardDetail{card.OutlineOf(record.Request), record.Verdict.Top().Rule, record.Suspect, nameFor(record)}
		return shown, nil
	}
	opened, err := review.Open(s.Ledger, record)
	if err != nil {
		shown.Problem = err.Error()
		return shown, nil // it can still be discarded
	}
	shown.Review = &reviewDetail{opened.Payload, opened.Decision, make([]viewItem, len(opened.Items))}
	for i, item := range opened.Items {
		shown.Review.Items[i] = viewItem{item, item.Text("text")}
	}
	return shown, nil
}

func nameFor(record *ledger.Record) string {
	if record.Verdict.Level() < action.L3 {
		return ""
	}
	return card.TargetName(record.Request)
}

// answerCard takes the words of a terminal's card, and at L3 the target's name as well.
// A button gives its word, and apart from it whatever was typed, so that none of that is taken for a word.
func (s *Server) answerCard(record *ledger.Record, r *http.Request) (any, error) {
	typed, err := bodyOf[struct{ Line, Reason, Name string }](r)
	if err != nil {
		return nil, err
	}
	answer, hint := card.Parse(strings.TrimSpace(typed.Line), record.Verdict)
	if hint != "" {
		return nil, errors.New(hint)
	}
	answer.Reason = cmp.Or(answer.Reason, strings.TrimSpace(typed.Reason))
	if answer.Word == action.Confirm && strings.TrimSpace(typed.Name) != nameFor(record) {
		return nil, errors.New("That is not the target's name.") //nolint:revive,staticcheck // a sentence for the page, as the card's hints are
	}
	return s.end(record, func(by ledger.Operator) (*ledger.Record, error) { return s.Ledger.Answer(record.ID, answer, by) })
}

// readFor parses the Markdown and the diffs that a review's view asks about.
func (s *Server) readFor(record *ledger.Record, r *http.Request) (any, error) {
	asked, err := bodyOf[struct{ Markdown, Diff []string }](r)
	if err != nil {
		return nil, err
	}
	opened, err := review.Open(s.Ledger, record)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Markdown [][]any        `json:"markdown"`
		Diff     [][]patch.File `json:"diff"`
	}
	reader := markdown.NewReader(opened.Document)
	for _, text := range asked.Markdown {
		answer.Markdown = append(answer.Markdown, reader.Read(text))
	}
	for _, text := range asked.Diff {
		answer.Diff = append(answer.Diff, patch.Parse(text))
	}
	return answer, nil
}

func (s *Server) decide(record *ledger.Record, r *http.Request) (any, error) {
	decision, err := bodyOf[json.RawMessage](r)
	if err != nil {
		return nil, err
	}
	opened, err := review.Open(s.Ledger, record)
	if err != nil {
		return nil, err
	}
	return s.end(record, func(by ledger.Operator) (*ledger.Record, error) { return opened.Decide(decision, by) })
}

func (s *Server) discard(record *ledger.Record, r *http.Request) (any, error) {
	body, err := bodyOf[struct{ Reason string }](r)
	if err != nil {
		return nil, err
	}
	stop := action.Answer{Word: action.Stop, Reason: body.Reason}
	return s.end(record, func(by ledger.Operator) (*ledger.Record, error) { return s.Ledger.Answer(record.ID, stop, by) })
}

func (s *Server) revoke(record *ledger.Record, _ *http.Request) (any, error) {
	return s.end(record, func(by ledger.Operator) (*ledger.Record, error) { return s.Ledger.Revoke(record.ID, "", by.By) })
}

func (s *Server) end(record *ledger.Record, write func(ledger.Operator) (*ledger.Record, error)) (any, error) {
	ended, err := s.answer(record, func() (*ledger.Record, error) { return write(ledger.Person(ledger.ViaWeb)) })
	if err != nil {
		return nil, err
	}
	return rowOf(ended), nil
}
