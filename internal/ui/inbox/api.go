package inbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"wicket/internal/ledger"
)

// asJSON serves a handler's value, or its error as text for the person.
func asJSON(handle func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, ledger.MaxReviewBytes)
		value, err := handle(r)
		switch _, closed := errors.AsType[*ledger.ClosedError](err); {
		case err == nil:
			writeJSON(w, value)
		case closed, errors.Is(err, errPlanChanged):
			http.Error(w, err.Error(), http.StatusConflict)
		case errors.Is(err, ledger.ErrNotFound):
			http.Error(w, err.Error(), http.StatusNotFound)
		default:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only if the page has gone
}

func bodyOf[Body any](r *http.Request) (body Body, err error) {
	content, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(content, &body)
	}
	return body, err
}

// A row is a request as a list shows it.
type row struct {
	ID      string       `json:"id"`
	Label   string       `json:"label"`
	Summary string       `json:"summary"`
	Agent   string       `json:"agent"`
	Project string       `json:"project"`
	State   ledger.State `json:"state"`
	Status  string       `json:"status"`
	Created time.Time    `json:"created"`
	Cursor  int64        `json:"cursor"`
}

func rowOf(r *ledger.Record) row {
	return row{r.ID, labelOf(r), fmt.Sprintf("%.300s", r.Summary()), r.Agent, projectOf(r), r.State, r.Status(time.Now()), r.Created, r.Cursor}
}

func rowsOf(records []*ledger.Record) []row {
	rows := make([]row, len(records))
	for i, r := range records {
		rows[i] = rowOf(r)
	}
	return rows
}

// streamWaiting sends a line of rows now, and another after each change to the ledger.
func (s *Server) streamWaiting(w http.ResponseWriter, r *http.Request) {
	defer s.access.connect(tokenOf(r))()
	_ = s.follow(r.Context(), func(waiting []*ledger.Record) error { // the page connects again
		writeJSON(w, rowsOf(waiting))
		return http.NewResponseController(w).Flush()
	})
}

func (s *Server) history(r *http.Request) (any, error) {
	query := ledger.Query{Text: r.FormValue("text")}
	query.Before, _ = strconv.ParseInt(r.FormValue("before"), 10, 64)
	switch only := r.FormValue("only"); only {
	case "commands":
		query.Commands = true
	case "reviews":
		query.Reviews = true
	case "":
	case "decided":
		query.State = ledger.Decided
	default:
		query.Statuses = strings.Split(only, ",")
	}
	page, err := s.Ledger.History(query)
	return rowsOf(page), err
}

func (s *Server) grants(r *http.Request) (any, error) {
	type grantRow struct {
		*ledger.Grant
		State string `json:"state"`
	}
	grants, err := s.Ledger.Grants(r.FormValue("only") == "all")
	rows := make([]grantRow, len(grants))
	for i, g := range grants {
		rows[i] = grantRow{g, g.State(time.Now())}
	}
	return rows, err
}

func (s *Server) revokeGrant(r *http.Request) (any, error) {
	return s.Ledger.RevokeGrant(r.PathValue("id"), ledger.Person(ledger.ViaWeb).By)
}
