package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

const (
	adminFile = "../../etc/wicket/rules.toml"
	userFile  = "../.config/wicket/rules.toml"
)

// A machine is a desk with an /etc of its own, which wicket sees in a private mount namespace. There the test's user is root.
type machine struct {
	desk
	flags []string // for each session
}

func newMachine(t *testing.T) *machine {
	testkit.Needs(t, "unshare", "mount")
	if out, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); err != nil {
		testkit.Lacks(t, "no user namespaces: ", string(out))
	}
	m := &machine{desk: newDesk(t)}
	m.Write("../../etc/passwd", "root:x:0:0::"+m.Home+":/bin/sh\n")
	m.Shell("rm " + userFile + "; chmod -R go-w ../../etc")
	return m
}

// bindEtc runs its further arguments with its first in place of /etc.
const bindEtc = `mount --bind "$0" /etc && exec "$@"`

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := m.Command(args...)
	cmd.Args = slices.Concat([]string{"unshare", "-Urm", "sh", "-c", bindEtc, m.Path("../../etc")}, cmd.Args)
	cmd.Path, _ = exec.LookPath("unshare")
	return cmd
}

func (m *machine) run(args ...string) (status int, output string) {
	result := m.Run(m.command(args...))
	return result.Status, result.Stdout + result.Stderr
}

func (m *machine) exits(want int, args ...string) string {
	m.t.Helper()
	status, output := m.run(args...)
	if status != want {
		m.t.Fatalf("wicket %q: status %d, want %d\n%s", args, status, want, output)
	}
	return output
}

// A typedSession is a guarded shell that runs one script after another.
type typedSession struct {
	*testkit.Terminal
	count int
}

func (m *machine) live(flags ...string) *typedSession {
	m.Write("../agent.sh", `echo ready; while read -r n script; do bash -c "$script" </dev/null >/dev/null 2>&1; echo "try $n ended $?."; done`)
	s := &typedSession{Terminal: testkit.NewTerminal(m.t, m.command(append(flags, "--", "sh", m.Path("../agent.sh"))...))}
	s.Resize(200, 50)
	s.WaitFor("ready")
	return s
}

// runs reports whether a script ran, in a session that shows no card.
func (s *typedSession) runs(script string) bool {
	s.count++
	s.Type(fmt.Sprintf("%d %s\r", s.count, script))
	ended := fmt.Sprintf("try %d ended ", s.count)
	s.WaitUntil(ended, func() bool {
		_, status, _ := strings.Cut(s.Output(), ended)
		return strings.Contains(status, ".")
	})
	return strings.Contains(s.Output(), ended+"0.")
}

func (s *typedSession) hears(text string) {
	s.WaitUntil(text, func() bool { return strings.Contains(s.Output(), text) })
}

func TestTheAdministratorsRulesAreReloaded(t *testing.T) {
	m := newMachine(t)
	s := m.live("--mode", "unattended")
	becomes := func(runs bool, script string) {
		t.Helper()
		eventually(t, fmt.Sprint(script, " runs: ", runs), func() bool { return s.runs(script) == runs })
	}
	becomes(true, "tick")
	m.Write(adminFile, blocks("tick")) // with its folder
	becomes(false, "tick")
	m.Write("../../etc/wicket/rules.d/50-more.toml", blocks("launch"))
	becomes(false, "launch")

	m.Write(adminFile, "\n\nlevel = ")
	s.hears("/etc/wicket/rules.toml:3")
	s.hears("the last good rules stay")
	if s.runs("tick") {
		t.Error("a broken edit took the rule away")
	}
	m.Write(adminFile, "")
	becomes(true, "tick")
	m.Shell("chmod o+w ../../etc/wicket/rules.d/50-more.toml")
	s.hears("others than root can write")
	if s.runs("launch") {
		t.Error("a wrong mode took the rule away")
	}
}

func blocks(pattern string) string {
	return fmt.Sprintf("[[rule]]\nid = 'corp.%s'\nmatch = '%[1]s'\nlevel = 'L3'\nblock = true\nreason = 'Not here.'\n", pattern)
}

func TestOnlyRootsFilesCount(t *testing.T) {
	for name, c := range map[string]struct{ change, want string }{
		"as it should be":    {"true", ""},
		"behind root's link": {"mv wicket kept; ln -s kept wicket", ""},
		"in a sticky store":  {"mkdir -m 1777 store; mv wicket/rules.d/a.toml store; ln -s ../../store/a.toml wicket/rules.d", ""},
		"an open file":       {"chmod g+w wicket/rules.d/a.toml", "others than root can write /etc/wicket/rules.d/a.toml"},
		"an open rules.d":    {"chmod o+w wicket/rules.d", "others than root can write /etc/wicket/rules.d."},
		"an open folder":     {"chmod o+w wicket", "others than root can write /etc/wicket."},
		"a link into one":    {"mkdir -m 777 open; mv wicket open; ln -s /etc/open/wicket .", "others than root can write /etc/open."},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Write("../../etc/wicket/rules.d/a.toml", blocks("tick"))
			m.Write("../../etc/wicket/rules.d/a.toml.dpkg-old", "broken")
			m.Shell("cd ../../etc; " + c.change)
			if c.want == "" {
				m.exits(77, "-c", "tick")
				return
			}
			for _, args := range [][]string{{"-c", "tick"}, {"check", "tick"}, {"rules", "list"}} {
				m.holds(m.exits(0, args...), "/etc/wicket/rules.d/a.toml is not in force", c.want)
			}
			for _, args := range [][]string{{"rules", "check"}, {"doctor", "claude"}, {"doctor", "--json", "claude"}} {
				m.holds(m.exits(1, args...), "/etc/wicket/rules.d/a.toml is not in force", c.want)
			}
			hook := m.command("hook", "claude")
			hook.Stdin = strings.NewReader(beforeBash("tick"))
			m.holds(m.Run(hook).Stderr, c.want)
		})
	}
}

func TestAnOrdinaryUserIsHeldByRootsFilesOnly(t *testing.T) {
	if os.Geteuid() != 0 || exec.Command("unshare", "-m", "true").Run() != nil {
		testkit.Lacks(t, "only root can make files of two owners")
	}
	testkit.Needs(t, "setpriv")
	m := newMachine(t)
	m.Write(adminFile, blocks("tick"))
	m.Shell("chmod 755 ../..; chown -R 1234 ~")
	check := func(wrapper ...string) string {
		cmd := m.command()
		cmd.Args = slices.Concat([]string{"unshare", "-m", "sh", "-c", bindEtc, m.Path("../../etc"), "setpriv", "--reuid=1234", "--regid=1234", "--clear-groups"},
			wrapper, []string{testkit.Binary(t), "check", "tick"})
		result := m.Run(cmd)
		return result.Stdout + result.Stderr
	}
	m.holds(check(), "would never run")
	m.holds(check("unshare", "-U"), "would never run") // root's files show the overflow id there
	m.holds(check("unshare", "-Ur"), "would never run")
	m.Shell("chmod 600 " + adminFile)
	m.holds(check(), "the administrator's rules cannot be read", "/etc/wicket/rules.toml")
	for _, owner := range []string{"1234", "65534"} {
		m.Shell("chmod 644 " + adminFile + "; chown " + owner + " " + adminFile)
		m.holds(check(), "would run", "belongs to user "+owner+", not to root")
	}
}

func TestABrokenFileOfTheAdministratorsStartsNothing(t *testing.T) {
	m := newMachine(t)
	for text, want := range map[string]string{
		"\n\nlock = no":                         ":3:",
		"\n[settings]\nmode = 'lax'":            `:3: mode "lax"`,
		"\nlock = ['gti.*']":                    `:2: lock has "gti.*"`,
		"\n\n[[paths]]\nkind = 'dear'":          `:3: [[paths]] has kind "dear"`,
		"[trust]\nsigners = ['ssh-rsa AAAA a']": ":2: signer 1 is not one public key",
	} {
		m.Write("../../etc/wicket/rules.d/a.toml", text)
		m.holds(m.exits(2, "-c", "tick"), "/etc/wicket/rules.d/a.toml"+want)
		hook := m.command("hook", "claude")
		hook.Stdin = strings.NewReader(beforeBash("tick"))
		result := m.Run(hook)
		m.holds(result.Stdout+result.Stderr, "/etc/wicket/rules.d/a.toml:")
	}
	m.ranTimes(0)
}

func TestARulesOriginIsShown(t *testing.T) {
	m := newMachine(t)
	m.Write(adminFile, "lock = ['files.delete']\n"+tickRules)
	m.Write(userFile, strings.Replace(blocks("frob"), "corp", "own", 1))
	list := strings.Join(strings.Fields(m.exits(0, "rules", "list")), " ")
	m.holds(list, "test.tick L2 administrator rules.toml", "own.frob block user rules.toml", "files.delete L2 locked effects.toml", "files.ci L2 built-in")
	m.holds(m.exits(0, "rules", "list", "--json", "test.tick"), `"file":"/etc/wicket/rules.toml","layer":"administrator","administrator":true`)
	m.holds(m.exits(77, "check", "tick"), "test.tick, in /etc/wicket/rules.toml, set by the administrator")
	m.holds(m.exits(0, "doctor", "claude"), "/etc/wicket/rules.toml: 2 rules of its own; the administrator's")

	terminal := testkit.NewTerminal(t, m.command("--mode", "interactive", "-c", "tick; rm -r notes"))
	card := terminal.WaitFor("confirm |")
	m.holds(card, "Your administrator, in /etc/wicket/rules.toml", "Your administrator, through the built-in files.delete")
	if strings.Contains(card, "allow") {
		t.Errorf("a grant is offered:\n%s", card)
	}
	terminal.Answer("allow")
	terminal.WaitFor("asks each time")
	terminal.Answer("confirm")
	if terminal.Wait() != 0 || m.Exists("notes") {
		t.Errorf("one answer did not run it all:\n%s", terminal.Output())
	}
	m.ranTimes(1)
}

func TestWhatTheAdministratorLeavesOpenStaysTheUsers(t *testing.T) {
	m := newMachine(t)
	m.Write(adminFile, "lock = ['git.*']\n[production]\nhosts = ['db1.example.com']\n"+tickRules)
	m.Write(userFile, "disable = ['files.ci']\n[[paths]]\nkind = 'rebuildable'\nmatch = ['data']\n"+strings.Replace(blocks("tick"), "corp", "test", 1))
	m.exits(0, "-c", "mkdir -p .github/workflows && echo x >.github/workflows/ci.yml && rm -r data")
	m.exits(0, "--mode", "relaxed", "-c", "rm -r notes")
	m.holds(m.exits(77, "-c", "tick"), "a rule blocks this") // a user may tighten
	m.holds(m.exits(0, "rules", "check"), "cannot switch off or replace what is the administrator's: test.tick")
}

func TestAnApprovedLossIsKeptThoughTheUserCallsItWorthless(t *testing.T) {
	m := newMachine(t)
	m.Write(adminFile, "lock = ['*']")
	m.Write(userFile, "[[paths]]\nkind = 'rebuildable'\nmatch = ['notes']")
	m.exits(0, "-c", "echo a >made && sed -i s/l/b/ made src/app.py && mv made dist/made && git commit -qam More && rm -r dist src")
	id := requestIn(t, m.exits(73, "-c", "rm -r notes"))
	m.exits(0, "approve", id, "--yes")
	m.exits(0, "-c", "rm -r notes")
	m.exits(0, "undo", id, "--yes")
	m.holds(m.Read("notes/ideas.md"), "the only copy")
}

func TestALiveSessionFollowsTheAdministratorsSigners(t *testing.T) {
	testkit.Needs(t, "ssh-keygen")
	m := newMachine(t)
	m.Shell("ssh-keygen -q -N '' -f ~/key -t ed25519")
	m.Write(adminFile, signedProject{m.desk}.listing("key")+blocks("launch"))
	m.Write(userFile, blocks("tick"))
	m.Write(".wicket.toml", "disable = ['*']")
	s := m.live("--mode", "unattended")
	if s.runs("tick") {
		t.Fatal("it is trusted with no signature")
	}
	m.Shell(signWith("key"))
	eventually(t, "the signature counts", func() bool { return s.runs("tick") })
	if s.runs("launch") {
		t.Error("a signed file loosens the administrator's")
	}
	m.Write(adminFile, "")
	s.hears("is not listed")
	if s.runs("tick") {
		t.Error("trust outlasts the key's removal")
	}
}
