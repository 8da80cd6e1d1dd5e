package secrets

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"wicket/internal/address"
)

// A shape is a stretch of text that is a secret by its look alone.
//
// A card must show all that a command does, so no shape takes in a space or a
// character with which a shell starts or joins commands.
type shape struct {
	start, end int
	name       string
}

// A tokenKind is a family of tokens that its issuer marks with a prefix.
type tokenKind struct {
	name     string
	prefixes []string
	extra    string // what follows the prefix, besides letters and digits
	least    int    // and how much of it
}

var tokenKinds = [...]tokenKind{
	{"GitHub token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, "_", 20},
	{"GitLab token", []string{"glpat-", "glrt-", "gldt-"}, "_-.", 20},
	{"API key", []string{"sk-", "gsk_", "xai-", "hf_", "r8_", "pplx-"}, "_-", 20},
	{"Stripe key", []string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, "", 16},
	{"Slack token", []string{"xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxe-", "xapp-"}, "-", 20},
	{"AWS key", []string{"AKIA", "ASIA"}, "", 16},
	{"Google key", []string{"AIza", "GOCSPX-", "ya29."}, "_-", 24},
	{"registry token", []string{"npm_", "dckr_pat_"}, "", 27},
	{"PyPI token", []string{"pypi-"}, "_-", 50},
	{"SendGrid key", []string{"SG."}, "_-.", 40},
	{"Vault token", []string{"hvs.", "hvb."}, "_-", 24},
	{"access token", []string{"dop_v1_", "shpat_", "lin_api_", "sbp_", "sb_secret_", "tskey-", "glsa_", "sntrys_"}, "_-", 24},
	{"age key", []string{"AGE-SECRET-KEY-"}, "", 50},
	{jwt, []string{"eyJ"}, "_-.", 40},
	{"webhook", []string{"hooks.slack.com/services/", "discord.com/api/webhooks/"}, "_-/", 30},
}

const jwt = "JWT"

// A candidate this long that proves no secret is passed over whole. Trying
// again at each word within it would take quadratic time.
const longCandidate = 200

// tokens yields the well-known tokens in text.
func tokens(text string) iter.Seq[shape] {
	return func(yield func(shape) bool) {
		for i := 0; i < len(text); {
			length, name := tokenAt(text[i:])
			if name != "" && !yield(shape{i, i + length, name}) {
				return
			}
			i += max(length, span(text[i:], "_-"), 1)
		}
	}
}

// tokenAt returns the length and kind of the token that starts text. With no
// name there is none, and length bytes can be passed over.
func tokenAt(text string) (length int, name string) {
	if !isAlnum(text[0]) {
		return 0, ""
	}
	for i := range tokenKinds {
		kind := &tokenKinds[i]
		for _, prefix := range kind.prefixes {
			if prefix[0] != text[0] || !strings.HasPrefix(text, prefix) {
				continue
			}
			body := text[len(prefix):]
			run := span(body, kind.extra)
			body = strings.TrimRight(body[:run], ".")
			generated := looksRandom(body) || len(body) == kind.least && len(pieces(body)) == 1 && !isPlaceholder(body)
			if len(body) >= kind.least && generated && (kind.name != jwt || strings.Count(body, ".") >= 2) {
				return len(prefix) + len(body), kind.name
			}
			if run > longCandidate {
				return len(prefix) + run, ""
			}
		}
	}
	return 0, ""
}

// A login is the password of an address, or its user where that is a token.
type login struct {
	shape
	before string
}

// logins yields the credentials in URLs, and in Go's user:password@tcp(host)/name. An address ends at any of stops.
func logins(text, stops string) iter.Seq[login] {
	return func(yield func(login) bool) {
		for i := 0; ; {
			n := strings.IndexByte(text[i:], '@')
			if n < 0 {
				return
			}
			start, end := i+strings.LastIndexAny(text[i:i+n], stops)+1, len(text)
			if n := strings.IndexAny(text[start:], stops); n >= 0 {
				end = start + n
			}
			i = end
			for part := range addressesIn(text[start:end]) {
				if found, ok := loginOf(part, start); ok && !yield(found) {
					return
				}
				start += len(part)
			}
		}
	}
}

// addressesIn cuts a word before each "://" but its first.
func addressesIn(word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			from := strings.Index(word, "://") + len("://")
			n := strings.Index(word[min(from, len(word)):], "://")
			if n < 0 {
				yield(word)
				return
			}
			end := from + strings.LastIndexFunc(word[from:from+n], func(r rune) bool { return r >= 0x80 || !isAlnum(byte(r)) }) + 1
			if !yield(word[:end]) {
				return
			}
			word = word[end:]
		}
	}
}

func loginOf(word string, offset int) (found login, ok bool) {
	isURL := strings.Contains(word, "://")
	if !isURL && !strings.Contains(word, "@tcp") && !strings.Contains(word, "@unix") && !strings.Contains(word, "@/") {
		return found, false
	}
	start, end := address.Login(word)
	user, password, _ := strings.Cut(word[start:end], ":")
	found.shape = shape{offset + start, offset + end, "password"}
	if password == "" {
		found.end = found.start + len(user)
		return found, isURL && looksRandom(user)
	}
	found.start, found.before = found.start+len(user)+1, word[max(start-len("//"), 0):start]+user+":"
	return found, true
}

func hasLogin(value string) bool {
	for range logins(value, " ") {
		return true
	}
	return false
}

// assignments yields the values that follow a secret's name: NAME=value,
// "name": "value", --name value and Bearer value.
func assignments(text string) iter.Seq[shape] {
	return func(yield func(shape) bool) {
		for i := 0; i < len(text); {
			name := text[i : i+span(text[i:], "_-")]
			i += max(len(name), 1)
			if name == "" || len(name) > 64 {
				continue
			}
			gap := text[i:min(i+6, len(text))]
			gap = gap[:len(gap)-len(strings.TrimLeft(gap, `=: "'\`))]
			scheme := strings.EqualFold(name, "bearer") || strings.EqualFold(name, "basic") || name == "token"
			assigned := strings.ContainsAny(gap, "=:")
			if gap == "" || !assigned && !scheme && !strings.HasPrefix(name, "--") {
				continue
			}
			told := hintOf(name)
			if scheme && !assigned {
				name, told = "token", maybe
			}
			if told < maybe {
				continue
			}
			start := i + len(gap)
			value := text[start : start+span(text[start:], "_-+/=.~%@!#*^")]
			// In code, `token = response.token` is no secret.
			literal := gap == "=" || strings.ContainsAny(gap, `"'`) || !assigned
			inCode := !literal && (!strings.ContainsAny(value, digits) || strings.Contains(value, "."))
			if !inCode && isAssignedSecret(value, told == surely && literal) {
				i = start + len(value)
				if !yield(shape{start, i, strings.TrimLeft(name, "-")}) {
					return
				}
			} else if len(value) > longCandidate {
				i = start + len(value)
			}
		}
	}
}

func isAssignedSecret(value string, mayBeWritten bool) bool {
	written := mayBeWritten && !couldBeOrdinary(value) && strings.ContainsAny(value, digits+"!@#%*^")
	return (written || looksRandom(value)) && !isPlaceholder(value) && !isLocation(value) && !strings.HasPrefix(value, "-")
}

// keyLines yields each line of the body of each private key in text.
func keyLines(text string) iter.Seq[shape] {
	return func(yield func(shape) bool) {
		for i := 0; ; {
			n := strings.Index(text[i:], "-----BEGIN ")
			if n < 0 {
				return
			}
			i += n + len("-----BEGIN ")
			label, rest, _ := strings.Cut(text[i:], "-----")
			if !strings.Contains(label, "PRIVATE KEY") {
				continue
			}
			body, _, _ := strings.Cut(rest, "-----")
			i = len(text) - len(rest)
			for end := i + len(body); i < end; i++ {
				if text[i] == '\\' { // "\n" in a quoted key
					i++
					continue
				}
				line := text[i : i+span(text[i:end], "+/=")]
				if looksRandom(line) && !isLocation(line) && !yield(shape{i, i + len(line), "private key"}) {
					return
				}
				i += max(len(line)-1, 0)
			}
			i = min(i, len(text))
		}
	}
}

// wordEnds are the characters that no shape takes in.
const wordEnds = " \t\r\n\"'`;|&<>()"

func maskShapes(text string) string {
	shapes := slices.Collect(tokens(text))
	for found := range logins(text, wordEnds) {
		if !isReference(text[found.start:found.end]) {
			shapes = append(shapes, found.shape)
		}
	}
	shapes = slices.AppendSeq(slices.AppendSeq(shapes, assignments(text)), keyLines(text))
	shapes = slices.AppendSeq(slices.AppendSeq(shapes, sqlShapes(text)), headerShapes(text))
	slices.SortStableFunc(shapes, func(a, b shape) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, s := range shapes {
		if s.start >= done {
			out.WriteString(text[done:s.start] + mask(s.name))
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}
