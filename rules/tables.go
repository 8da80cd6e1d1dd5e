package rules

import (
	"regexp"
	"strings"

	"wicket/rules/inline"
)

const tableName = `\s+["'\x60\[]?(?:main\.)?(\w+)`

var (
	createsTable = regexp.MustCompile(`(?i)^\s*create\s+(?:temp\w*\s+|virtual\s+)?table(?:\s+if\s+not\s+exists)?` + tableName)
	losesTable   = regexp.MustCompile(`(?i)^\s*(?:drop\s+table(?:\s+if\s+exists)?|delete\s+from|update|alter\s+table)` + tableName)
)

// losesOnlyOwnTables notes the tables that statements add to a database file, and reports whether each that they drop or empty is one of those.
func (s *site) losesOnlyOwnTables(database string, statements []string) bool {
	own, losses := true, 0
	for statement := range strings.SplitSeq(strings.Join(statements, ";"), ";") {
		if created := createsTable.FindStringSubmatch(statement); created != nil {
			s.view.NoteTable(database, created[1])
		} else if inline.SQL(statement) == inline.Loses {
			losses++
			lost := losesTable.FindStringSubmatch(statement)
			own = own && lost != nil && s.view.OwnsTable(database, lost[1])
		}
	}
	return own && losses > 0
}
