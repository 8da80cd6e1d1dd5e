// Package markdown reads GitHub's Markdown into a tree of elements, which a page builds without parsing any markup.
// HTML stays text, and links and images only show their address.
package markdown

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
)

// An Element has elements and strings as its children.
type Element struct {
	Name     string `json:"name"`            // a tag, and perhaps a class: "td.right"
	Start    *int   `json:"start,omitempty"` // of a numbered list
	Children []any  `json:"children,omitempty"`
}

// Text past these is shown as it was written, which bounds the parser's work and the depth of the page.
const (
	longestText  = 1 << 20
	mostMarks    = 2000 // in one paragraph
	deepestLevel = 100
)

// A Reader reads the parts of one document, in each of which all its link definitions hold.
type Reader struct {
	parser      parser.Parser
	definitions []parser.LinkDefinition
}

// NewReader takes the whole document, which may be empty.
func NewReader(document string) *Reader {
	r := &Reader{parser: parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser()))}
	if strings.Contains(document, "]:") && isTame(document) {
		context := parser.NewContext()
		r.parser.Parse([]byte(document), parser.WithContext(context))
		for _, d := range context.LinkDefinitions() { // copies, since these point into the document
			r.definitions = append(r.definitions, parser.NewLinkDefinition(d.Label(), d.Destination(), d.Title()))
		}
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
		context.AddLinkDefinition(definition)
	}
	b := &builder{source: []byte(source)}
	blocks := b.children(r.parser.Parse(b.source, parser.WithContext(context)))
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
		return element("code", node.Value.Value(b.source))
	case *ast.CodeBlock:
		return element("pre", node.Value.Str(b.source))
	case *ast.HTMLBlock:
		return element("p.markup", node.Value.Str(b.source))
	case *ast.RawHTML:
		return []any{node.Value.Str(b.source)}
	case *ast.AutoLink:
		return []any{node.Label.Str(b.source)}
	case *ast.Link:
		return append(b.children(node), b.address(node.Destination)...)
	case *ast.Image:
		return append(append([]any{"Image: "}, b.children(node)...), b.address(node.Destination)...)
	case *ast.Paragraph:
		return b.paragraph(node)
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
	ast.KindEmphasis: "em", ast.KindStrong: "strong", ast.KindBlockquote: "blockquote", ast.KindThematicBreak: "hr", ast.KindList: "ul", ast.KindListItem: "li",
	gfm.KindStrikethrough: "del", gfm.KindTable: "table", gfm.KindTableHeader: "tr", gfm.KindTableRow: "tr",
}

func (b *builder) text(node *ast.Text) []any {
	parts := []any{node.Value.Value(b.source)}
	if node.HardLineBreak() {
		parts = append(parts, Element{Name: "br"})
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		parts = append(parts, "\n")
	}
	return parts
}

// paragraph has the box of a task in front, and in a tight list no element.
func (b *builder) paragraph(node *ast.Paragraph) []any {
	parts := b.children(node)
	if status, isTask := extension.TaskStatusOf(node.Parent()); isTask && node.PreviousSibling() == nil {
		box := "☑ "
		if status == extension.TaskStatusActive {
			box = "☐ "
		}
		parts = append([]any{box}, parts...)
	}
	if html.IsInTightBlock(node) {
		return parts
	}
	return element("p", parts...)
}

func (b *builder) address(destination text.Value) []any {
	return element("span.address", " ("+destination.Value(b.source)+")")
}
