package session

import "wicket/internal/export"

// followRetention keeps the log for log_days, and beyond that until the collector has it.
func (s *Session) followRetention() {
	settings := s.Rules.Settings()
	s.Ledger.Retain(settings.LogDays, settings.Export.URL)
}

// followExport has the collector's token masked, and in a session that lasts sends the log.
func (s *Session) followExport() {
	if s.Stateless { // the enclosing session does both, and would refuse the token's file
		return
	}
	config := s.Rules.Settings().Export
	export.MaskTokens(config, s.Secrets)
	if s.exporter != nil {
		s.exporter.Follow(config)
	}
}

// FinishExport sends the closed session's last events. It may take long, so nobody should be waiting for this process.
func (s *Session) FinishExport() {
	if s.exporter != nil {
		s.exporter.Finish()
	}
}
