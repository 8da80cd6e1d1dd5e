package export

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"unicode"

	"wicket/internal/files"
	"wicket/internal/places"
	"wicket/internal/secrets"
	"wicket/rules/policy"
)

func headersPath(config policy.Export) string { return places.Expand(config.HeadersFile, os.Environ()) }

// readHeaders reads lines of "Name: value". An error quotes none of them.
func readHeaders(config policy.Export) (http.Header, error) {
	headers := http.Header{}
	if config.HeadersFile == "" {
		return headers, nil
	}
	path := headersPath(config)
	text, err := files.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("headers_file cannot be read (%w); it must be open to each user who runs wicket", err)
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " "))
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, _ := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if name == "" || value == "" || strings.ContainsFunc(name, notInName) || strings.ContainsFunc(value, notInValue) {
			return nil, fmt.Errorf(`%s:%d is not a header; write one such as "Authorization: Bearer TOKEN"`, path, i+1)
		}
		headers.Add(name, value)
	}
	return headers, nil
}

func notInName(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
}

func notInValue(r rune) bool { return r != '\t' && unicode.IsControl(r) }

// MaskTokens has a finder mask the credentials that the headers hold now.
func MaskTokens(config policy.Export, finder *secrets.Finder) {
	headers, _ := readHeaders(config) // the sender reports it
	addTokens(headers, finder)
}

func addTokens(headers http.Header, finder *secrets.Finder) {
	for name, values := range headers {
		for _, value := range values {
			words := strings.Fields(secrets.InHeader(name, value))
			if len(words) > 1 && !strings.Contains(words[0], "=") { // a scheme of the collector's own
				words = words[1:]
			}
			for _, word := range words {
				finder.Add("EXPORT_TOKEN=" + word)
			}
		}
	}
}
