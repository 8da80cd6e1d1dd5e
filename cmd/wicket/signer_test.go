package main

import (
	"fmt"
	"strings"
	"testing"

	"wicket/internal/testkit"
	"wicket/rules/policy"
)

// A signedProject has rules that let `rm -r notes` run, if they are trusted.
type signedProject struct{ desk }

const loosePolicy = "# The team's rules.\ndisable = ['files.delete']\n"

func newSignedProject(t *testing.T, keyType string) signedProject {
	testkit.Needs(t, "ssh-keygen")
	t.Parallel()
	p := signedProject{desk{testkit.NewScene(t), t}}
	p.Shell("ssh-keygen -q -N '' -C lead -f ~/key -t " + keyType + "; ssh-keygen -q -N '' -f ~/other -t ed25519")
	p.Write("../.config/wicket/rules.toml", p.listing("key"))
	p.Write(policy.ProjectFile, loosePolicy)
	p.Shell(signWith("key"))
	return p
}

func signWith(key string) string { return strings.Replace(policy.SignCommand, "KEY", "~/"+key, 1) }

func (p signedProject) listing(key string) string {
	return fmt.Sprintf("[trust]\nsigners = [%q]\n", p.Read("../"+key+".pub"))
}

func (p signedProject) isTrusted() bool { return p.Wicket("check", "rm -r notes").Status == 0 }

// opensshAgrees reports whether ssh-keygen takes the signature for that of the listed key.
func (p signedProject) opensshAgrees() bool {
	return strings.Contains(p.Shell(`echo "lead $(cat ~/key.pub)" >~/allowed
		ssh-keygen -Y verify -f ~/allowed -I lead -n wicket -s .wicket.toml.sig <.wicket.toml || true`), `Good "wicket" signature`)
}

func TestASignedProjectStaysTrustedAsItChanges(t *testing.T) {
	for _, keyType := range []string{"ed25519", "rsa -b 2048", "ecdsa -b 256", "ecdsa -b 521"} {
		t.Run(keyType, func(t *testing.T) {
			p := newSignedProject(t, keyType)
			for _, step := range []struct {
				change string
				want   bool
			}{
				{"true", true},
				{"echo '# More.' >>.wicket.toml", false},
				{signWith("key"), true},
				{"rm .wicket.toml.sig; ssh-keygen -Y sign -n wicket -O hashalg=sha256 -f ~/key .wicket.toml", true},
			} {
				p.Shell(step.change)
				if ours, theirs := p.isTrusted(), p.opensshAgrees(); ours != step.want || theirs != step.want {
					t.Errorf("after %s: wicket says %v, ssh-keygen %v", step.change, ours, theirs)
				}
			}
			fingerprint := strings.Fields(p.Shell("ssh-keygen -lf ~/key.pub"))[1]
			p.holds(p.exits(0, "rules", "check"), "trusted, as signed by lead "+fingerprint)
		})
	}
}

func TestASignatureThatDoesNotCountIsExplained(t *testing.T) {
	ownSigner := `printf '[trust]\nsigners = ["%s"]\n' "$(cat ~/other.pub)" >>.wicket.toml; ` + signWith("other")
	for name, c := range map[string]struct{ change, want string }{
		"altered":         {"echo \"[settings]\" >>.wicket.toml", "it has changed since it was signed"},
		"wrong namespace": {strings.Replace(signWith("key"), "-n wicket", "-n git", 1), `signed for the namespace "git"`},
		"unlisted key":    {signWith("other"), "is not listed. If you know it, add it to signers"},
		"its own signer":  {ownSigner, "only those in your own rules or the administrator's count"},
		"empty":           {": >.wicket.toml.sig", "is not an SSH signature"},
		"cut short":       {"sed -i 3d .wicket.toml.sig", "is not an SSH signature"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newSignedProject(t, "ed25519")
			p.Shell(c.change)
			if p.isTrusted() || p.opensshAgrees() {
				t.Error("it counts")
			}
			for _, args := range [][]string{{"rules", "list"}, {"-c", "true"}, {"trust"}} {
				p.holds(p.exits(0, args...), c.want)
			}
			if !p.isTrusted() {
				t.Error("`wicket trust` did not help")
			}
		})
	}
}

func TestASignatureSurvivesCheckoutsAndEditors(t *testing.T) {
	const marked = `printf '\357\273\277' | cat - .wicket.toml >new; mv new .wicket.toml; `
	for name, change := range map[string]string{
		"autocrlf":         "git add -A; git commit -qm Rules; rm .wicket.toml*; git -c core.autocrlf=true checkout -q .; grep -q $'\\r' .wicket.toml; grep -q $'\\r' .wicket.toml.sig",
		"signed with CRLF": `cp .wicket.toml unix; perl -pi -e 's/\n/\r\n/' .wicket.toml; ` + signWith("key") + "; mv unix .wicket.toml",
		"a mark added":     marked,
		"signed with one":  marked + signWith("key"),
	} {
		t.Run(name, func(t *testing.T) {
			p := newSignedProject(t, "ed25519")
			p.Shell(change)
			if !p.isTrusted() {
				t.Error(p.exits(0, "rules", "check"))
			}
		})
	}
}

func TestTrustInASignerEnds(t *testing.T) {
	p := newSignedProject(t, "ed25519")
	p.exits(0, "trust", "--revoke")
	p.Shell("echo >>.wicket.toml; " + signWith("key"))
	if p.isTrusted() {
		t.Error("a signature outweighs --revoke")
	}
	p.holds(p.exits(0, "trust"), "for as long as it is signed by lead")
	if !p.isTrusted() {
		t.Error("`wicket trust` did not take --revoke back")
	}
	p.Write("../.config/wicket/rules.toml", p.listing("other"))
	if p.isTrusted() {
		t.Error("trust outlasts the key's removal")
	}
	p.holds(p.exits(77, "check", signWith("other")), "wicket.sign", "wicket.files")
}
