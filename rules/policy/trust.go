package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wicket/internal/places"
)

// trustFile holds the hash of the project file that the person trusted.
func (s Sources) trustFile() string {
	return filepath.Join(places.StateIn(s.Env), "trust", fmt.Sprintf("%x", sha256.Sum256([]byte(s.ProjectFile()))))
}

func (s Sources) trustRecord(content []byte) string {
	return fmt.Sprintf("v1 %x %s\n", sha256.Sum256(content), s.ProjectFile())
}

func (s Sources) trusts(content []byte) bool {
	record, err := os.ReadFile(s.trustFile())
	return err == nil && string(record) == s.trustRecord(content)
}

// Trust lets the project's rules file, as it is now, loosen rules and name commands.
func (s Sources) Trust() error {
	path := s.ProjectFile()
	content, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s to trust; `wicket rules init --project` writes one", path)
	} else if err != nil {
		return err
	}
	if _, err := decode(path, content); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.trustFile()), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.trustFile(), []byte(s.trustRecord(content)), 0o600)
}

// Distrust undoes Trust.
func (s Sources) Distrust() error { return os.RemoveAll(s.trustFile()) }
