package export

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"time"

	"wicket/internal/ledger"
)

// Version returns wicket's version. The main package sets it.
var Version = func() string { return "devel" }

// These are OTLP's messages in its JSON encoding, which writes a 64-bit number as a string.
type (
	logsRequest struct {
		ResourceLogs [1]resourceLogs `json:"resourceLogs"`
	}
	resourceLogs struct {
		Resource struct {
			Attributes attributes `json:"attributes"`
		} `json:"resource"`
		ScopeLogs [1]scopeLogs `json:"scopeLogs"`
	}
	scopeLogs struct {
		Scope struct {
			Name string `json:"name"`
		} `json:"scope"`
		LogRecords []logRecord `json:"logRecords"`
	}
	logRecord struct {
		Time           int64      `json:"timeUnixNano,string"`
		ObservedTime   int64      `json:"observedTimeUnixNano,string"`
		SeverityNumber int        `json:"severityNumber"`
		SeverityText   string     `json:"severityText"`
		EventName      string     `json:"eventName"`
		Body           value      `json:"body"`
		Attributes     attributes `json:"attributes"`
	}
	attribute struct {
		Key   string `json:"key"`
		Value value  `json:"value"`
	}
	value struct {
		String string `json:"stringValue,omitempty"`
		Int    string `json:"intValue,omitempty"`
		Bool   bool   `json:"boolValue,omitempty"`
	}
	attributes []attribute
)

func (a *attributes) add(key string, v value) {
	if v != (value{}) {
		*a = append(*a, attribute{key, v})
	}
}

func (a *attributes) text(key, text string) { a.add(key, value{String: text}) }

func (a *attributes) number(key string, n int64) { a.add(key, value{Int: strconv.FormatInt(n, 10)}) }

func resourceOf(ledgerID string) (a attributes) {
	host, _ := os.Hostname()
	name := os.Getenv("USER") // of an account that only a directory service knows
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	a.text("service.name", "wicket")
	a.text("service.version", Version())
	a.text("service.instance.id", ledgerID)
	a.text("host.name", host)
	a.text("os.type", runtime.GOOS)
	a.text("user.name", name)
	a.text("user.id", strconv.Itoa(os.Getuid()))
	return a
}

func requestOf(resource attributes, records []logRecord) (r logsRequest) {
	logs := &r.ResourceLogs[0]
	logs.Resource.Attributes = resource
	logs.ScopeLogs[0].Scope.Name, logs.ScopeLogs[0].LogRecords = "wicket", records
	return r
}

// outline has wicket's own words for an event, and none of the agent's or the person's.
func outline(e ledger.Entry, now time.Time) logRecord {
	const info, warn = 9, 13
	r := logRecord{
		Time: e.Time.UnixNano(), ObservedTime: now.UnixNano(), SeverityNumber: info, SeverityText: "INFO",
		EventName: "wicket." + string(e.Kind), Body: value{String: string(e.Kind)},
	}
	switch e.Kind {
	case ledger.EventRefused, ledger.EventDenied, ledger.EventProbe, ledger.EventAltered:
		r.SeverityNumber, r.SeverityText = warn, "WARN"
	}
	a := &r.Attributes
	a.text("log.record.uid", e.UID)
	a.text("event.name", r.EventName) // for receivers that are older than the field
	a.text("session.id", e.Session)
	a.number("wicket.seq", e.Seq)
	a.text("wicket.id", e.ID)
	a.text("wicket.state", string(e.State))
	a.text("wicket.mode", string(e.Mode))
	a.add("wicket.shallow", value{Bool: e.Shallow})
	a.add("wicket.start", value{Bool: e.Start})
	if e.Level != 0 {
		a.text("wicket.level", e.Level.String())
	}
	if e.Exit != nil {
		a.number("process.exit.code", int64(*e.Exit))
	}
	return r
}

func recordOf(e ledger.Entry, now time.Time) logRecord {
	r := outline(e, now)
	if subject := cmp.Or(e.Host, e.Path, e.Command, e.Detail); subject != "" {
		r.Body.String += ": " + subject
	}
	a := &r.Attributes
	a.text("gen_ai.agent.name", e.Agent)
	a.text("process.command_line", e.Command)
	a.text("process.working_directory", e.Dir)
	a.text("process.executable.name", e.Program)
	a.text("security_rule.name", e.Rule)
	a.text("server.address", e.Host)
	a.text("file.path", e.Path)
	a.text("wicket.project", e.Project)
	a.text("wicket.detail", e.Detail)
	a.text("wicket.by", e.By)
	if e.Sent != 0 {
		a.number("wicket.sent_bytes", e.Sent)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Counts)) {
		a.number("wicket.count."+name, int64(e.Counts[name]))
	}
	return r
}

// strippedRecordOf leaves out all that a collector could hold against one event: its texts, and its age.
func strippedRecordOf(e ledger.Entry, now time.Time) logRecord {
	r := outline(e, now)
	r.Time = r.ObservedTime
	r.Attributes.add("wicket.stripped", value{Bool: true})
	r.Attributes.text("wicket.time", e.Time.UTC().Format(time.RFC3339Nano))
	return r
}
