package review

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// An Item is one thing that the person may decide.
type Item struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Fields is the item as the payload has it. A section has only its text.
	Fields map[string]any `json:"-"`
}

// Text returns a field that is a string, or "".
func (i Item) Text(field string) string { return textOf(i.Fields, field) }

// Options returns what a question offers to choose from.
func (i Item) Options() (options []string) {
	offered, _ := i.Fields["options"].([]any)
	for _, option := range offered {
		options = append(options, fmt.Sprint(option))
	}
	return options
}

func textOf(object map[string]any, field string) string {
	text, _ := object[field].(string)
	return text
}

// objectsOf returns the elements of an array field. One that is no object is nil.
func objectsOf(object map[string]any, field string) []map[string]any {
	elements, _ := object[field].([]any)
	objects := make([]map[string]any, len(elements))
	for i, element := range elements {
		objects[i], _ = element.(map[string]any)
	}
	return objects
}

func (k *Kind) itemsOf(payload map[string]any) (items []Item) {
	if k.Sections != "" {
		return sectionsOf(textOf(payload, k.Sections))
	}
	for _, fields := range objectsOf(payload, k.Items) {
		id := textOf(fields, "id")
		items = append(items, Item{id, cmp.Or(textOf(fields, "title"), id), fields})
	}
	return items
}

// sectionsOf cuts Markdown before each heading that is outside a code fence. Sections count from 1.
func sectionsOf(markdown string) (sections []Item) {
	markdown = strings.ReplaceAll(markdown, "\r\n", "\n")
	title, fence, start, end := "Opening", "", 0, 0
	cut := func() {
		if text := markdown[start:end]; strings.TrimSpace(text) != "" {
			sections = append(sections, Item{strconv.Itoa(len(sections) + 1), title, map[string]any{"text": text}})
		}
		start = end
	}
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		marks, heading, _ := strings.Cut(line, " ")
		switch opened := fenceOf(trimmed); {
		case fence != "":
			if opened == trimmed && strings.HasPrefix(opened, fence) {
				fence = ""
			}
		case opened != "":
			fence = opened
		case marks != "" && len(marks) <= 6 && strings.Trim(marks, "#") == "":
			cut()
			title = strings.TrimSpace(heading)
		}
		end += len(line)
	}
	cut()
	return sections
}

// fenceOf returns the run of backticks or tildes with which a line opens or closes a code block.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if strings.Contains(rest, "`") {
		return ""
	}
	return line[:len(line)-len(rest)]
}
