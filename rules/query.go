package rules

import (
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/secrets"
	"wicket/rules/facts"
	"wicket/rules/inline"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// query reads the statements that a form sends to a database.
func (u appliedForm) query() {
	c := u.call
	statements := u.all(u.SQL)
	files := u.all(u.SQLFile)
	if at := slices.Index(statements, policy.StdinValue); at >= 0 {
		statements, files = slices.Delete(statements, at, at+1), append(files, policy.StdinValue)
	}
	if u.Dialect == "redis" && len(statements) > 1 {
		statements = []string{action.Quote(statements)}
	}
	for _, name := range files {
		if name == "-" || name == policy.StdinValue {
			statements = append(statements, c.Stdin.String())
		} else {
			statements = append(statements, c.scope.reader.Content(c.scope, c.Path(name)).String())
		}
	}
	read := inline.SQL
	switch u.Dialect {
	case "mongo":
		read = inline.Mongo
	case "redis":
		read = inline.Redis
	}
	for _, text := range statements {
		c.scope.passwords = append(c.scope.passwords, secrets.InSQL(text)...)
		if shell.StartsUnknown(strings.TrimSpace(text)) {
			c.sqlUnknown, c.level = true, action.L1
		} else {
			c.sql = max(c.sql, read(shell.Fill(text, "unknown")))
		}
	}
	if c.sql == inline.Reads {
		return
	}
	c.level = action.L1
	for _, other := range c.forms {
		for _, name := range other.first(other.Database) {
			name, _, _ = strings.Cut(strings.TrimPrefix(name, "file:"), "?")
			if name != "" && name != ":memory:" && len(statements) > 0 {
				op := action.Edit
				if own := c.scope.losesOnlyOwnTables(c.Path(name), statements); c.sql == inline.Loses && !own {
					op = action.Delete
					c.noteLostTables(c.Path(name), statements)
				}
				c.touch(action.Effect{Op: op, Target: c.Path(name)}, facts.Unstated)
			}
		}
	}
}
