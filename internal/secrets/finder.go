package secrets

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"wicket/internal/dotenv"
	"wicket/internal/files"
)

// MaxFile is how much of a secret file is read.
const MaxFile = 64 << 20

// A Finder collects secrets from an environment and from files. A value stays
// secret after its file changes or goes, since copies of it may be about.
// It is safe for concurrent use.
type Finder struct {
	files func() []string
	// Committed, if set, returns what everyone can read of a file. Those values are no secrets.
	Committed func(path string) string

	mu      sync.Mutex
	env     []string // until it has been read
	inFiles files.Cache[*fileSecrets]
	secrets []secret
	known   map[secret]bool
	inSet   int // how many of the secrets the set has
	set     atomic.Pointer[Set]
	typed   typedPasswords
}

type fileSecrets struct {
	found []secret
	set   func() *Set
	taken atomic.Bool
}

// NewFinder returns a Finder for env and for the secret files that files
// names, which may be nil. It reads nothing yet.
func NewFinder(env []string, files func() []string) *Finder {
	return &Finder{env: slices.Clone(env), files: files, known: map[secret]bool{}}
}

// Current returns the secrets as of now. It reads only files that changed.
func (f *Finder) Current() *Set {
	if f.files == nil {
		return f.Take()
	}
	return f.Take(f.files()...)
}

// Latest returns the secrets that are known, with no look at the disk.
func (f *Finder) Latest() *Set { return f.set.Load() }

// Take adds the secrets of some files to those known.
func (f *Finder) Take(paths ...string) *Set {
	var read []*fileSecrets
	for _, path := range paths {
		if in := f.inFiles.Get(path, f.read); in != nil {
			read = append(read, in)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(inEnvironment(f.env))
	f.env = nil
	for _, in := range read {
		if !in.taken.Swap(true) {
			f.add(in.found)
		}
	}
	if len(f.secrets) > f.inSet {
		f.inSet = len(f.secrets)
		f.set.Store(newSet(f.secrets))
	}
	return f.set.Load()
}

// Has reports whether a file holds any secret now.
func (f *Finder) Has(path string) bool {
	in := f.inFiles.Get(path, f.read)
	return in != nil && len(in.found) > 0
}

// Of returns the secrets of one file, and adds nothing to those known.
func (f *Finder) Of(path string) *Set {
	if in := f.inFiles.Get(path, f.read); in != nil {
		return in.set()
	}
	return nil
}

// ReadFile returns the text of a secret file, as far as it is searched for secrets.
func ReadFile(path string) string {
	content, _ := files.ReadStart(path, MaxFile)
	return strings.ReplaceAll(files.Text(content), "\r\n", "\n")
}

func (f *Finder) read(path string) *fileSecrets {
	in := &fileSecrets{found: inFile(path, ReadFile(path))}
	if len(in.found) > 0 && f.Committed != nil {
		public := map[secret]bool{}
		for _, s := range inFile(path, files.Text(f.Committed(path))) {
			public[s] = true
		}
		in.found = slices.DeleteFunc(in.found, func(s secret) bool { return public[s] })
	}
	in.set = sync.OnceValue(func() *Set { return newSet(in.found) })
	return in
}

// Add takes in one more variable, as NAME=value.
func (f *Finder) Add(variable string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.env = append(f.env, variable)
}

// Masker returns what masks text for a card or the log, as of now.
func (f *Finder) Masker() func(string) string {
	known := f.Current()
	return func(text string) string { return known.Mask(f.typed.mask(text)) }
}

// Mask masks one text for a card or the log.
func (f *Finder) Mask(text string) string { return f.Masker()(text) }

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
