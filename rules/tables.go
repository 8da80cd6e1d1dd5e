package rules

import (
	"regexp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts"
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

func (c *invocation) noteLostTables(database string, statements []string) {
	if c.lostTables == nil {
		c.lostTables = map[string][]string{}
	}
	for statement := range strings.SplitSeq(strings.Join(statements, ";"), ";") {
		if inline.SQL(statement) == inline.Loses {
			c.lostTables[files.Real(database)] = append(c.lostTables[files.Real(database)], statement)
		}
	}
}

var dropsTable = regexp.MustCompile(`(?i)^\s*drop\s+table`)

// nameLostTables rewords the findings on a database file, which is judged as if it were deleted, for what the SQL really takes.
func (c *invocation) nameLostTables(findings []action.Finding) {
	for i := range findings {
		f := &findings[i]
		if len(f.Targets) != 1 || c.lostTables[f.Targets[0].Identity] == nil || f.Title != "delete files" {
			continue
		}
		database, statements := f.Targets[0].Name, c.lostTables[f.Targets[0].Identity]
		f.Title, f.Losses = "drop a table", nil
		var names []string
		for _, statement := range statements {
			name := "data"
			if lost := losesTable.FindStringSubmatch(statement); lost != nil {
				name = "the table " + lost[1]
			}
			if !dropsTable.MatchString(statement) {
				f.Title = "destroy data in a database"
			}
			if !slices.Contains(names, name) {
				names, f.Losses = append(names, name), append(f.Losses, action.Loss{Name: name + " in " + database})
			}
		}
		lost := facts.List(names) + " in " + database
		f.Impact = strings.ToUpper(lost[:1]) + lost[1:] + ". The file itself stays"
		f.Reason = "This session did not make what it takes, and git has no copy."
		f.Safer, f.Questions = []string{"Rename the table, or try this on a copy of the database."}, []string{"Can you do without what is in " + lost + "?"}
	}
}
