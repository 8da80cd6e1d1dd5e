package secrets

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"wicket/internal/dotenv"
	"wicket/internal/files"
)

// A Finder collects secrets from an environment and from files. A value stays
// secret after its file changes or goes, since copies of it may be about.
// It is safe for concurrent use.
type Finder struct {
	files func() []string

	mu      sync.Mutex
	env     []string // until it has been read
	read    map[string]fs.FileInfo
	secrets []secret
	known   map[secret]bool
	set     *Set
	inSet   int // how many of the secrets it has
}

// NewFinder returns a Finder for env and for the secret files that files
// names, which may be nil. It reads nothing yet.
func NewFinder(env []string, files func() []string) *Finder {
	return &Finder{env: slices.Clone(env), files: files, read: map[string]fs.FileInfo{}, known: map[secret]bool{}}
}

// Current returns the secrets as of now. It reads only files that changed.
func (f *Finder) Current() *Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(inEnvironment(f.env))
	f.env = nil
	if f.files != nil {
		for _, path := range f.files() {
			f.refresh(path)
		}
	}
	if len(f.secrets) > f.inSet {
		f.set, f.inSet = newSet(f.secrets), len(f.secrets)
	}
	return f.set
}

// Add takes in one more variable, as NAME=value.
func (f *Finder) Add(variable string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.env = append(f.env, variable)
}

// Mask is Current().Mask.
func (f *Finder) Mask(text string) string { return f.Current().Mask(text) }

func (f *Finder) refresh(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	if old := f.read[path]; old != nil && os.SameFile(old, info) && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
		return
	}
	if text, err := files.ReadText(path); err == nil {
		f.read[path] = info
		f.add(inFile(path, text))
	}
}

func (f *Finder) add(secrets []secret) {
	for _, s := range secrets {
		if !f.known[s] {
			f.known[s] = true
			f.secrets = append(f.secrets, s)
		}
	}
}

func inEnvironment(env []string) []secret {
	var variables dotenv.File
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables = append(variables, dotenv.Entry{Key: name, Value: value})
	}
	var c collector
	c.variables(variables)
	return c.found
}
