package export

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/rules/policy"
)

const token = "Zk3vQ9xLw7Rt2BnY5mHc8JpD"

func newSender(t testing.TB, to *server, events int) *Sender {
	s := &Sender{Config: policy.Export{URL: to.URL + "/v1/logs"}, Ledger: ledger.Open(t.TempDir())}
	t.Cleanup(func() { s.Ledger.Close() })
	for i := range events {
		s.note(fmt.Sprint("make target", i))
	}
	return s
}

func (s *Sender) note(command string) {
	s.Ledger.Note(ledger.Event{Kind: ledger.EventCall, Level: action.L1, Session: "s_1", Command: command})
}

func (s *Sender) setHeaders(text string) {
	s.Config.HeadersFile = s.Ledger.Path() + ".headers"
	check(os.WriteFile(s.Config.HeadersFile, []byte(text), 0o600))
}

func (s *Sender) once(t testing.TB) Outcome { return must(s.SendAll(t.Context(), 0, false)) }

func TestEachEventIsSentOnce(t *testing.T) {
	to := newServer(t)
	s := newSender(t, to, 2*batchSize+1)
	if o := s.once(t); o.Sent != 2*batchSize+1 || o.Waiting != 0 || to.asked() != 3 {
		t.Fatalf("%+v in %d requests", o, to.asked())
	}
	if s.once(t).Sent != 0 || to.asked() != 3 {
		t.Error("an empty request was sent")
	}
	s.note("later")
	s.once(t)
	to.hasInOrder(t, 2*batchSize+2)
}

func TestEveryFieldOfAnEventIsSent(t *testing.T) {
	event := ledger.Event{
		Seq: 41, Time: time.Unix(1_800_000_000, 5), Kind: ledger.EventRefused, ID: "r_1", State: ledger.Pending, Session: "s_1", Agent: "claude",
		Project: "/p", Dir: "/p/src", Level: action.L2, Rule: "files.delete", Command: "rm \"é\"\n<x>", Detail: "why", By: "dev", Mode: action.Unattended,
		Exit: new(0), Counts: map[string]int{"deleted": 3}, Shallow: true, Start: true, Program: "curl", Host: "example.com", Sent: 1 << 40, Path: "/p/.env", Seal: "private",
	}
	for field, value := range reflect.ValueOf(event).Fields() {
		if value.IsZero() {
			t.Errorf("give %s an attribute, and a value here", field.Name)
		}
	}
	to := newServer(t)
	c := &client{url: to.URL + "/v1/logs", headers: http.Header{}, mask: strings.Clone}
	if _, failed := c.post(t.Context(), []logRecord{recordOf(ledger.Entry{Event: event, UID: "u1"}, time.Now())}); failed != nil {
		t.Fatal(failed)
	}
	want := record{
		":time": "1800000000000000005", ":name": "wicket.refused", ":severity": "WARN", ":body": "refused: example.com",
		"log.record.uid": "u1", "event.name": "wicket.refused", "wicket.seq": "41", "wicket.id": "r_1", "wicket.state": "pending", "session.id": "s_1",
		"gen_ai.agent.name": "claude", "wicket.project": "/p", "process.working_directory": "/p/src", "wicket.level": "L2", "security_rule.name": "files.delete",
		"process.command_line": event.Command, "wicket.detail": "why", "wicket.by": "dev", "wicket.mode": "unattended", "process.exit.code": "0",
		"wicket.count.deleted": "3", "wicket.shallow": "true", "wicket.start": "true", "process.executable.name": "curl", "server.address": "example.com",
		"wicket.sent_bytes": "1099511627776", "file.path": "/p/.env",
	}
	if got := to.taken()[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestNoAnswerLosesAnEvent(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request, []byte) bool { panic(http.ErrAbortHandler) }
	elsewhere := newServer(t)
	quoting := `{"message":"bad token ` + token + `"}`
	for name, c := range map[string]struct {
		answer  answerer
		retried bool
	}{
		"hang-up": {hangUp, true}, "429": {status(429, ""), true}, "502": {status(502, ""), true}, "503": {status(503, quoting), true}, "504": {status(504, ""), true},
		"400": {status(400, quoting), false}, "401": {status(401, quoting), false}, "403": {status(403, ""), false}, "404": {status(404, ""), false},
		"408": {status(408, ""), false}, "413": {status(413, ""), false}, "500": {status(500, quoting, "Retry-After", "1"), false},
		"redirect": {status(307, "", "Location", elsewhere.URL+"/v1/logs"), false}, "login page": {status(200, "<p>Sign in", "Content-Type", "text/html"), false},
	} {
		t.Run(name, func(t *testing.T) {
			to := newServer(t)
			to.answerWith(c.answer)
			s := newSender(t, to, 5)
			s.setHeaders("X-Team: " + token)
			o := s.once(t)
			if f := o.Delivery.Failure; o.Waiting != 5 || f == nil || f.Lasting == c.retried || strings.Contains(f.Cause, token) || elsewhere.asked() > 0 {
				t.Fatalf("%+v, %+v", o, f)
			}
			to.answerWith(nil)
			if o := s.once(t); o.Delivery.Failure != nil || o.Stripped != 0 {
				t.Errorf("%+v", o)
			}
			to.hasInOrder(t, 5)
		})
	}
}

func TestOnlyAPassingFailureIsRetried(t *testing.T) {
	for code, sent := range map[int]int64{503: 3, 500: 0} {
		to := newServer(t)
		to.answerWith(func(w http.ResponseWriter, r *http.Request, body []byte) bool {
			return to.asked() == 1 && status(code, "")(w, r, body)
		})
		if o := must(newSender(t, to, 3).SendAll(t.Context(), time.Hour, false)); o.Sent != sent {
			t.Errorf("after %d: %+v", code, o)
		}
	}
}

func TestRetryAfterBindsEverySender(t *testing.T) {
	for _, header := range []string{"1800", time.Now().Add(30 * time.Minute).UTC().Format(http.TimeFormat)} {
		to := newServer(t)
		to.answerWith(status(429, "", "Retry-After", header))
		s := newSender(t, to, 1)
		if wait := time.Until(s.once(t).Delivery.Failure.Until); wait < 20*time.Minute || wait > 30*time.Minute {
			t.Errorf("%s gave %v", header, wait)
		}
		if s.takeTurn(t.Context()) || must(s.SendAll(t.Context(), time.Minute, false)).Waiting != 1 || to.asked() != 1 {
			t.Errorf("%d requests", to.asked())
		}
	}
}

func TestBackOffDoublesWithJitter(t *testing.T) {
	to := newServer(t)
	to.answerWith(status(503, ""))
	s := newSender(t, to, 1)
	for _, most := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
		f := s.once(t).Delivery.Failure
		if wait := f.Until.Sub(f.At); wait < most*time.Second/2 || wait > most*time.Second {
			t.Errorf("%v after %d failures", wait, f.InARow)
		}
	}
	if first := backOff(1000); first == backOff(1001) && first == backOff(1002) {
		t.Error("no jitter")
	}
}

func TestARepeatHasTheSameID(t *testing.T) {
	to := newServer(t)
	to.answerWith(func(_ http.ResponseWriter, _ *http.Request, body []byte) bool {
		to.take(body)
		panic(http.ErrAbortHandler)
	})
	s := newSender(t, to, 2)
	s.once(t)
	to.answerWith(nil)
	s.once(t)
	must(s.SendAll(t.Context(), 0, true))
	newSender(t, to, 2).once(t)
	ids := map[string]int{}
	for _, r := range to.taken() {
		ids[r["log.record.uid"]]++
	}
	if first := to.taken()[0]["log.record.uid"]; len(ids) != 4 || ids[first] != 3 {
		t.Error(ids)
	}
}

func TestPartialSuccessIsCountedAndNotRetried(t *testing.T) {
	for count, want := range map[string]int64{`"2"`: 2, `2`: 2, `"0"`: 0} {
		to := newServer(t)
		to.answerWith(status(200, `{"partialSuccess":{"rejectedLogRecords":`+count+`,"errorMessage":"too old"}}`))
		s := newSender(t, to, 5)
		s.once(t)
		if d := s.once(t).Delivery; d.Rejected != want || d.Complaint != "too old" || d.Through != 5 || to.asked() != 1 {
			t.Errorf("%s: %+v", count, d)
		}
	}
}

func TestOneBadEventHoldsUpNoOther(t *testing.T) {
	for code, isBad := range map[int]func([]byte) bool{
		413: func(body []byte) bool { return len(body) > 6000 },
		400: func(body []byte) bool { return bytes.Contains(body, []byte("xxxx")) },
	} {
		to := newServer(t)
		var refused sync.Map
		to.answerWith(func(w http.ResponseWriter, r *http.Request, body []byte) bool {
			records := recordsIn(body)
			if _, again := refused.LoadOrStore(fmt.Sprintln(len(records), records[0]["wicket.seq"], records[0]["wicket.stripped"]), true); again {
				t.Error("a refused request was repeated")
			}
			return isBad(body) && status(code, "")(w, r, body)
		})
		s := newSender(t, to, 20)
		s.note(strings.Repeat("x", 5000))
		s.note("after it")
		if o := s.once(t); o.Stripped != 1 || to.find("wicket.stripped", "true")["wicket.seq"] != "21" {
			t.Errorf("%d: %+v", code, o)
		}
		to.hasInOrder(t, 22)
	}
}

func TestANewTokenEndsTheWait(t *testing.T) {
	to := newServer(t)
	to.answerWith(func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		return r.Header.Get("Authorization") != "Bearer "+token && status(401, "")(w, r, body)
	})
	s := newSender(t, to, 2)
	s.note("echo " + token)
	s.setHeaders("Authorization: Bearer old")
	s.takeTurn(t.Context())
	if s.takeTurn(t.Context()) || to.asked() != 1 {
		t.Fatalf("%d requests with the old token", to.asked())
	}
	waitUntil(t, "the new token is used", func() bool {
		s.setHeaders("\ufeff# Rotated\r\n\r\nAuthorization:  Bearer " + token + " \r\n")
		return s.takeTurn(t.Context())
	})
	to.hasInOrder(t, 3)
	if strings.Contains(fmt.Sprint(to.taken()), token) {
		t.Error("the token is in an event")
	}
}

func TestABadHeadersFileIsNamedAndNotQuoted(t *testing.T) {
	to := newServer(t)
	s := newSender(t, to, 1)
	for _, line := range []string{token, "Bearer " + token + ":x", "Authorization=Bearer " + token, "A: \x01" + token} {
		s.setHeaders("# Token\n" + line)
		if cause := s.once(t).Delivery.Failure.Cause; !strings.Contains(cause, ".headers:2 ") || strings.Contains(cause, token) {
			t.Error(cause)
		}
	}
	check(os.Remove(s.Config.HeadersFile))
	if o := s.once(t); o.Waiting != 1 || to.asked() != 0 {
		t.Errorf("%+v", o)
	}
}

func TestEachCollectorGetsTheWholeLedger(t *testing.T) {
	first, second := newServer(t), newServer(t)
	s := newSender(t, first, 0)
	for _, to := range []*server{first, second, first} {
		s.Config.URL = to.URL + "/v1/logs"
		s.note("make")
		s.once(t)
	}
	first.hasInOrder(t, 3)
	second.hasInOrder(t, 2)
}

func TestSendersTakeTurns(t *testing.T) {
	to := newServer(t)
	s := newSender(t, to, 3*batchSize)
	must(s.Status())
	var senders sync.WaitGroup
	var sent atomic.Int64
	for range 5 {
		senders.Go(func() {
			other := &Sender{Config: s.Config, Ledger: ledger.Open(filepath.Dir(s.Ledger.Path()))}
			defer other.Ledger.Close()
			sent.Add(must(other.SendAll(t.Context(), time.Minute, false)).Sent)
		})
	}
	senders.Wait()
	to.hasInOrder(t, int(sent.Load()))
	to.hasInOrder(t, 3*batchSize)
}

func TestAnUnknownCertificatePointsToTheCA(t *testing.T) {
	to := httptest.NewTLSServer(http.NotFoundHandler())
	defer to.Close()
	s := newSender(t, newServer(t), 1)
	s.Config.URL = to.URL + "/v1/logs"
	if cause := s.once(t).Delivery.Failure.Cause; !strings.Contains(cause, "SSL_CERT_FILE") || strings.Contains(cause, "port") {
		t.Error(cause)
	}
}
