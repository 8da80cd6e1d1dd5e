package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/BurntSushi/toml"

	"wicket/intercept/agent"
)

// LastingFile returns the agent's file that a lasting hook goes into.
func (d *Dialect) LastingFile() string { return filepath.Join(d.Home(), d.Lasting.File) }

// Installed reports whether the agent's own settings call wicket before each tool.
func (d *Dialect) Installed() bool {
	text, err := os.ReadFile(d.LastingFile())
	if err != nil || d.Plugin != "" {
		return isOurPlugin(text)
	}
	if d.Lasting.Layout == agent.LayoutTOML {
		return !bytes.Equal(d.withoutTables(text), text)
	}
	s, err := parseSettings(text)
	if err != nil {
		return false
	}
	removed := s.removeHooks(d)
	return len(removed) > 0 && removed[0].event == d.Events.Before
}

func isOurPlugin(text []byte) bool { return bytes.HasPrefix(text, []byte("// Written by wicket")) }

// Install adds the hooks to the agent's own settings, in place of any earlier ones of wicket's.
func (d *Dialect) Install(binary string) error { return d.rewrite(d.command(binary, false)) }

// Uninstall removes wicket's hooks, and nothing else.
func (d *Dialect) Uninstall() error { return d.rewrite(nil) }

func (d *Dialect) rewrite(argv []string) error {
	if d.Home() == "" || d.Lasting.File == "" {
		return fmt.Errorf("the profile of %s names no settings file: give it [hooks.lasting]", d.Agent)
	}
	file := d.LastingFile()
	old, err := readIfAny(file)
	switch {
	case err != nil:
		return err
	case d.Lasting.Layout == agent.LayoutTOML:
		return d.rewriteTables(file, old, argv)
	case d.Plugin == "":
		return d.rewriteSettings(file, old, argv)
	case old != nil && !isOurPlugin(old):
		return fmt.Errorf("%s is not wicket's, so it is left as it is: move it, and try again", file)
	case argv == nil:
		return os.RemoveAll(file)
	}
	return save(file, old, d.plugin(argv))
}

func (d *Dialect) rewriteSettings(file string, old []byte, argv []string) error {
	unchanged := func(err error) error {
		return fmt.Errorf("%s is left as it is, since it cannot be read: %w", file, err)
	}
	s, err := parseSettings(old)
	if err != nil {
		return unchanged(err)
	}
	removed := s.removeHooks(d)
	if argv == nil && removed == nil {
		return nil
	}
	var added []placed
	for _, event := range d.lastingEvents() {
		if argv == nil {
			break
		}
		h := d.handler(event, argv)
		group, err := s.addHook(d.Lasting.Layout, event, h)
		if err != nil {
			return unchanged(err)
		}
		added = append(added, placed{h, event, group})
	}
	if d.Lasting.Trust != "" {
		if err := d.rewriteTrust(removed, added); err != nil {
			return err
		}
	}
	return save(file, old, s.text())
}

// rewriteTrust records the hashes without which Codex skips a hook in silence.
func (d *Dialect) rewriteTrust(removed, added []placed) error {
	file := filepath.Join(d.Home(), d.Lasting.Trust)
	old, err := readIfAny(file)
	if err != nil {
		return err
	}
	text := old
	for i, p := range append(removed, added...) {
		key, hash := p.trust(d.LastingFile(), p.event, p.group)
		header := "[hooks.state." + encode(key) + "]"
		table := regexp.MustCompile(`(?m)(\r?\n)?^` + regexp.QuoteMeta(header) + `\r?\n((trusted_hash|enabled) *=.*\n?)*`)
		text = table.ReplaceAll(text, nil)
		if i >= len(removed) {
			text = fmt.Appendf(text, "\n%s\ntrusted_hash = %q\n", header, hash)
		}
	}
	if _, err := toml.Decode(string(text), &map[string]any{}); err != nil {
		return fmt.Errorf("%s is left as it is, since the hooks cannot be trusted there: %w", file, err)
	}
	return save(file, old, text)
}

func readIfAny(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// save replaces a file whole or not at all. A link to it, as a dotfile manager makes, and its mode stay.
func save(file string, old, text []byte) error {
	if bytes.Equal(old, text) {
		return nil
	}
	resolved, _ := filepath.EvalSymlinks(file)
	file = cmp.Or(resolved, file)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".wicket-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if info, missing := os.Stat(file); missing == nil {
		err = errors.Join(err, draft.Chmod(info.Mode().Perm()))
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}
