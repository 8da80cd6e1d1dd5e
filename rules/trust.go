package rules

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// trustFile holds the hash of the project file that the person trusted.
func (e *Engine) trustFile() string {
	return filepath.Join(e.place("XDG_STATE_HOME", ".local/state"), "trust", fmt.Sprintf("%x", sha256.Sum256([]byte(e.projectFile()))))
}

func (e *Engine) trustRecord(content []byte) string {
	return fmt.Sprintf("v1 %x %s\n", sha256.Sum256(content), e.projectFile())
}

func (e *Engine) trusts(content []byte) bool {
	record, err := os.ReadFile(e.trustFile())
	return err == nil && string(record) == e.trustRecord(content)
}

// Trust lets the project's rules file, as it is now, loosen rules and name commands. It returns the file's path.
func Trust(options Options) (string, error) {
	e, err := locate(options)
	if err != nil {
		return "", err
	}
	path := e.projectFile()
	content, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no %s to trust; `wicket rules init --project` writes one", path)
	} else if err != nil {
		return "", err
	}
	if _, err := decode(path, content); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(e.trustFile()), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(e.trustFile(), []byte(e.trustRecord(content)), 0o600)
}

// Distrust undoes Trust.
func Distrust(options Options) (string, error) {
	e, err := locate(options)
	if err != nil {
		return "", err
	}
	return e.projectFile(), os.RemoveAll(e.trustFile())
}
