package card

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"wicket/internal/action"
)

const (
	day          = 24 * time.Hour
	longestGrant = 365 * day
)

func choices(verdict action.Verdict) string {
	const always = "confirm | no [reason] | stop | why"
	switch {
	case !verdict.Waivable():
		return always
	case lasts(verdict):
		return always + " | allow (for this project)"
	}
	return always + " | allow [30m]"
}

// lasts reports whether an allow with no time holds until it is revoked.
func lasts(verdict action.Verdict) bool {
	return slices.ContainsFunc(verdict.Asking(), func(f action.Finding) bool { return f.Lasting })
}

// Parse reads a typed line. If that is no answer, it returns what to tell the person.
func Parse(line string, verdict action.Verdict) (answer action.Answer, hint string) {
	word, rest := line, ""
	if end := strings.IndexFunc(line, endsWord); end >= 0 {
		word, rest = line[:end], strings.TrimLeftFunc(line[end:], endsWord)
	}
	switch word := action.Word(strings.ToLower(word)); word {
	case action.Confirm, "确认执行":
		if rest != "" {
			return answer, "Type confirm alone. To set a condition, type no and the reason."
		}
		return action.Answer{Word: action.Confirm}, ""
	case action.No, action.Stop, action.Why:
		return action.Answer{Word: word, Reason: rest}, ""
	case action.Allow:
		if verdict.Level() != action.L2 {
			return answer, "allow is for L2 only. Type confirm to run this once."
		} else if !verdict.Waivable() {
			return answer, "The administrator's rule asks each time. Type confirm to run this once."
		}
		if length := grantLength(rest); rest == "" || length > 0 && length <= longestGrant { // with no time, the ledger knows how long
			return action.Answer{Word: word, For: length}, ""
		}
		return answer, "Give allow a time of up to a year, such as 30m, 8h or 30d."
	}
	return answer, "That is not an answer. Type one of these words in full."
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ':' }

// grantLength returns 0 for text that is not a length of time.
func grantLength(text string) time.Duration {
	text = strings.ToLower(text)
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		days, _ := strconv.ParseUint(digits, 10, 16)
		return time.Duration(days) * day
	}
	length, _ := time.ParseDuration(text)
	return length
}
