package export

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"wicket/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func waitUntil(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// A record is a log record's attributes and its resource's, with its own fields under names that start with a colon.
type record map[string]string

// recordsIn reads a request by the names in the specification, and not with the types that wrote it.
func recordsIn(request []byte) (records []record) {
	type pairs []struct {
		Key   string
		Value map[string]any
	}
	var decoded struct {
		ResourceLogs []struct {
			Resource  struct{ Attributes pairs }
			ScopeLogs []struct {
				LogRecords []struct {
					TimeUnixNano, EventName, SeverityText string
					Body                                  struct{ StringValue string }
					Attributes                            pairs
				}
			}
		}
	}
	check(json.Unmarshal(request, &decoded))
	for _, resource := range decoded.ResourceLogs {
		for _, scope := range resource.ScopeLogs {
			for _, log := range scope.LogRecords {
				r := record{":time": log.TimeUnixNano, ":name": log.EventName, ":severity": log.SeverityText, ":body": log.Body.StringValue}
				for _, pair := range slices.Concat(resource.Resource.Attributes, log.Attributes) {
					for _, value := range pair.Value {
						r[pair.Key] = fmt.Sprint(value)
					}
				}
				records = append(records, r)
			}
		}
	}
	return records
}

// An answerer answers a request in place of the server, or returns false to have it taken.
type answerer func(w http.ResponseWriter, r *http.Request, body []byte) (answered bool)

func status(code int, reply string, header ...string) answerer {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, reply)
		return true
	}
}

// A server plays a collector.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	answer   answerer
	requests int
	records  []record
}

func newServer(t testing.TB) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests++
		answer := s.answer
		s.mu.Unlock()
		if r.Method != http.MethodPost || r.URL.Path != "/v1/logs" || r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("%s %s with %v", r.Method, r.URL, r.Header)
			return
		}
		body, err := io.ReadAll(must(gzip.NewReader(r.Body)))
		if err != nil || answer != nil && answer(w, r, body) {
			return
		}
		s.take(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"partialSuccess":{}}`)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) take(body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records = append(s.records, recordsIn(body)...)
}

func (s *server) answerWith(answer answerer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

func (s *server) asked() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *server) taken() []record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.records)
}

func (s *server) find(key, value string) record {
	for _, r := range s.taken() {
		if r[key] == value {
			return r
		}
	}
	return nil
}

// hasInOrder checks that the events 1 to count each came once.
func (s *server) hasInOrder(t *testing.T, count int) {
	t.Helper()
	records := s.taken()
	if len(records) != count {
		t.Fatalf("%d records, want %d", len(records), count)
	}
	for i, r := range records {
		if r["wicket.seq"] != fmt.Sprint(i+1) {
			t.Fatalf("record %d is %v", i+1, r)
		}
	}
}
