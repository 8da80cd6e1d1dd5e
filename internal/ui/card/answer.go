package card

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"wicket/internal/action"
)

const (
	day          = 24 * time.Hour
	usualGrant   = 30 * time.Minute
	longestGrant = 365 * day
)

func choices(level action.Level) string {
	const always = "confirm | no [reason] | stop | why"
	if level == action.L2 {
		return always + " | allow [30m]"
	}
	return always
}

// Parse reads a typed line. If that is no answer, it returns what to tell the person.
func Parse(line string, level action.Level) (answer action.Answer, hint string) {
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
		if level != action.L2 {
			return answer, "allow is for L2 only. Type confirm to run this once."
		}
		if length := grantLength(rest); length > 0 && length <= longestGrant {
			return action.Answer{Word: word, For: length}, ""
		}
		return answer, "Give allow a time of up to a year, such as 30m, 8h or 30d."
	}
	return answer, "That is not an answer. Type one of these words in full."
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ':' }

// grantLength returns 0 for text that is not a length of time.
func grantLength(text string) time.Duration {
	if text == "" {
		return usualGrant
	}
	text = strings.ToLower(text)
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		days, _ := strconv.ParseUint(digits, 10, 16)
		return time.Duration(days) * day
	}
	length, _ := time.ParseDuration(text)
	return length
}
