package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
)

// exporting returns a lab with a ledger of its own, and a collector unless url is empty.
func (l *lab) exporting(name, url string) (_ *lab, state string) {
	own, dir := *l, filepath.Join(l.root, "export-"+name)
	check(os.MkdirAll(filepath.Join(dir, "config", "wicket"), 0o700))
	check(os.WriteFile(filepath.Join(dir, "config", "wicket", "rules.toml"), fmt.Appendf(nil, "export.otlp = %q\n", url), 0o600))
	own.env = append(slices.Clip(l.env), "XDG_CONFIG_HOME="+filepath.Join(dir, "config"), "XDG_STATE_HOME="+filepath.Join(dir, "state"))
	return &own, filepath.Join(dir, "state", "wicket")
}

func exports(l *lab) {
	answering := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer answering.Close()
	done := make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-done }))
	defer hanging.Close()
	defer close(done)

	off, _ := l.exporting("off", "")
	on, _ := l.exporting("on", answering.URL)
	stuck, _ := l.exporting("hanging", hanging.URL)
	const logged = "true || tool" // L1, so that each call is an event
	for _, work := range []struct {
		name string
		time func(*lab) timer
	}{
		{"Logged tool call", func(l *lab) timer { return l.looped(l.session(), 1000, "", "bash", "-c", logged) }},
		{"Whole session of one logged call", func(l *lab) timer { return l.looped(nil, 100, "", l.wicket, "-c", logged) }},
	} {
		times := race(7, work.time(off), work.time(on), work.time(stuck))
		row(work.name+", export on", times[1], "export off", times[0])
		row(work.name+", collector hanging", times[2], "export off", times[0])
	}

	behind, state := l.exporting("behind", answering.URL)
	fillLedger(state, 100_000)
	figure("`wicket export`, 100,000 events", short(race(3, behind.once(l.wicket, "export", "--again"))[0]))
}
