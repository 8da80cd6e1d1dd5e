package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"wicket/internal/ledger"
	"wicket/internal/plain"
)

// Markdown tells the outcome to a model. No title or note can start a line,
// so none can pass for a heading or for another item.
func (o *Outcome) Markdown() string {
	var out strings.Builder
	what := "Review"
	if o.Kind == "" {
		what = "Request"
	}
	fmt.Fprintf(&out, "# %s %s is %s: %.200s\n\n%s\n", what, o.ID, o.Status, plain.Line(o.Title), o.meaning())
	if o.Note != "" {
		fmt.Fprintf(&out, "\nNote: %s\n", indented(o.Note))
	}
	groups := map[string][]map[string]any{}
	for _, item := range o.Items {
		verdict := plain.Line(fmt.Sprint(item["verdict"]))
		groups[verdict] = append(groups[verdict], item)
	}
	for _, verdict := range slices.Sorted(maps.Keys(groups)) {
		writeGroup(&out, verdict, groups[verdict])
	}
	writeGroup(&out, "undecided", o.Undecided)
	if len(o.Undecided) > 0 {
		out.WriteString("\nAn undecided item is not approved.\n")
	}
	if len(o.Decision) > 0 {
		out.WriteString("\n## Decision\n\n")
		writeFields(&out, "", o.Decision)
	}
	return out.String()
}

func (o *Outcome) meaning() string {
	who := plain.Line(o.By)
	if o.Via != "" {
		who += " (" + string(o.Via) + ")"
	}
	who += " at " + o.At.Local().Format(time.RFC3339)
	switch {
	case o.State == ledger.Pending:
		return fmt.Sprintf("It waits for a person, who answers with `wicket inbox`. Nothing is approved yet. `wicket wait %s` picks it up again.", o.ID)
	case o.State == ledger.Expired:
		return "Nobody answered in time. Nothing is approved."
	case o.State == ledger.Withdrawn:
		return "Withdrawn by " + who + ". Nothing is approved."
	case o.State == ledger.Discarded:
		return "Discarded by " + who + ". Nothing is approved. Stop the whole task, and do not look for another way."
	case o.Status == "approved":
		return "Decided by " + who + ". The identical command now passes once."
	}
	return "Decided by " + who + "."
}

func writeGroup(out *strings.Builder, verdict string, items []map[string]any) {
	if len(items) == 0 {
		return
	}
	_, initial := utf8.DecodeRuneInString(verdict)
	fmt.Fprintf(out, "\n## %s%s (%d)\n\n", strings.ToUpper(verdict[:initial]), verdict[initial:], len(items))
	for _, item := range items {
		fmt.Fprintf(out, "- `%s` %s\n", plain.Line(textOf(item, "id")), plain.Line(textOf(item, "title")))
		writeFields(out, "  ", item, "id", "title", "verdict")
	}
}

func writeFields(out *strings.Builder, indent string, fields map[string]any, except ...string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(except, name) {
			fmt.Fprintf(out, "%s- %s: %s\n", indent, plain.Line(name), indented(Words(fields[name])))
		}
	}
}

func indented(text string) string {
	return strings.ReplaceAll(plain.Text(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))), "\n", "\n    ")
}

// Words gives a JSON value as a person would write it.
func Words(value any) string {
	switch value {
	case true:
		return "yes"
	case false:
		return "no"
	}
	if text, ok := value.(string); ok {
		return text
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(encoded.String())
}
