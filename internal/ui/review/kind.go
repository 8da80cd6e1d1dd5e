// Package review puts a structured question to a person: a list of actions, a
// diff, a plan. A review is a request in the ledger and ends as a card does.
// Its kind is a folder that says what may be asked, what may be answered, and how it looks.
package review

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"wicket/internal/files"
	"wicket/internal/places"
)

//go:embed kinds
var builtIn embed.FS

// The files that every kind has.
const (
	ManifestFile = "kind.toml"
	PayloadFile  = "payload.schema.json"
	DecisionFile = "decision.schema.json"
	ViewFile     = "view.html"
)

// Form is how a kind is answered in a terminal. Without one it needs the web page.
type Form string

// The forms.
const (
	Verdicts  Form = "verdicts"  // each item is accepted, rejected or edited
	Questions Form = "questions" // each item has a type, and is given a value
)

// A Kind is a manifest and the folder that it came from.
type Kind struct {
	Name  string `toml:"-"`
	Files fs.FS  `toml:"-"`

	Description string `toml:"description"`
	Example     string `toml:"example"`  // a small payload, shown to whoever sent a wrong one
	Items       string `toml:"items"`    // the payload's array of things to decide, each with an id and a title
	Sections    string `toml:"sections"` // or its Markdown text, whose sections are those things
	Form        Form   `toml:"form"`
	// Images says that an item's path names a picture, which submit sends as the item's data.
	Images bool `toml:"images"`
	// Text maps a file extension to the field that such a file is sent as, in place of JSON.
	Text map[string]string `toml:"text"`
}

func userKinds() string { return filepath.Join(places.Config(), "kinds") }

// Names lists the built-in kinds and the user's own.
func Names() []string {
	var names []string
	ours, _ := builtIn.ReadDir("kinds")
	theirs, _ := os.ReadDir(userKinds())
	for _, entry := range slices.Concat(ours, theirs) {
		if !entry.Type().IsRegular() && isName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == ""
}

// Load reads a kind. One of the user's replaces a built-in one of the same name.
func Load(name string) (*Kind, error) {
	if name != "" && !isName(name) {
		return nil, fmt.Errorf("%.60q is not a kind of review: a kind's name, which is its folder's, has only ASCII letters, digits, - and _", name)
	}
	if names := Names(); !slices.Contains(names, name) {
		return nil, fmt.Errorf("%.60q is not a kind of review; there are %s", name, strings.Join(names, ", "))
	}
	dir := filepath.Join(userKinds(), name)
	kind := &Kind{Name: name, Files: os.DirFS(dir)}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		kind.Files, _ = fs.Sub(builtIn, "kinds/"+name)
	}
	if err := kind.readManifest(); err != nil {
		return nil, fmt.Errorf("the kind in %s: %w", dir, err)
	}
	return kind, nil
}

func (k *Kind) readManifest() error {
	for _, file := range []string{ManifestFile, PayloadFile, DecisionFile, ViewFile} {
		if _, err := fs.Stat(k.Files, file); err != nil {
			return fmt.Errorf("it has no %s", file)
		}
	}
	text, err := k.read(ManifestFile)
	if err != nil {
		return err
	}
	found, err := toml.Decode(string(text), k)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", ManifestFile, err)
	case len(found.Undecoded()) > 0:
		return fmt.Errorf("%s: %s is not a key of a manifest", ManifestFile, found.Undecoded()[0])
	case k.Form != "" && k.Form != Verdicts && k.Form != Questions:
		return fmt.Errorf("%s: form is %q, and must be %q or %q", ManifestFile, k.Form, Verdicts, Questions)
	case k.Items == "" && (k.Form != "" || k.Images):
		return errors.New(ManifestFile + ": form and images need items, the name of the payload's array")
	}
	return nil
}

func (k *Kind) read(file string) ([]byte, error) {
	content, err := fs.ReadFile(k.Files, file)
	if err != nil {
		return nil, err
	}
	return asUTF8(content), nil
}

func asUTF8(content []byte) []byte { return []byte(strings.ToValidUTF8(files.Text(content), "\ufffd")) }
