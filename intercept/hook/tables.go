package hook

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/BurntSushi/toml"

	"wicket/internal/files"
)

// hookTable matches a [[hooks]] table with its keys, in any order, since the agent may have saved the file again.
var hookTable = regexp.MustCompile(`(?m)(\r?\n)?^[ \t]*\[\[hooks\]\][ \t]*\r?\n([ \t]*\w+[ \t]*=.*\n?)*`)

// withoutTables takes wicket's own hooks out of TOML settings, and leaves the rest as it is written.
func (d *Dialect) withoutTables(text []byte) []byte {
	return hookTable.ReplaceAllFunc(text, func(table []byte) []byte {
		var found struct{ Hooks []handler }
		if toml.Unmarshal(table, &found) == nil && d.isOurs(found.Hooks[0].Command) {
			return nil
		}
		return table
	})
}

func (d *Dialect) rewriteTables(file string, old []byte, argv []string) error {
	text := d.withoutTables(old)
	if argv == nil {
		return save(file, old, text)
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	for _, event := range d.lastingEvents() {
		h := d.handler(event, argv)
		text = fmt.Appendf(text, "\n[[hooks]]\nevent = %s\ncommand = %s\ntimeout = %d\n", encode(event), encode(h.Command), h.Timeout)
	}
	if _, err := toml.Decode(files.Text(text), &map[string]any{}); err != nil {
		return fmt.Errorf("%s is left as it is, since [[hooks]] tables cannot be added to it: %w", file, err)
	}
	return save(file, old, text)
}
