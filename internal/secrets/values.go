package secrets

import (
	"slices"
	"strings"
)

const digits = "0123456789"

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }

// pieces returns the runs of letters and digits in text.
func pieces(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < 0x80 && !isAlnum(byte(r)) })
}

// span returns how many bytes at the start of text are letters, digits or in extra.
func span(text, extra string) int {
	for i := range len(text) {
		if !isAlnum(text[i]) && strings.IndexByte(extra, text[i]) < 0 {
			return i
		}
	}
	return len(text)
}

// looksRandom reports whether value was generated rather than written.
func looksRandom(value string) bool {
	if len(value) < 12 {
		return false
	}
	// Words, CamelCase and a trailing number seldom switch from digit to letter
	// or from a lone small letter to a capital. Random text does so all the time.
	switches, longest := 0, 0
	for _, piece := range pieces(value) {
		if strings.Trim(piece, piece[:1]) == "" {
			continue
		}
		longest = max(longest, len(piece))
		for i := 1; i < len(piece); i++ {
			lone := i < 3 || !isLower(piece[i-2]) || !isLower(piece[i-3])
			if isDigit(piece[i-1]) && !isDigit(piece[i]) || lone && isLower(piece[i-1]) && isUpper(piece[i]) {
				switches++
			}
		}
	}
	return switches >= 2 || longest >= 20
}

// isPlaceholder reports whether value stands in for a secret, or is a stock
// default such as "postgres" or "dev-secret-123".
func isPlaceholder(value string) bool {
	if isReference(value) {
		return true
	}
	if looksRandom(value) {
		return false
	}
	words := splitName(value)
	if len(words) == 0 {
		return strings.Trim(value, value[:min(1, len(value))]) == "" || isCounting(value)
	}
	if slices.ContainsFunc(words, asksForReplacing) {
		return true
	}
	numbers := strings.FieldsFunc(value, func(r rune) bool { return r < '0' || r > '9' })
	return !slices.ContainsFunc(words, func(word string) bool { return !isStock(word) }) &&
		!slices.ContainsFunc(numbers, func(number string) bool { return !isCounting(number) })
}

func isCounting(number string) bool {
	counted := digits[1:] + "0"
	return strings.HasPrefix(counted, number) || strings.Trim(number, "0") == ""
}

// isReference reports whether value points at a secret that is kept elsewhere.
func isReference(value string) bool {
	for _, ends := range [...][2]string{{"${", "}"}, {"$(", ")"}, {"{", "}"}, {"#{", "}"}, {"%(", ")s"}, {"%s", ""}, {"<", ">"}, {"%", "%"}, {"op://", ""}, {maskStart, ""}} {
		if strings.HasPrefix(value, ends[0]) && strings.HasSuffix(value, ends[1]) {
			return true
		}
	}
	name, ok := strings.CutPrefix(value, "$")
	return ok && span(name, "_") == len(name) && (name == strings.ToUpper(name) || name == strings.ToLower(name)) && !looksRandom(name)
}

func asksForReplacing(word string) bool {
	switch word {
	case "your", "changeme", "changeit", "change", "replace", "replaceme", "placeholder", "example", "sample", "dummy", "todo", "redacted", "here":
		return true
	}
	return len(word) >= 4 && strings.Trim(word, "x") == ""
}

// isStock reports whether word is made wholly of the words of default passwords.
func isStock(word string) bool {
	const stock = "secret password passwd pass pwd token key api jwt auth app db my super very top not so a the is " +
		"development dev testing test local localhost default demo fake mock insecure unsafe admin root user guest " +
		"postgresql postgres mysql mariadb mongo redis rabbitmq minio elastic docker foo bar baz abc xxx sk " +
		"true false yes no on off none null nil undefined empty unset"
	if len(word) > 24 {
		return false
	}
	for start := range strings.SplitSeq(stock, " ") {
		if rest, ok := strings.CutPrefix(word, start); ok && (rest == "" || isStock(rest)) {
			return true
		}
	}
	return false
}

// isHarmless reports whether a value of a secret file is plainly a setting: words, numbers, a host or a version.
func isHarmless(value string, told hint) bool {
	hasSigns := !strings.Contains(value, " ") && strings.ContainsAny(value, "!^~&#%")
	endsInNumber := told == maybe && strings.ContainsAny(value, digits)
	return isPlaceholder(value) || couldBeOrdinary(value) || isWritten(value) && !hasSigns && !endsInNumber
}

// isWritten reports whether value is made of words and numbers, as us-east-1 and MyApp2 are.
func isWritten(value string) bool {
	return !slices.ContainsFunc(pieces(value), func(piece string) bool {
		letters := strings.Trim(piece, digits)
		isWords := !strings.ContainsAny(letters, digits) && !looksRandom(piece) && !slices.ContainsFunc(splitName(letters), isUnspeakable)
		return len(piece) > 5 && !isWords
	}) && (!looksRandom(value) || strings.ContainsAny(value, ". "))
}

func isUnspeakable(word string) bool {
	consonants := strings.FieldsFunc(word, func(r rune) bool { return r >= 0x80 || strings.ContainsRune("aeiouy", r) })
	return slices.ContainsFunc(consonants, func(run string) bool { return len(run) > 4 })
}

// couldBeOrdinary reports whether value might turn up in output as a word or a number.
func couldBeOrdinary(value string) bool {
	if len(value) < 6 {
		return true
	}
	if strings.Trim(value, digits+".") == "" {
		return len(value) < 12
	}
	word := strings.ToLower(value)
	if len(word) > 14 || strings.TrimFunc(word, func(r rune) bool { return 'a' <= r && r <= 'z' }) != "" {
		return false
	}
	if value[1:] != word[1:] && value != strings.ToUpper(value) {
		return false
	}
	return !isUnspeakable(word)
}

// isLocation reports whether value is a path or a URL. Base64 can start with a slash too.
func isLocation(value string) bool {
	if scheme, _, ok := strings.Cut(value, "://"); ok && span(scheme, "+-.:") == len(scheme) {
		return true
	}
	for _, start := range [...]string{"./", "../", "~/", "$HOME/", "/tmp/", "/var/", "/run/", "/home/", "/Users/", "/etc/", "/nix/"} {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	for _, end := range [...]string{".json", ".pem", ".key", ".p12", ".txt", ".yml", ".yaml"} {
		if strings.HasSuffix(value, end) {
			return true
		}
	}
	return strings.HasPrefix(value, "/") && !looksRandom(value)
}
