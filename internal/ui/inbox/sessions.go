package inbox

import (
	"net/http"
	"time"

	"wicket/internal/ledger"
	"wicket/internal/session"
	"wicket/internal/ui/report"
)

func (s *Server) sessions(r *http.Request) (any, error) {
	type sessionRow struct {
		ledger.Run
		ID   string `json:"id"`
		Live bool   `json:"live"`
	}
	before, _ := time.Parse(time.RFC3339Nano, r.FormValue("before"))
	runs, err := s.Ledger.Runs(ledger.RunQuery{Before: before, Limit: pageOfSteps})
	rows := make([]sessionRow, len(runs))
	for i, run := range runs {
		rows[i] = sessionRow{run, run.ID, s.Ledger.IsLive(run.ID)}
	}
	return rows, err
}

func (s *Server) report(project *session.Session, r *http.Request) (any, error) {
	const mostLines = 500
	run, err := s.Ledger.Run(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	run.Project = project.Project()
	summed, err := report.Of(project, run, report.Thorough)
	if err != nil {
		return nil, err
	}
	sections, nothing := summed.Sections()
	for i, section := range sections {
		sections[i].Lines = section.Lines[:min(len(section.Lines), mostLines)]
	}
	return struct {
		Headline string           `json:"headline"`
		Sections []report.Section `json:"sections,omitempty"`
		Nothing  string           `json:"nothing"`
	}{summed.Headline(), sections, nothing}, nil
}
