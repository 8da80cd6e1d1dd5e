// Package commands knows every command of a few large tools, from the tools' own definitions.
// The program in survey writes trees.tsv. It is sorted and searched where it lies, so nothing is loaded.
package commands

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"

	"wicket/rules/argv"
)

// Each line has a group or a command, its flags, its aliases as alias=verb, and its verbs of each kind.
//
//go:embed trees.tsv
var trees string

// A Node is a tool, a group of its commands, or one command.
type Node struct {
	Flags   argv.FlagTable
	path    string
	aliases string
	verbs   [len(argv.Kinds)]string // each between spaces
	below   sync.Map                // the nodes that were met, by the word that leads there
	kind    argv.Kind
}

// Of returns a tool's tree, or nil.
func Of(tool string) *Node {
	if line(tool) == "" {
		return nil
	}
	return load(tool, argv.Read)
}

// line returns the columns after a path.
func line(path string) string {
	path += "\t"
	for rest := trees; rest != ""; {
		start := strings.LastIndexByte(rest[:len(rest)/2], '\n') + 1
		row, after, _ := strings.Cut(rest[start:], "\n")
		switch {
		case strings.HasPrefix(row, path):
			return row[len(path):]
		case row < path:
			rest = after
		default:
			rest = rest[:start]
		}
	}
	return ""
}

func load(path string, kind argv.Kind) *Node {
	n := &Node{path: path, kind: kind}
	flags, rest, _ := strings.Cut(line(path), "\t")
	n.aliases, rest, _ = strings.Cut(rest, "\t")
	for i := range n.verbs {
		n.verbs[i], rest, _ = strings.Cut(rest, "\t")
	}
	n.Flags, _ = argv.CompileFlags(strings.Fields(flags)) // the tests load every node
	return n
}

func (n *Node) isGroup() bool { return n.verbs != [len(n.verbs)]string{} }

// child returns where a word leads. A release track, such as gcloud's beta, leads back to n.
func (n *Node) child(word string) *Node {
	if met, ok := n.below.Load(word); ok {
		return met.(*Node)
	}
	if word == "" || strings.ContainsAny(word, " =") {
		return nil
	}
	verb := word
	if _, meant, ok := strings.Cut(n.aliases, " "+word+"="); ok {
		verb, _, _ = strings.Cut(meant, " ")
	}
	if verb == "" {
		return n
	}
	spaced := " " + verb + " "
	at := slices.IndexFunc(n.verbs[:], func(verbs string) bool { return strings.Contains(verbs, spaced) })
	if at < 0 {
		return nil
	}
	child := load(n.path+" "+verb, argv.Kinds[at])
	n.below.Store(strings.Clone(word), child)
	return child
}

// Read finds the command in parsed words, notes its kind, and reads them again with its own flags.
// It returns how many operands name the command or, if the tree lacks it, the groups that it is in.
func (n *Node) Read(a *argv.Arguments) (taken int) {
	for ; n.isGroup() && taken < len(a.Operands); taken++ {
		word := a.Operands[taken]
		next := n.child(word.Text)
		if word.Loose && n.passesOver(a, taken, next) {
			continue
		}
		if next == nil {
			if n.kind > argv.Local { // the group is a command too, and this is its operand
				a.Kind = n.kind
			}
			return taken
		}
		n = next
		if len(n.Flags) > 0 && len(a.Flags) > 0 {
			a.Own = append(a.Own, argv.OwnFlags{After: word.Index, Table: n.Flags})
			a.Parse(0)
			taken = min(taken, len(a.Operands)-1)
		}
	}
	a.Kind = n.kind
	return taken
}

// passesOver reports whether the word after an unknown flag is better read as its value. Where both readings name a command, the graver one counts.
func (n *Node) passesOver(a *argv.Arguments, at int, asVerb *Node) bool {
	rest := a.Operands[at+1:]
	if len(rest) == 0 || len(rest) > maxWords {
		return asVerb == nil && len(rest) == 0
	}
	if asVerb == nil {
		return n.child(rest[0].Text) != nil
	}
	return n.kindOf(rest) > asVerb.kindOf(rest)
}

// maxWords bounds the operands that are read in two ways.
const maxWords = 64

func (n *Node) kindOf(operands []argv.Operand) argv.Kind {
	for _, word := range operands {
		if !n.isGroup() {
			break
		}
		next := n.child(word.Text)
		if next == nil && !word.Loose {
			return argv.Unlisted
		} else if next != nil {
			n = next
		}
	}
	return n.kind
}

// All yields every command below n, with its kind.
func (n *Node) All() iter.Seq2[string, argv.Kind] {
	return func(yield func(string, argv.Kind) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(string, argv.Kind) bool) bool {
	for at, verbs := range n.verbs {
		for verb := range strings.FieldsSeq(verbs) {
			child := load(n.path+" "+verb, argv.Kinds[at])
			if !yield(child.path, child.kind) || !child.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Sources returns each tool that has a tree, with the versions that it came from.
func Sources() map[string]string {
	sources := map[string]string{}
	for row := range strings.Lines(trees) {
		note, ok := strings.CutPrefix(strings.TrimSpace(row), "# ")
		if !ok {
			break
		}
		tool, versions, _ := strings.Cut(note, ": ")
		sources[tool] = versions
	}
	return sources
}
