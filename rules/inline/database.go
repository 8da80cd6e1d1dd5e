package inline

import (
	"cmp"
	"strings"
)

// query notes SQL that a driver runs, as the client command that would run it.
// Drivers name their database by URL, by key=value pairs or by host.
func (w *walker) query(databases, sql value) {
	for _, database := range databases.spellings() {
		client := "psql -h " + shellWord(database, false) + " -c "
		if scheme, file, _ := strings.Cut(database, ":"); strings.HasPrefix(scheme, "sqlite") {
			client = "sqlite3 " + shellWord(cmp.Or(strings.TrimPrefix(strings.TrimPrefix(file, "///"), "//"), ":memory:"), false) + " "
		} else if _, host, ok := strings.Cut(database, "host="); ok {
			client = "psql -h " + shellWord(host[:strings.IndexAny(host+" ", " ;&")], false) + " -c "
		} else if isURL(database) || strings.Contains(database, "=") {
			client = "psql " + shellWord(database, false) + " -c "
		}
		for _, script := range concat(text(client), text(sql.spellings()...).mapped(plainWord)).texts {
			w.spawn(script, "")
		}
	}
}

// redis notes a client library's method as the command of the same name.
func (w *walker) redis(servers value, method string) {
	switch method {
	case "connect", "close", "quit", "disconnect", "on", "then", "catch", "pipeline", "multi":
		return
	}
	for _, server := range servers.spellings() {
		flag := "-h "
		if isURL(server) {
			flag = "-u "
		}
		w.spawn("redis-cli "+flag+plainWord(server)+" "+plainWord(method), "")
	}
}

// isURL reports whether a database's name is a URL, or a variable that most likely holds one.
func isURL(name string) bool {
	return strings.Contains(name, "://") || strings.HasPrefix(name, "${") && !strings.Contains(name, "HOST")
}

func plainWord(s string) string { return shellWord(s, false) }
