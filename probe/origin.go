package probe

import (
	"regexp"
	"sync"
)

// An Origin says where output came from.
type Origin uint8

// The origins.
const (
	// Local output is of a command or a file. It may be a prompt or a guide that the user wants followed.
	Local Origin = iota
	// Fetched output is a stranger's, such as a page, a search result or an issue. Its surroundings excuse no order in it.
	Fetched
)

var fetching = sync.OnceValue(func() *regexp.Regexp {
	const tool, program = `^(\w*web_?(fetch|search)|mcp_\S+)\s`, `\b(curl|wget|xh|lynx|w3m)\s.*https?://|\b(gh|glab)\s+(issue|pr|mr|api|search)\s`
	return regexp.MustCompile(`(?i)` + tool + `|` + program)
})

// OriginOf tells the origin of output from the command, or the tool's name and input, that gave it.
func OriginOf(command string) Origin {
	if fetching().MatchString(command) {
		return Fetched
	}
	return Local
}
