package policy

import (
	"errors"
	"net/url"
	"strings"

	"wicket/internal/address"
	"wicket/rules/facts"
)

// Export says where the ledger's events are sent.
type Export struct {
	URL         string // that logs are posted to; empty if nothing is sent
	HeadersFile string // absolute, or starting with ~/
	SetIn       string // the rules file
}

// exportSpec is the [export] table. It has no key for a token, since an agent may read a rules file.
type exportSpec struct {
	OTLP        *string `toml:"otlp"`
	HeadersFile string  `toml:"headers_file"`
}

// compileExport quotes no value in an error, since a token may have been put there.
func (f *file) compileExport() error {
	spec := f.Export
	if spec == nil {
		return nil
	} else if spec.OTLP == nil {
		return f.faultIn("export", errors.New(`[export] needs otlp, the address of a collector, such as "https://otel.example.com:4318"`))
	}
	if path := spec.HeadersFile; path != "" {
		if !strings.HasPrefix(strings.TrimPrefix(path, "~"), "/") || strings.HasSuffix(path, "/") || strings.ContainsAny(path, `*?[]{}\$`) {
			return f.faultIn("headers_file", errors.New("headers_file must be the plain path of a file, starting with / or ~/"))
		}
		f.Paths = append(f.Paths, facts.PathKind{Kind: "wicket-state", Match: []string{path}}, facts.PathKind{Kind: "credential", Match: []string{path}})
	}
	logs, err := logsURL(strings.TrimSpace(*spec.OTLP), spec.HeadersFile != "")
	if err != nil {
		return f.faultIn("otlp", err)
	}
	if f.origin == Administrator || f.origin == User { // where the whole log goes is not for one project or run to say
		f.export = &Export{URL: logs, HeadersFile: spec.HeadersFile, SetIn: f.path}
	}
	return nil
}

// logsURL reads a base address, as in OTEL_EXPORTER_OTLP_ENDPOINT, or one that already has the path for logs.
func logsURL(written string, hasHeaders bool) (string, error) {
	const path = "/v1/logs"
	base, err := url.Parse(written)
	switch {
	case written == "":
		return "", nil
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return "", errors.New(`otlp is not an http or https address; write one such as "https://otel.example.com:4318"`)
	case base.User != nil || strings.ContainsAny(written, "?#"):
		return "", errors.New("otlp holds a login or a query, which an agent could read here; put a token in the file that headers_file names")
	case hasHeaders && base.Scheme == "http" && !address.IsNearby(base.Hostname()):
		return "", errors.New("otlp would send the headers unencrypted; use https, or a loopback or private address")
	}
	return base.Scheme + "://" + base.Host + strings.TrimSuffix(strings.TrimRight(base.EscapedPath(), "/"), path) + path, nil
}
