package export

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"wicket/internal/retryafter"
)

const (
	requestTimeout = 30 * time.Second
	largestReply   = 1 << 20
	longestWord    = 300 // of the collector's, as it is stored and shown
)

// A client posts to one collector, with the headers of one moment.
type client struct {
	url      string
	headers  http.Header
	resource attributes
	mask     func(string) string // a reply may quote the token
}

// A receipt is the collector's answer to a request that it took. That request must not be sent again.
type receipt struct {
	rejected int64
	message  string
}

// A fault is why a request was not taken.
type fault struct {
	cause      string
	passing    bool // the specification has it retried
	ofContent  bool // other records may be taken
	retryAfter time.Duration
}

func (c *client) post(ctx context.Context, records []logRecord) (receipt, *fault) {
	var body bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed)
	err := errors.Join(json.NewEncoder(packer).Encode(requestOf(c.resource, records)), packer.Close())
	if err != nil {
		return receipt{}, &fault{cause: err.Error()}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, &body)
	if err != nil {
		return receipt{}, &fault{cause: err.Error()}
	}
	request.Header = c.headers.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Content-Encoding", "gzip")
	request.Header.Set("User-Agent", "wicket/"+Version())
	// A redirect would carry the events and the token to a host that nobody named.
	web := http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := web.Do(request)
	if err != nil {
		return receipt{}, c.unanswered(errors.Unwrap(err))
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if response.StatusCode/100 != 2 {
		return receipt{}, c.refused(response, reply)
	} else if err != nil {
		return receipt{}, c.unanswered(err)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && len(reply) > 0 {
		return receipt{}, &fault{cause: "a web page answered, such as a login or a captive portal; check `otlp` and the network"}
	}
	var answer struct {
		PartialSuccess struct {
			RejectedLogRecords json.Number // a number, or one in a string
			ErrorMessage       string
		}
	}
	_ = json.Unmarshal(reply, &answer) // some receivers say nothing
	rejected, _ := answer.PartialSuccess.RejectedLogRecords.Int64()
	return receipt{min(max(rejected, 0), int64(len(records))), c.shown(answer.PartialSuccess.ErrorMessage)}, nil
}

func (c *client) shown(text string) string { return fmt.Sprintf("%.*s", longestWord, c.mask(text)) }

func (c *client) unanswered(err error) *fault {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &fault{passing: true, cause: "the collector's certificate is not accepted (" + c.shown(err.Error()) +
			"); check its name and dates, and add its CA to the system's or, on Linux, name the CA's file in SSL_CERT_FILE"}
	}
	return &fault{cause: "no answer (" + c.shown(err.Error()) + "); check that the collector runs, and that `otlp` names its HTTP port", passing: true}
}

func (c *client) refused(response *http.Response, reply []byte) *fault {
	code := response.StatusCode
	f := &fault{cause: strings.TrimSpace(fmt.Sprintf("the collector answered %d %s", code, http.StatusText(code)))}
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		f.cause += "; check the token in `headers_file`"
		return f // its own words may quote a part of the token that is too short to mask
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		f.passing, f.retryAfter = true, retryafter.In(response.Header)
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		f.ofContent = true
	}
	var status struct{ Message string }
	if json.Unmarshal(reply, &status) == nil && status.Message != "" {
		f.cause += fmt.Sprintf(" (%s)", c.shown(status.Message))
	}
	if code/100 == 3 {
		f.cause += "; redirects are not followed, so set `otlp` to the final address"
	} else if code == http.StatusNotFound || code == http.StatusMethodNotAllowed || code == http.StatusUnsupportedMediaType {
		f.cause += "; check that `otlp` names a receiver of OTLP logs as JSON"
	}
	return f
}
