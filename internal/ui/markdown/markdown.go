// Package markdown reads GitHub's Markdown into a tree of elements, which a page builds without parsing any markup.
// HTML stays text, and links and images only show their address.
package markdown

import (
	"bufio"
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// An Element has elements and strings as its children.
type Element struct {
	Name     string `json:"name"`            // a tag, and perhaps a class: "td.right"
	Start    *int   `json:"start,omitempty"` // of a numbered list
	Children []any  `json:"children,omitempty"`
}

// Text past these is shown as it was written. The parser's time grows with the square of some paragraphs and of nesting.
const (
	longestText  = 1 << 20
	mostMarks    = 2000 // in one paragraph
	deepestLevel = 100
)

// A Reader reads the parts of one document, in each of which all its link definitions hold.
type Reader struct {
	parser      parser.Parser
	definitions []parser.Reference
}

// NewReader takes the whole document, which may be empty.
func NewReader(document string) *Reader {
	r := &Reader{parser: goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()}
	if strings.Contains(document, "]:") && isTame(document) {
		context := parser.NewContext()
		r.parser.Parse(text.NewReader([]byte(document)), parser.WithContext(context))
		r.definitions = context.References()
	}
	return r
}

func isTame(source string) bool {
	for paragraph := range strings.SplitSeq(source, "\n\n") {
		if strings.Count(paragraph, "[")+strings.Count(paragraph, "*")+strings.Count(paragraph, "_")+strings.Count(paragraph, ">") > mostMarks*(1+strings.Count(paragraph, "\n")/50) {
			return false
		}
	}
	return len(source) <= longestText
}

// Read returns the blocks of a text.
func (r *Reader) Read(source string) []any {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	asWritten := []any{Element{Name: "pre", Children: []any{source}}}
	if !isTame(source) {
		return asWritten
	}
	context := parser.NewContext()
	for _, definition := range r.definitions {
		context.AddReference(definition)
	}
	b := &builder{source: []byte(source)}
	blocks := b.children(r.parser.Parse(text.NewReader(b.source), parser.WithContext(context)))
	if b.tooDeep {
		return asWritten
	}
	return blocks
}

type builder struct {
	source  []byte
	depth   int
	tooDeep bool
}

func (b *builder) children(parent ast.Node) []any {
	all := []any{}
	b.depth++
	b.tooDeep = b.tooDeep || b.depth > deepestLevel
	for node := parent.FirstChild(); node != nil && !b.tooDeep; node = node.NextSibling() {
		all = append(all, b.build(node)...)
	}
	b.depth--
	return all
}

func element(name string, children ...any) []any {
	return []any{Element{Name: name, Children: children}}
}

// build returns what stands for a node. One that has no element of its own gives its children.
func (b *builder) build(node ast.Node) []any {
	switch node := node.(type) {
	case *ast.Text:
		return b.text(node)
	case *ast.CodeSpan:
		var code strings.Builder
		for part := node.FirstChild(); part != nil; part = part.NextSibling() {
			code.Write(part.(*ast.Text).Value(b.source))
		}
		return element("code", strings.ReplaceAll(code.String(), "\n", " "))
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return element("pre", string(node.Lines().Value(b.source)))
	case *ast.HTMLBlock:
		markup := node.Lines().Value(b.source)
		if node.HasClosure() {
			markup = append(markup, node.ClosureLine.Value(b.source)...)
		}
		return element("p.markup", string(markup))
	case *ast.RawHTML:
		return []any{string(node.Segments.Value(b.source))}
	case *ast.AutoLink:
		return []any{string(node.Label(b.source))}
	case *ast.Link:
		return append(b.children(node), address(node.Destination)...)
	case *ast.Image:
		return append(append([]any{"Image: "}, b.children(node)...), address(node.Destination)...)
	case *gfm.TaskCheckBox:
		if node.IsChecked {
			return []any{"☑ "}
		}
		return []any{"☐ "}
	case *ast.List:
		if node.IsOrdered() {
			return []any{Element{"ol", &node.Start, b.children(node)}}
		}
	}
	if name := nameOf(node); name != "" {
		return element(name, b.children(node)...)
	}
	return b.children(node)
}

func nameOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Heading:
		return "h" + strconv.Itoa(node.Level)
	case *ast.Emphasis:
		return []string{"em", "strong"}[node.Level-1]
	case *gfm.TableCell:
		name := "td"
		if node.Parent().Kind() == gfm.KindTableHeader {
			name = "th"
		}
		if node.Alignment != gfm.AlignNone {
			name += "." + node.Alignment.String()
		}
		return name
	}
	return plainNames[node.Kind()]
}

var plainNames = map[ast.NodeKind]string{
	ast.KindParagraph: "p", ast.KindBlockquote: "blockquote", ast.KindThematicBreak: "hr", ast.KindList: "ul", ast.KindListItem: "li",
	gfm.KindStrikethrough: "del", gfm.KindTable: "table", gfm.KindTableHeader: "tr", gfm.KindTableRow: "tr",
}

func (b *builder) text(node *ast.Text) []any {
	parts := []any{unescaped(node.Value(b.source))}
	if node.HardLineBreak() {
		parts = append(parts, Element{Name: "br"})
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		parts = append(parts, "\n")
	}
	return parts
}

func address(destination []byte) []any {
	return element("span.address", " ("+unescaped(destination)+")")
}

// unescaped resolves backslashes and entities. Only goldmark's writer of HTML does both in one pass, as they must be.
func unescaped(source []byte) string {
	if !bytes.ContainsAny(source, `\&`) {
		return string(source)
	}
	var escaped strings.Builder
	writer := bufio.NewWriter(&escaped)
	html.DefaultWriter.Write(writer, source)
	_ = writer.Flush() // a Builder cannot fail
	return entities.Replace(escaped.String())
}

var entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&quot;", `"`, "&amp;", "&")
