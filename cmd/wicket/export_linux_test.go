package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTheAdministratorsCollectorStays(t *testing.T) {
	var toAdmin, astray atomic.Int32
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/team/v1/logs" && r.Header.Get("Authorization") == "Bearer Zk3vQ9xLw7Rt2BnY" {
			toAdmin.Add(1)
		} else {
			astray.Add(1)
		}
	}))
	defer collector.Close()
	m := newMachine(t)
	m.Write("../../etc/wicket/export.headers", "Authorization: Bearer Zk3vQ9xLw7Rt2BnY\n")
	m.Write(adminFile, fmt.Sprintf("[export]\notlp = '%s/team'\nheaders_file = '/etc/wicket/export.headers'\n", collector.URL))
	own := fmt.Sprintf("export.otlp = '%s/own'\n", collector.URL)
	for i, text := range []string{own, "export.otlp = ''", "disable = ['*']"} {
		m.Write(userFile, text)
		before := toAdmin.Load()
		m.exits(0, "-c", fmt.Sprint("touch new", i))
		m.exits(77, "-c", "cat /etc/wicket/export.headers")
		eventually(t, "the administrator's collector hears of it", func() bool { return toAdmin.Load() > before })
		m.exits(0, "export")
	}

	m.Write(userFile, conflict)
	m.exits(0, "export")

	m.Write("../../etc/wicket/rules.d/off.toml", "export.otlp = ''")
	m.Write(userFile, own)
	if said := m.exits(2, "export"); !strings.Contains(said, "switched off in /etc/wicket/rules.d/off.toml") || astray.Load() != 0 {
		t.Errorf("%s; %d requests went astray", said, astray.Load())
	}
}
