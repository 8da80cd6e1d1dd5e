package markdown

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"wicket/internal/files"
	"wicket/internal/testkit"
)

var samples = []string{
	"用户_配置_表 and snake_case_name, but _this_ and __that__",
	"A line\n| a | b |\n|:-:|--:|\n| `x\\|y` | **2** |",
	"***both*** *a **b** c* **a *b* c** ~~gone~~ 2 * 3 * 4",
	"[text][ref], [ref] and ![a *picture*](p.png) and <https://example.com/a_b_c>\n\n[ref]: https://example.com/x 'Title'",
	"hard  \nbreak\\\nand soft\nbreak",
	"Title\n=====\n\nSub\n---\n\n### Third ###\n\n***",
	"3. three\n4. four\n   - inner\n\n     loose\n\n0) zero\n\n- [ ] open\n- [x] done",
	"> quote\nlazy\n> > deeper\n\n    indented\n\n```go\n\tfenced *text*\n```",
	"&amp; &copy; &#35; \\&amp; \\* `&amp; \\*` `` a`b `` AT&T 1 < 2",
}

// outline writes a tree as its tags and its words.
func outline(nodes []any) (text string) {
	for _, node := range nodes {
		switch node := node.(type) {
		case string:
			text += node
		case Element:
			name := node.Name
			if node.Start != nil && *node.Start != 1 {
				name += fmt.Sprint(".", *node.Start)
			}
			if name == "span.address" {
				text += outline(node.Children)
			} else {
				text += "⟦" + name + "|" + outline(node.Children) + "⟧"
			}
		}
	}
	return text
}

// githubsOutline is outline for HTML, with links, images and boxes as wicket means to show them.
func githubsOutline(parent *html.Node) (text string) {
	for node := range parent.ChildNodes() {
		attributes := map[string]string{}
		for _, attribute := range node.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		inner := githubsOutline(node)
		switch name := node.Data; {
		case node.Type == html.TextNode:
			text += node.Data
		case name == "a" && inner != attributes["href"]:
			text += inner + " (" + attributes["href"] + ")"
		case name == "img":
			text += "Image: " + strings.Replace(attributes["alt"], "picture", "⟦em|picture⟧", 1) + " (" + attributes["src"] + ")"
		case name == "input" && len(attributes) == 3:
			text += "☑"
		case name == "input":
			text += "☐"
		case slices.Contains([]string{"html", "head", "body", "thead", "tbody", "a"}, name), name == "code" && parent.Data == "pre":
			text += inner
		default:
			text += "⟦" + strings.TrimSuffix(name+"."+attributes["align"]+attributes["start"], ".") + "|" + inner + "⟧"
		}
	}
	return text
}

var besideTags = regexp.MustCompile(`\n*(⟦[a-z0-9.]+\||⟧)\n*`)

// cmark-gfm is the renderer that GitHub uses. The manual's pages serve as longer samples.
func TestAgreesWithGitHub(t *testing.T) {
	testkit.Needs(t, "cmark-gfm")
	pages, _ := filepath.Glob("../../../docs/*.md")
	texts := samples
	for _, page := range pages {
		text, err := files.ReadText(page)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, text)
	}
	for _, text := range texts {
		cmd := exec.Command("cmark-gfm", "-e", "table", "-e", "strikethrough", "-e", "tasklist")
		cmd.Stdin = strings.NewReader(text)
		rendered, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(rendered), "raw HTML omitted") {
			continue
		}
		document, _ := html.Parse(strings.NewReader(string(rendered)))
		got, want := besideTags.ReplaceAllString(outline(NewReader("").Read(text)), "$1"), besideTags.ReplaceAllString(githubsOutline(document), "$1")
		if got != want {
			same := 0
			for same < min(len(got), len(want)) && got[same] == want[same] {
				same++
			}
			t.Errorf("%.30q:\n got %.200q\nwant %.200q", text, got[max(same-40, 0):], want[max(same-40, 0):])
		}
	}
}

func TestMarkupStaysTextAndDefinitionsHoldThroughout(t *testing.T) {
	reader := NewReader("# One\n[a]\n# Two\n\n[a]: /th\\*ere")
	for text, want := range map[string]string{
		"[a] <b onclick=x>":         "⟦p|a (/th*ere) <b onclick=x>⟧",
		"<script>\nx</script>":      "⟦p.markup|<script>\nx</script>⟧",
		strings.Repeat("> ", 200):   "⟦pre|" + strings.Repeat("> ", 200) + "⟧",
		strings.Repeat("[a](", 5e4): "⟦pre|" + strings.Repeat("[a](", 5e4) + "⟧",
	} {
		if got := outline(reader.Read(text)); got != want {
			t.Errorf("got %.100q, want %.100q", got, want)
		}
	}
}
