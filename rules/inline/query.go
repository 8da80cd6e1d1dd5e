package inline

import (
	"slices"
	"strings"
)

// Reach is the most that a database text could do.
type Reach int8

// The reaches, from least to most.
const (
	Reads   Reach = iota // changes nothing
	Changes              // changes chosen rows, or adds to the schema
	Loses                // drops or empties a table, a column or a database, or rewrites every row
)

func (r Reach) String() string { return [...]string{"reads", "changes", "loses"}[r] }

// SQL returns the reach of SQL or CQL statements, with a client's own dot and
// backslash commands.
func SQL(text string) Reach {
	reach := Reads
	// Dialects disagree on whether a backslash escapes a quote, and so on where a string ends.
	for _, escapes := range []bool{false, true} {
		reach = max(reach, scriptReach(sqlStatements(text, escapes)))
		if !strings.Contains(text, `\`) {
			break
		}
	}
	return reach
}

// scriptReach returns the reach of statements in order. Rows come back if their
// transaction is rolled back; tables may not, since MySQL commits before a DROP.
func scriptReach(statements [][]string) Reach {
	reach, pending, open := Reads, Reads, false
	for _, words := range statements {
		switch verb := words[0]; {
		case verb == "begin" || verb == "start":
			reach, open = max(reach, pending), true
		case verb == "rollback" && len(words) == 1:
			reach, pending, open = max(reach, min(pending, Changes)), Reads, false
		case open && (verb == "delete" || verb == "update"):
			pending = max(pending, sqlReach(words))
		case verb == "select" || verb == "insert":
			reach = max(reach, sqlReach(words))
		default:
			reach, open = max(reach, pending, sqlReach(words)), false
		}
	}
	return max(reach, pending)
}

// sqlStatements splits text into statements of lower-case words. A string or
// quoted name is the word "'", and each other sign is a word of its own.
func sqlStatements(text string, escapes bool) [][]string {
	var statements [][]string
	var words []string
	flush := func() {
		if len(words) > 0 {
			statements = append(statements, words)
		}
		words = nil
	}
	for i := 0; i < len(text); {
		c, rest := text[i], text[i:]
		switch {
		case c <= ' ':
			i++
		case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "# "):
			i += through(rest, 0, "\n")
		case strings.HasPrefix(rest, "/*"):
			i += through(rest, 2, "*/")
		case c == '\'' || c == '"' || c == '`':
			words = append(words, "'")
			i += quotedLength(rest, c, escapes)
		case c == ';':
			flush()
			i++
		case c == '\\', c == '.' && len(words) == 0:
			flush()
			line := strings.IndexAny(rest, ";\n")
			if line < 0 {
				line = len(rest)
			}
			words = strings.Fields(strings.ToLower(rest[:line]))
			flush()
			i += line
		case isWordByte(c):
			n := wordLength(rest)
			words = append(words, strings.ToLower(rest[:n]))
			i += n
		default:
			words = append(words, rest[:1])
			i++
		}
	}
	flush()
	return statements
}

func sqlReach(words []string) Reach {
	switch words[0] {
	case "explain":
		if !slices.Contains(words, "analyze") {
			return Reads
		}
		return nestedReach(words)
	case "select", "with", "(", "values", "table":
		if slices.Contains(words, "into") {
			return max(Changes, nestedReach(words))
		}
		return nestedReach(words)
	case "show", "describe", "desc", "use", "begin", "start", "commit", "rollback", "end", "set",
		"help", "exit", "quit", "summarize", "from", "status", "go", "list", "match", "return":
		if slices.Contains(words, "delete") { // Cypher: MATCH (n) DETACH DELETE n
			return rowsReach(words)
		}
		return Reads
	case "pragma":
		if slices.Contains(words, "=") {
			return Changes
		}
		return Reads
	case "copy", `\copy`:
		if slices.Contains(words, "to") {
			return Reads
		}
		return Changes
	case "truncate", ".restore":
		return Loses
	case "drop":
		if len(words) > 1 && holdsNoRows(words[1]) {
			return Changes
		}
		return Loses
	case "alter":
		for i, word := range words[:len(words)-1] {
			if word == "drop" && !holdsNoRows(words[i+1]) || word == "truncate" {
				return Loses
			}
		}
		return Changes
	case "delete", "update":
		return rowsReach(words)
	case "do", "if":
		return max(Changes, nestedReach(words))
	case ".import", ".read", `\i`, `\ir`, `\include`, `\gexec`:
		return Changes
	}
	if words[0][0] == '.' || words[0][0] == '\\' {
		return Reads
	}
	return Changes
}

// nestedReach finds a statement inside another, as in WITH gone AS (DELETE …).
func nestedReach(words []string) Reach {
	for i := 1; i < len(words)-1; i++ {
		switch words[i] {
		case "insert", "update", "delete", "merge", "drop", "truncate":
			if words[i-1] != "for" && words[i-1] != "." && isWordByte(words[i+1][0]) {
				return sqlReach(words[i:])
			}
		}
	}
	return Reads
}

// holdsNoRows reports whether a word after DROP names something that can be made again from the schema.
func holdsNoRows(word string) bool {
	switch word {
	case "index", "view", "materialized", "trigger", "function", "procedure", "constraint", "default",
		"not", "policy", "rule", "temporary", "temp", "foreign", "primary", "key", "check", "type":
		return true
	}
	return false
}

// rowsReach tells a DELETE or UPDATE of chosen rows from one of them all.
func rowsReach(words []string) Reach {
	depth := 0
	for i, word := range words {
		switch {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case word == "limit" && depth == 0:
			return Changes
		case word == "where" && depth == 0:
			switch strings.Join(words[i+1:], "") {
			case "1", "true", "1=1", "0=0", "id>0", "id>=0", "idisnotnull":
				return Loses
			}
			return Changes
		}
	}
	return Loses
}

// through returns the length of text up to and including the first end at or after from, or all of it.
func through(text string, from int, end string) int {
	if n := strings.Index(text[from:], end); n >= 0 {
		return from + n + len(end)
	}
	return len(text)
}

// quotedLength returns the length of the quoted text that text starts with, quotes included.
func quotedLength(text string, quote byte, escapes bool) int {
	for i := 1; i < len(text); i++ {
		if text[i] == quote {
			return i + 1
		}
		if escapes && text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}

func wordLength(text string) int {
	n := 0
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return n
}
