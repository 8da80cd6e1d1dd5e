package reviewer

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"wicket/internal/action"
)

const (
	unreadableScript = "[wicket: a script that could not be parsed is left out]"
	deepestScript    = 8
)

// A stripper takes the comments out of scripts, and out of the scripts within them.
// It prints what the parser understood, so no comment can be overlooked.
type stripper struct {
	dialect syntax.LangVariant
	depth   int
	lossy   bool // more than comments may be missing
}

// withoutComments also reports whether all that would run is still there.
func withoutComments(script, shell string) (bare string, whole bool) {
	s := stripper{dialect: syntax.LangBash}
	if shell == "zsh" {
		s.dialect = syntax.LangZsh
	}
	bare = s.strip(script)
	return strings.TrimSpace(bare), !s.lossy
}

func (s *stripper) strip(script string) string {
	file, err := syntax.NewParser(syntax.Variant(s.dialect)).Parse(strings.NewReader(script), "")
	if err != nil && !strings.Contains(script, "#") {
		return script
	} else if err != nil || s.depth == deepestScript {
		s.lossy = true
		return unreadableScript + "\n"
	}
	s.depth++
	defer func() { s.depth-- }()
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			s.stripWithin(statement)
		}
		return true
	})
	return printed(file)
}

func printed(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // a Builder cannot fail
	return text.String()
}

// stripWithin handles the words and here-documents that a command hands to another shell.
func (s *stripper) stripWithin(statement *syntax.Stmt) {
	if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe && shellAt(wordsOf(pipe.Y)) >= 0 {
		s.stripInput(pipe.X, wordsOf(pipe.X), true)
	}
	words := wordsOf(statement)
	if at := shellAt(words); at >= 0 {
		s.stripInput(statement, words[at+1:], true)
		return
	}
	for _, redirect := range statement.Redirs {
		words = append(slices.Clip(words), redirect.Word)
	}
	s.stripInput(statement, nil, slices.ContainsFunc(words, func(word *syntax.Word) bool {
		name, _ := literal(word.Parts, true)
		return strings.HasSuffix(name, ".sh")
	}))
}

func (s *stripper) stripInput(statement *syntax.Stmt, words []*syntax.Word, isScript bool) {
	quote := func(text string) string { return action.Quote([]string{strings.TrimSpace(text)}) }
	for _, word := range words {
		s.rewrite(word, true, quote)
	}
	for _, redirect := range statement.Redirs {
		if redirect.Op == syntax.WordHdoc && isScript {
			s.rewrite(redirect.Word, true, quote)
		} else if redirect.Hdoc != nil && (isScript || hasShellShebang(redirect.Hdoc)) {
			s.rewrite(redirect.Hdoc, false, func(text string) string { return text })
		}
	}
}

func (s *stripper) rewrite(word *syntax.Word, unescape bool, quote func(string) string) {
	script, exact := literal(word.Parts, unescape)
	if !strings.Contains(script, "#") {
		return
	}
	// The outer shell runs a $(…) even in what is a comment to the inner one.
	s.lossy = s.lossy || !exact
	word.Parts = []syntax.WordPart{&syntax.Lit{ValuePos: word.Pos(), ValueEnd: word.End(), Value: quote(s.strip(script))}}
}

func wordsOf(statement *syntax.Stmt) []*syntax.Word {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		return call.Args
	}
	return nil
}

// shellAt finds a shell at any place in a command, since wrappers such as sudo and docker come first.
func shellAt(words []*syntax.Word) int {
	return slices.IndexFunc(words, func(word *syntax.Word) bool {
		name, _ := literal(word.Parts, true)
		return runsScripts(name)
	})
}

func runsScripts(program string) bool {
	switch path.Base(program) {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "$SHELL", "eval", "trap", "ssh", "su", "watch", "wicket":
		return true
	}
	return false
}

func hasShellShebang(document *syntax.Word) bool {
	text, _ := literal(document.Parts, false)
	first, _, _ := strings.Cut(text, "\n")
	return strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Fields(first), runsScripts)
}

// literal returns a word's value with its expansions as written, and whether it has none.
func literal(parts []syntax.WordPart, unescape bool) (value string, exact bool) {
	var text strings.Builder
	exact = true
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescaped(part.Value, func(byte) bool { return unescape }))
		case *syntax.SglQuoted:
			if part.Dollar {
				text.WriteString(strings.ReplaceAll(part.Value, `\n`, "\n"))
				exact = false
			} else {
				text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			inner, innerExact := literal(part.Parts, false)
			text.WriteString(unescaped(inner, func(c byte) bool { return strings.IndexByte("$`\"\\", c) >= 0 }))
			exact = exact && innerExact
		default:
			text.WriteString(printed(part))
			exact = false
		}
	}
	return text.String(), exact
}

func unescaped(text string, escapes func(byte) bool) string {
	value := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && escapes(text[i+1]) {
			i++
		}
		value = append(value, text[i])
	}
	return string(value)
}
