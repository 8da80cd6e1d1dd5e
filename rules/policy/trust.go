package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wicket/internal/files"
	"wicket/internal/places"
)

// trustFile holds the hash of the project file that the person trusted, or their refusal of its signer's word.
func (s Sources) trustFile() string {
	return filepath.Join(places.StateIn(s.Env), "trust", fmt.Sprintf("%x", sha256.Sum256([]byte(s.ProjectFile()))))
}

func (s Sources) trustRecord(content []byte) string {
	return fmt.Sprintf("v1 %x %s\n", sha256.Sum256(content), s.ProjectFile())
}

func (s Sources) revokedRecord() string { return "v1 revoked " + s.ProjectFile() + "\n" }

// weighTrust decides whether a project's file is trusted, and returns what the person should hear of that.
// A version that is kept in place of a broken one keeps its signature too: a merge breaks both files.
func (s Sources) weighTrust(project *file, below []*file, kept bool) (notices []string) {
	project.trusted, project.signedBy = false, ""
	record, _ := os.ReadFile(s.trustFile())
	if string(record) == s.revokedRecord() {
		return nil
	}
	var listed []signer
	for _, layer := range below {
		listed = append(listed, layer.signers...)
	}
	signature, err := files.ReadText(s.signatureFile())
	if files.Missing(err) {
		err = errUnsigned
	}
	if !kept || project.signature == "" {
		project.signature = signature
	}
	if err == nil {
		project.signedBy, err = s.signerOf(project.content, project.signature, listed)
	}
	project.trusted = err == nil || string(record) == s.trustRecord(project.content)
	if project.trusted {
		return nil
	}
	if !errors.Is(err, errUnsigned) {
		notices = append(notices, fmt.Sprintf("%s can only tighten the rules: %v", project.path, err))
	}
	if project.signers != nil {
		notices = append(notices, project.path+" lists signers, but only those in your own rules or the administrator's count")
	}
	return notices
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
	if _, err := decode(path, Project, content); err != nil {
		return err
	}
	return s.record(s.trustRecord(content))
}

// Distrust undoes Trust. If the file is signed, no signature counts in this project until the next Trust.
func (s Sources) Distrust() error {
	_, err := os.Lstat(s.signatureFile())
	if err == nil {
		return s.record(s.revokedRecord())
	}
	return s.Forget()
}

// Signer returns the listed key that signed the project's rules, or "".
func (s Sources) Signer() string {
	p, err := s.Load()
	if err != nil {
		return ""
	}
	for _, layer := range p.layers {
		if layer.origin == Project {
			return layer.signedBy
		}
	}
	return ""
}

// Forget drops what Trust or Distrust recorded, so that a signature alone decides.
func (s Sources) Forget() error { return os.RemoveAll(s.trustFile()) }

func (s Sources) record(text string) error {
	if err := os.MkdirAll(filepath.Dir(s.trustFile()), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.trustFile(), []byte(text), 0o600)
}
