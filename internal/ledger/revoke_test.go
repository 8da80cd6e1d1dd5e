package ledger

import (
	"strings"
	"testing"
	"time"

	"wicket/internal/action"
)

func TestRevokingEitherEndsBoth(t *testing.T) {
	for name, revoke := range map[string]func(l *Ledger, request, grant string){
		"the approval": func(l *Ledger, request, _ string) { must(l.Revoke(request, "", "dev")) },
		"the grant":    func(l *Ledger, _, grant string) { must(l.RevokeGrant(grant, "dev")) },
		"a used approval": func(l *Ledger, request, _ string) {
			must(l.Resume(question("rm notes"), true))
			must(l.Revoke(request, "", "dev"))
		},
	} {
		l := openAt(t, t.TempDir())
		id := l.ask("rm notes")
		must(l.Answer(id, action.Answer{Word: action.Allow}, dev))
		revoke(l, id, must(l.Grants(false))[0].ID)
		if standing := must(l.Resume(question("rm notes"), true)); standing.Answered != nil {
			t.Errorf("after revoking %s, the command ran by %s", name, standing.Answered.Decision.By)
		}
		must(l.Verify())
	}
}

func TestHistoryByOutcomeAndWholeCommand(t *testing.T) {
	// The old ledger's rows get their outcomes from the migration.
	l := copyFixture(t, 1)
	long := l.ask("rm " + strings.Repeat("x ", 400) + "needle")
	must(l.Answer(long, action.Answer{Word: action.No}, dev))
	refused := l.approve("rm refused")
	check(l.Refuse(refused, "notes has changed"))
	found := func(q Query) (commands string) {
		for _, r := range must(l.History(q)) {
			commands += r.Summary()[max(len(r.Summary())-8, 0):] + ";"
		}
		return commands
	}
	for want, q := range map[string]Query{
		"x needle;":          {Text: "NEEDLE"},
		" refused;x needle;": {Statuses: []string{"denied", "refused"}},
		"approved;":          {Statuses: []string{"approved"}},
		"Branches;":          {Statuses: []string{"decided"}},
	} {
		if got := found(q); got != want {
			t.Errorf("%+v found %q, want %q", q, got, want)
		}
	}
	later := l.now().Add(2 * time.Hour)
	l.now = func() time.Time { return later }
	if got := found(Query{Statuses: []string{"lapsed"}}); got != "approved;" {
		t.Errorf("lapsed: %q", got)
	}
}

func TestRunsTallyTheirCalls(t *testing.T) {
	l := openAt(t, t.TempDir())
	for _, event := range []Event{
		{Session: "s_A", Project: "/p", Level: action.L1, Exit: new(1)},
		{Session: "s_A", Project: "/p", Dir: "/elsewhere", Exit: new(2)},
		{Session: "s_B", Project: "/other"},
	} {
		event.Kind = EventCall
		l.Note(event)
	}
	runs := must(l.Runs(RunQuery{Project: "/p"}))
	if len(runs) != 1 || runs[0].Calls != 2 || runs[0].Logged != 1 || runs[0].Failed != 1 || must(l.Run("b")).Project != "/other" {
		t.Errorf("%+v", runs)
	}
}
