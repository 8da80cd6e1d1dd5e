package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestEachSpellingOfAWait(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "-5": 0, "soon": 0, "NaN": 0, "2": 2 * time.Second, "0.5": time.Second / 2, "99999999999999999999": Longest,
		"Mon, 02 Jan 2006 15:04:05 GMT": 0, "Fri, 31 Dec 9999 23:59:59 GMT": Longest,
	} {
		if got := In(http.Header{"Retry-After": {text}}); got != want {
			t.Errorf("%q gave %v", text, got)
		}
	}
	if got := In(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}); got != time.Second/4 {
		t.Errorf("milliseconds gave %v", got)
	}
}
