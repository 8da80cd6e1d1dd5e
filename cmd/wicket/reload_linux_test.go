package main

import (
	"fmt"
	"testing"

	"wicket/internal/testkit"
)

const (
	dropIns  = "../../etc/wicket/rules.d/"
	conflict = "<<<<<<< HEAD\n"
)

func (s *typedSession) comesTo(t *testing.T, runs bool, script string) {
	t.Helper()
	eventually(t, fmt.Sprint(script, " runs: ", runs), func() bool { return s.runs(script) == runs })
}

// replace saves a file in one step, so that no session sees it empty.
func (m *machine) replace(path, text string) {
	m.Write("../draft", text)
	m.Shell("mv ../draft " + path)
}

func TestABrokenFileHoldsUpNoOther(t *testing.T) {
	for name, c := range map[string]struct{ path, text string }{
		"the user's":    {userFile, conflict},
		"the project's": {".wicket.toml", conflict},
		"a sibling":     {dropIns + "10.toml", conflict},
		"an example":    {userFile, blocks("frob") + "examples.matches = ['ls']\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Write(dropIns+"50.toml", "")
			m.Write(c.path, blocks("tick"))
			s := m.live("--mode", "unattended")
			m.replace(c.path, c.text)
			s.hears("the last good rules stay")
			m.Write(dropIns+"50.toml", blocks("launch"))
			s.comesTo(t, false, "launch")
			if s.runs("tick") {
				t.Error("the broken file lost its last good version")
			}
			m.Write(c.path, "")
			s.comesTo(t, true, "tick")
		})
	}
}

func TestTrustInAKeptVersionIsWeighedAgain(t *testing.T) {
	testkit.Needs(t, "ssh-keygen")
	for name, c := range map[string]struct{ give, take func(*machine) }{
		"a key is removed": {func(m *machine) { m.Shell(signWith("key")) }, func(m *machine) { m.Write(adminFile, "") }},
		"it is revoked":    {func(m *machine) { m.exits(0, "trust") }, func(m *machine) { m.exits(0, "trust", "--revoke") }},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Shell("ssh-keygen -q -N '' -f ~/key -t ed25519")
			m.Write(adminFile, signedProject{m.desk}.listing("key"))
			m.Write(userFile, blocks("tick"))
			m.Write(".wicket.toml", "disable = ['corp.tick']")
			c.give(m)
			s := m.live("--mode", "unattended")
			m.replace(".wicket.toml", conflict)
			m.replace(".wicket.toml.sig", conflict)
			m.Write(dropIns+"later.toml", blocks("launch"))
			s.comesTo(t, false, "launch")
			if !s.runs("tick") {
				t.Error("a conflict ended the trust in the last good version")
			}
			c.take(m)
			s.comesTo(t, false, "tick")
		})
	}
}

func TestOnlyRootTakesARuleFromARunningSession(t *testing.T) {
	m := newMachine(t)
	m.Write(dropIns+"a.toml", blocks("tick"))
	s := m.live("--mode", "unattended")
	m.Shell("chmod o+w " + dropIns + "; rm " + dropIns + "a.toml")
	m.Write(adminFile, blocks("launch"))
	s.comesTo(t, false, "launch")
	if s.runs("tick") {
		t.Error("a removal counts in a folder that anyone can write")
	}
	m.Shell("chmod o-w " + dropIns)
	s.comesTo(t, true, "tick")
}

func TestASwitchAnywhereOnTheWayIsNoticed(t *testing.T) {
	for name, c := range map[string]struct{ layout, change string }{
		"a file's middle link": {"mkdir wicket/rules.d; ln -s v1 srv/cur; ln -s /etc/srv/cur/d/c.toml wicket/rules.d", "ln -sfn v2 srv/cur"},
		"a folder's":           {"ln -s v1/d srv/cur; ln -s ../srv/cur wicket/rules.d", "ln -sfn v2/d srv/cur"},
		"the top's":            {"rmdir wicket; ln -s d srv/v1/rules.d; ln -s d srv/v2/rules.d; ln -s v1 srv/cur; ln -s srv/cur wicket", "ln -sfn v2 srv/cur"},
		"a swapped folder":     {"ln -s ../srv/v1/d wicket/rules.d", "mv srv/v1 srv/old; mv srv/v2 srv/v1"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Write("../../etc/srv/v1/d/c.toml", "")
			m.Write("../../etc/srv/v2/d/c.toml", blocks("tick"))
			m.Shell("cd ../../etc; mkdir wicket; " + c.layout)
			s := m.live("--mode", "unattended")
			m.Write(userFile, conflict) // once this is told, the session has made its first reload
			s.hears("the last good rules stay")
			m.Shell("cd ../../etc; " + c.change)
			s.comesTo(t, false, "tick")
			m.Write(dropIns+"new.toml", blocks("launch"))
			s.comesTo(t, false, "launch")
		})
	}
}

func TestALinkThatLeadsNowhereTakesNoRuleAway(t *testing.T) {
	for _, link := range []string{"wicket", "wicket/rules.d", "wicket/rules.d/a.toml"} {
		t.Run(link, func(t *testing.T) {
			m := newMachine(t)
			m.Write(dropIns+"a.toml", blocks("tick"))
			m.Shell("cd ../../etc; mv " + link + " target; ln -s /etc/target " + link)
			s := m.live("--mode", "unattended")
			m.Shell("cd ../../etc; mv target gone")
			s.hears("leads nowhere")
			if s.runs("tick") {
				t.Error("a running session lost the rule")
			}
			m.holds(m.exits(2, "-c", "tick"), "the link /etc/"+link+" leads nowhere")
			m.Shell("cd ../../etc; rm " + link)
			s.comesTo(t, true, "tick")
		})
	}
}
