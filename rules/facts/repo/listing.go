package repo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"wicket/internal/files"
)

// IntentToAdd is the flag of an entry that `git add -N` made.
const IntentToAdd = "--intent-to-add"

// Listing returns what the index says, and nothing that a refresh changes. Each file has a line for each of its
// stages, "HASH MODE STAGE" and its flags as git's options spell them, and then a tab, its name and a NUL.
func (x *Index) Listing() []byte {
	if x == nil {
		return nil
	}
	text := make([]byte, 0, 96*len(x.Entries))
	for i := range x.Entries {
		e := &x.Entries[i]
		text = append(hex.AppendEncode(text, []byte(e.object)), ' ')
		text = append(strconv.AppendUint(text, uint64(e.mode), 8), ' ', '0'+byte(e.flags>>12&3))
		for _, flag := range entryFlags {
			if e.flags&flag.bit != 0 {
				text = append(append(text, ' '), flag.option...)
			}
		}
		if i+1 < len(x.Entries) && x.Entries[i+1].Name == e.Name {
			text = append(text, '\n')
		} else {
			text = append(append(append(text, '\t'), e.Name...), 0)
		}
	}
	return text
}

var entryFlags = [...]struct {
	bit    uint32
	option string
}{{0x8000, "--assume-unchanged"}, {0x40, "--skip-worktree"}, {0x20, IntentToAdd}}

// EndsInChecksum reports whether one of git's files ends in the hash of the rest, or in the zeros that index.skipHash leaves.
func EndsInChecksum(path string) bool {
	data, _ := files.ReadAll(path)
	if len(data) < sha256.Size {
		return false
	}
	short, long := sha1.Sum(data[:len(data)-sha1.Size]), [sha256.Size]byte{}
	if bytes.HasSuffix(data, short[:]) || bytes.HasSuffix(data, long[:sha1.Size]) {
		return true
	}
	long = sha256.Sum256(data[:len(data)-sha256.Size])
	return bytes.HasSuffix(data, long[:])
}
