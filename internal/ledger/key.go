package ledger

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	keyFile = "ledger.key"
	keySize = 32
)

// ErrAltered says that stored data does not match its keyed hash.
var ErrAltered = errors.New("it was changed outside wicket")

// A key makes hashes that cannot be recomputed from the database alone: neither
// to forge a row, nor to guess a secret in a command.
type key []byte

func loadKey(dir string) (key, error) {
	path := filepath.Join(dir, keyFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := createKey(path); err != nil {
			return nil, err
		}
		content, err = os.ReadFile(path)
	}
	if err == nil && len(content) != keySize {
		err = fmt.Errorf("the ledger's key %s is damaged; restore it from a backup, or move it and the ledger aside to start a new one", path)
	}
	return content, err
}

// createKey links a finished file into place, so that of several processes one
// wins and none reads half a key.
func createKey(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), keyFile+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	content := make([]byte, keySize)
	_, _ = rand.Read(content)
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// sum hashes parts with their lengths, so that no two lists share a hash.
func (k key) sum(parts ...string) []byte {
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}

func (k key) seal(parts ...string) string { return hex.EncodeToString(k.sum(parts...)) }

// newID returns an unused id for a table: short enough to type, in letters that
// are not mistaken for each other, and longer as the table fills.
func (t *txn) newID(table, prefix string) (string, error) {
	const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	for length := 4; ; length++ {
		letters := make([]byte, length)
		_, _ = rand.Read(letters)
		for i, b := range letters {
			letters[i] = alphabet[int(b)%len(alphabet)]
		}
		id, taken := prefix+string(letters), false
		if err := t.QueryRow(`SELECT EXISTS (SELECT 1 FROM `+table+` WHERE id = ?)`, id).Scan(&taken); err != nil || !taken {
			return id, err
		}
	}
}
