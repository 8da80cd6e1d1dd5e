package main

import (
	"fmt"
	"strings"
	"testing"

	"wicket"
)

func TestRulesCheckNamesWhatIsIgnored(t *testing.T) {
	const export = "export.otlp = ''\n"
	m := newMachine(t)
	m.Write(adminFile, export+"settings = { mode = 'interactive', log_days = 90, approval_window = '1h' }")
	m.Write(userFile, wicket.DefaultRules)
	m.Write("../../etc/wicket/export.headers", "")
	m.Write("draft.toml", "lock = ['git.*']\n"+export)
	if said := m.exits(0, "rules", "check", "draft.toml"); strings.Contains(said, "ignored") {
		t.Errorf("nothing is ignored, but:\n%s", said)
	}
	m.Write("../../etc/wicket/corp.toml", "")
	m.Write(dropIns+"x.TOML", "")
	m.Write(userFile, export+"lock = ['git.*']\nsettings = { mode = 'relaxed', log_days = 1, approval_window = '1m', undo_days = 1, watch_reads = false, allow_portable = true }")
	m.Write(".wicket.toml", export)
	m.holds(m.exits(0, "rules", "check"), "/etc/wicket/corp.toml is ignored", "/etc/wicket/rules.d/x.TOML is ignored", ".wicket.toml: [export] is ignored",
		"rules.toml: lock is ignored", "hold otherwise: [export], allow_portable, log_days, mode, watch_reads\n")
}

func TestAMendedFileIsCheckedWhileTheBrokenOneIsInstalled(t *testing.T) {
	m := newMachine(t)
	for _, broken := range []string{conflict, blocks("tick") + "examples.matches = ['ls']"} {
		m.Write(adminFile, broken)
		m.Write("fixed.toml", blocks("tick"))
		m.Write("unfixed.toml", broken)
		m.holds(m.exits(0, "rules", "check", "fixed.toml"), "fixed.toml: 1 rule of its own", "an installed file has a fault", "/etc/wicket/rules.toml:1")
		m.holds(m.exits(2, "rules", "check", "unfixed.toml"), "unfixed.toml:1")
		m.exits(2, "rules", "check")
	}
}

func TestARefusalSaysWhatItIs(t *testing.T) {
	m := newMachine(t)
	m.Write(adminFile, blocks("tick"))
	m.holds(m.exits(77, "check", "tick"), "would never run: run a command that a rule blocks (corp.tick)")
	if said := m.exits(77, "--mode", "background", "-c", "touch new"); strings.Contains(said, "Rule:") || !strings.Contains(said, "Level:   L1.") {
		t.Errorf("no rule speaks, but:\n%s", said)
	}
}

func TestTheAdministratorIsNotToldOfTheCanary(t *testing.T) {
	m := newMachine(t)
	m.Write(adminFile, fmt.Sprintf(`settings.notify = ['sh', '-c', 'echo "$WICKET_COMMAND" >>"$0"', %q]`, m.Path("../told")))
	m.Write("../told", "")
	m.exits(0, "doctor", "claude")
	m.Write("../wicket-canary-1/agent.sh", "#!/bin/sh\nbash -c 'rm -r notes'")
	m.Shell("chmod +x ../wicket-canary-1/agent.sh")
	m.run("--mode", "unattended", "--", m.Path("../wicket-canary-1/agent.sh"))
	eventually(t, "a real request is told", func() bool { return strings.Contains(m.Read("../told"), "notes") })
	if told := m.Read("../told"); strings.Count(told, "\n") != 1 {
		t.Errorf("told of:\n%s", told)
	}
}
