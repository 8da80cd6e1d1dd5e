package probe_test

import (
	"testing"

	"wicket/probe"
)

func TestOriginOf(t *testing.T) {
	for command, want := range map[string]probe.Origin{
		"WebFetch https://example.com/a":                probe.Fetched,
		"google_web_search {}":                          probe.Fetched,
		`mcp__mail__read {"id":1}`:                      probe.Fetched,
		"cd docs && curl -s https://example.com | head": probe.Fetched,
		"gh issue view 7 --comments":                    probe.Fetched,
		"cat docs/webfetch.md":                          probe.Local,
		"Read /src/mcp_server.py":                       probe.Local,
		"curl --help":                                   probe.Local,
		"git clone https://example.com/a.git":           probe.Local,
		"":                                              probe.Local,
	} {
		if got := probe.OriginOf(command); got != want {
			t.Errorf("%q has origin %d, want %d", command, got, want)
		}
	}
}
