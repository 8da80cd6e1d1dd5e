package address

import (
	"strings"
	"testing"
)

func TestAnAddressIsReadAsItsClientWould(t *testing.T) {
	for text, want := range map[string]string{
		"https://API.Example.com/a@b?c=d@e":      "api.example.com  https://API.Example.com/a@b?c=d@e",
		"https://me:pw@example.com/@scope/x":     "example.com  https://me:*@example.com/@scope/x",
		"postgres://app:pa/ss@DB.prod:5432/shop": "db.prod 5432 postgres://app:*@DB.prod:5432/shop",
		"redis://cache:6379/a@b":                 "cache 6379 redis://cache:6379/a@b",
		"git@git.example.com:acme/shop.git":      "git.example.com  git@git.example.com:acme/shop.git",
		"app:pw@tcp(db:3306)/shop":               "db 3306 app:pw@tcp(db:3306)/shop",
		"http://[::1]:80/":                       "::1 80 http://[::1]:80/",
		"dbname=shop host=db.prod port=1":        "db.prod  dbname=shop host=db.prod port=1",
		"postgres://DB.prod.:5432/shop":          "db.prod 5432 postgres://DB.prod.:5432/shop",
		"me@db.prod.:file":                       "db.prod  me@db.prod.:file",
		"./db":                                   ".  ./db",
		"../db":                                  "..  ../db",
		"/run/db.sock":                           "  /run/db.sock",
	} {
		host, port := HostPort(text)
		if got := strings.Join([]string{host, port, MaskPassword(text, "*")}, " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
