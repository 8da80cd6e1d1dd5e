// Package retryafter reads how long an HTTP server asks to be left alone.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Longest is the most that is granted. A longer wait is taken for a mistake, which must not stop a client for good.
const Longest = time.Hour

// In returns the wait that a reply's headers ask for, or zero. Retry-After holds seconds or a date, and some APIs add milliseconds.
func In(header http.Header) time.Duration {
	after := header.Get("Retry-After")
	seconds, _ := strconv.ParseFloat(after, 64)
	if at, err := http.ParseTime(after); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = milliseconds / 1000
	}
	if seconds > 0 { // which NaN is not
		return time.Duration(min(seconds, Longest.Seconds()) * float64(time.Second))
	}
	return 0
}
