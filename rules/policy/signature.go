package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"wicket/internal/files"
	"wicket/rules/argv"
)

// SignatureNamespace keeps a signature that was made for another purpose, such as a commit's, from counting.
const SignatureNamespace = "wicket"

// SignCommand signs a project's rules. Given a file's name, ssh-keygen would ask before it replaces the old signature.
const SignCommand = "ssh-keygen -Y sign -n " + SignatureNamespace + " -f KEY < " + ProjectFile + " > " + ProjectFile + ".sig"

// trustSpec is the [trust] table.
type trustSpec struct {
	Signers argv.Phrases `toml:"signers"`
}

// A signer is a key whose signature makes a project's rules trusted.
type signer struct {
	key  ssh.PublicKey
	name string // its comment and fingerprint, and the file that lists it
}

func (f *file) compileSigners() error {
	for i, line := range f.Trust.Signers {
		key, comment, options, rest, err := ssh.ParseAuthorizedKey([]byte(line))
		_, isCertificate := key.(*ssh.Certificate)
		if err != nil || len(options)+len(bytes.TrimSpace(rest)) > 0 || isCertificate {
			// The text is not repeated: it may be a private key.
			return f.errorAt(f.lineOf("signers"), fmt.Errorf(`signer %d is not one public key; give the line of its .pub file, as in "ssh-ed25519 AAAA… name"`, i+1))
		}
		f.signers = append(f.signers, signer{key, strings.TrimSpace(comment+" "+ssh.FingerprintSHA256(key)) + ", which " + f.path + " lists"})
	}
	return nil
}

func (s Sources) signatureFile() string { return s.ProjectFile() + ".sig" }

var errUnsigned = errors.New("it is not signed")

// signerOf returns the listed key that signed a project's rules, or why there is none.
func (s Sources) signerOf(content []byte, armored string, listed []signer) (string, error) {
	path := s.signatureFile()
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return "", fmt.Errorf("%s is not an SSH signature (%w). Sign again with `%s`", path, err, SignCommand)
	}
	at := slices.IndexFunc(listed, func(s signer) bool { return bytes.Equal(s.key.Marshal(), signature.PublicKey.Marshal()) })
	switch {
	case at < 0:
		return "", fmt.Errorf("the key that signed it, %s, is not listed. If you know it, add it to signers under [trust] in %s", ssh.FingerprintSHA256(signature.PublicKey), s.UserFile())
	case signature.Namespace != SignatureNamespace:
		return "", fmt.Errorf("it was signed for the namespace %.40q. Sign again with `%s`", signature.Namespace, SignCommand)
	}
	for _, text := range spellings(content) {
		if sshsig.Verify(strings.NewReader(text), signature, listed[at].key, signature.HashAlgorithm, SignatureNamespace) == nil {
			return listed[at].name, nil
		}
	}
	return "", fmt.Errorf("it has changed since it was signed. Its signer can sign again with `%s`", SignCommand)
}

// spellings returns what the signer may have had, before git or an editor changed
// the line ends or the byte order mark. All of them decode to the same rules.
func spellings(content []byte) []string {
	unix := strings.ReplaceAll(files.Text(content), "\r\n", "\n")
	windows := strings.ReplaceAll(unix, "\n", "\r\n")
	return slices.Compact([]string{string(content), unix, windows, "\ufeff" + unix, "\ufeff" + windows})
}
