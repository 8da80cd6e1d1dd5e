package main

import (
	"strings"
	"testing"
)

func TestAPasswordInSQLStaysOutOfTheLog(t *testing.T) {
	d := newDesk(t)
	d.Wicket("-c", `touch new; test -e none && psql -c "alter user a password 'correct h&rse; it''s'"`)
	d.Wicket("-c", `touch newer; echo "create user b identified by 'tiger'" >b.sql`)
	log := d.exits(0, "log", "--json")
	d.holds(log, "alter user a password '[wicket: masked password]'", "identified by '[wicket: masked password]'")
	for _, part := range []string{"correct", "rse;", "tiger"} {
		if strings.Contains(log, part) {
			t.Errorf("%q is in the log:\n%s", part, log)
		}
	}
}
