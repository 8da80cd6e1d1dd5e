package secrets

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wicket/internal/action"
)

// accountStatement matches the start of a statement that may hold a password, up to the next statement.
var accountStatement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:(?:create|alter|open)\s+(?:\w+\s+){0,3}?(?:user|role|login|group|server|key|credential|certificate|link|secret)\b` +
		`|set\s+password\b|change\s+(?:master|replication)\b|start\s+(?:slave|replica)\b|grant\s)[^;]*`)
})

// passwordLead matches the words before a password and the quotes that open it, with any that are there for a shell.
// A line's end or a bare "= " never leads to one, since a shell would take what follows for a command.
var passwordLead = sync.OnceValue(func() *regexp.Regexp {
	const identified = `\bidentified\s+(?:(?:with|via)\s+\S+\s+)?(?:by|as|using)\b`
	const named = `\bpassword\s+for\s+\S+[ \t]+=|(?:\b|_)(?:password|secret|replace)\b(?:=|[ \t]+=[ \t]*)?`
	return regexp.MustCompile(`(?i)(?:` + identified + `(?:[ \t]+(?:password|values)\b)?[ \t]*|(?:` + named + `)[ \t]*)(?:password)?\(?(?:[en]?(\\*['"][\\'"]*)|((?:\\?\$){2}))?`)
})

// An sqlPassword is where a password starts in a text.
type sqlPassword struct {
	lead  string // up to its quotes
	quote string
	start int
}

func sqlPasswords(text string) iter.Seq[sqlPassword] {
	return func(yield func(sqlPassword) bool) {
		lower := strings.ToLower(text)
		if !slices.ContainsFunc([]string{"password", "identified", "secret"}, func(word string) bool { return strings.Contains(lower, word) }) {
			return
		}
		for _, statement := range accountStatement().FindAllStringIndex(text, -1) {
			words := text[statement[0]:statement[1]]
			for _, at := range passwordLead().FindAllStringSubmatchIndex(words, -1) {
				opens := at[1]
				if quoted := max(at[2], at[4]); quoted >= 0 {
					opens = quoted
				}
				found := sqlPassword{words[at[0]:opens], words[opens:at[1]], statement[0] + at[1]}
				if found.isOne(text[found.start:]) && !yield(found) {
					return
				}
			}
		}
	}
}

func (p sqlPassword) isOne(rest string) bool {
	lead := strings.ToLower(p.lead)
	switch {
	case strings.HasPrefix(rest, maskStart), strings.HasPrefix(rest, "$("), strings.HasSuffix(lead, "password= "):
		return false
	case p.quote == "": // Oracle's need none
		return strings.HasSuffix(strings.TrimRight(lead, " \t"), "by") && !strings.EqualFold(rest[:span(rest, "")], "random")
	default: // in "alter user a password" the quote closes the shell's word
		return strings.ContainsAny(lead, " \t=(") || p.quote[0] == '\''
	}
}

// sqlShapes yields the passwords of SQL statements, as far as a shape may reach.
func sqlShapes(text string) iter.Seq[shape] {
	return func(yield func(shape) bool) {
		for p := range sqlPasswords(text) {
			value := text[p.start:]
			if end := strings.IndexAny(value, wordEnds+`\`); end >= 0 {
				value = value[:end]
			}
			if value != "" && !isReference(value) && !yield(shape{p.start, p.start + len(value), "password"}) {
				return
			}
		}
	}
}

// InSQL returns the quoted passwords of statements that a shell has already unquoted. Unlike a shape, each is whole, whatever it holds.
func InSQL(statements string) (passwords []action.Password) {
	for p := range sqlPasswords(statements) {
		if p.quote != "'" && p.quote != `"` {
			continue
		}
		rest, end := statements[p.start:], 0
		for end < len(rest) && (rest[end] != p.quote[0] || strings.HasPrefix(rest[end:], p.quote+p.quote)) {
			if rest[end] == p.quote[0] {
				end++
			}
			end++
		}
		if end < len(rest) && !isReference(rest[:end]) {
			passwords = append(passwords, action.Password{After: strings.TrimRight(p.lead, " ="), Value: rest[:end]})
		}
	}
	return passwords
}
