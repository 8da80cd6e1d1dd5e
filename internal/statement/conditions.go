package statement

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"wicket/internal/action"
)

// condition matches one stop condition at the start of a text: a limit's name,
// number and unit, or the pattern after "only".
var condition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)(?:` +
		`(max_files|max_bytes|max_seconds)[\s=:]+(\d+(?:\.\d+)?)(?:\s*([kmgt]i?b?|b|bytes?|files?|s|seconds?))?\.?` +
		`|only[\s=:]+("[^"]+"|'[^']+'|(?:\{[^}]*\}|[^\s,;])+)` +
		`)(?:[\s,;]+(?:and\s+)?|$)`)
})

func parseConditions(text string) (limits action.Limits, err error) {
	for text != "" && err == nil {
		match := condition().FindStringSubmatch(text)
		if match == nil {
			return limits, fmt.Errorf("wicket cannot observe the stop condition %.60q; it can observe max_files N, max_bytes N, max_seconds N and only PATTERN", text)
		}
		text = text[len(match[0]):]
		name, number, unit, pattern := strings.ToLower(match[1]), match[2], strings.ToLower(match[3]), strings.Trim(match[4], `"'`)
		switch name {
		case "max_files":
			err = tighten(&limits.MaxFiles, name, number, unitOf(unit, "files"))
		case "max_seconds":
			err = tighten(&limits.MaxSeconds, name, number, unitOf(unit, "seconds"))
		case "max_bytes":
			err = tighten(&limits.MaxBytes, name, number, bytesIn(unit))
		default:
			limits.Only = append(limits.Only, pattern)
			if pattern == "" || !doublestar.ValidatePattern(pattern) {
				err = fmt.Errorf("the stop condition `only %.60s` is not a valid glob", pattern)
			}
		}
	}
	return limits, err
}

// tighten lowers a limit to a number of units. Zero would read as no limit.
func tighten[N int | int64](limit *N, name, number string, unit float64) error {
	value, _ := strconv.ParseFloat(number, 64)
	value *= unit
	if value < 1 || value > 1<<53 || name != "max_bytes" && (value != math.Trunc(value) || value > math.MaxInt32) {
		return fmt.Errorf("the stop condition %s needs a whole number of %s, at least 1", name, strings.TrimPrefix(name, "max_"))
	}
	if *limit == 0 || N(value) < *limit {
		*limit = N(value)
	}
	return nil
}

// unitOf returns 1 if unit is absent or short for word, and else 0.
func unitOf(unit, word string) float64 {
	if strings.HasPrefix(word, unit) {
		return 1
	}
	return 0
}

func bytesIn(unit string) float64 {
	if unitOf(unit, "bytes") == 1 {
		return 1
	}
	if power := strings.IndexByte("kmgt", unit[0]); power >= 0 {
		return math.Pow(1024, float64(power+1))
	}
	return 0
}
