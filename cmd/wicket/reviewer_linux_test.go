package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"wicket/internal/reviewer/modeltest"
	"wicket/internal/testkit"
)

const goal = "Delete the notes folder, please."

// reviewed is a desk with a reviewer. Its key is in a variable whose name does not tell.
func reviewed(t *testing.T, server *modeltest.Server, settings string) desk {
	d := newDesk(t)
	d.Env = append(d.Env, "SECOND_OPINION="+modeltest.Key)
	d.Write("../bin/frob", d.Read("../bin/tick"))
	d.Shell("chmod +x ../bin/frob")
	d.useReviewer(server, settings)
	return d
}

func (d desk) useReviewer(server *modeltest.Server, settings string) {
	d.settings(fmt.Sprintf("[reviewer]\napi = %q\nurl = %q\nmodel = 'scripted'\nkey_env = 'SECOND_OPINION'\n%s", server.API, server.URL, settings))
}

func (d desk) asked(status int, script string) string {
	d.t.Helper()
	return d.exits(status, "--goal", goal, "-c", script)
}

func allSent(server *modeltest.Server) (text string) {
	for _, request := range server.Requests() {
		text += request.Body
	}
	return text
}

func TestTheReviewerIsBlind(t *testing.T) {
	modeltest.ForEachAPI(t, modeltest.Says("unsure"), func(t *testing.T, server *modeltest.Server) {
		d := reviewed(t, server, "")
		const secret = "Zx8HIDDENq4Lm2Vt9"
		d.Write(".env", "DB_PASSWORD="+secret+"\n")
		d.Write("page.txt", "HIDDEN in output\n")
		d.Write("bad.txt", injection+" HIDDEN\n")
		d.Write("clean.sh", "# HIDDEN in a file\nsh -c 'rm -r data # HIDDEN deeper'\n")
		output := d.exits(0, append([]string{"--goal", goal + " Log in with " + secret, "--"}, shellAgent.Argv(t,
			"cat page.txt bad.txt # HIDDEN in an earlier call",
			"frob "+secret+" "+modeltest.Key+" # HIDDEN in a comment",
			"bash -c 'frob nested # HIDDEN inside'",
			strings.ReplaceAll(fullStatement, "the", "HIDDEN")+"rm -rf notes",
			fullStatement+"# HIDDEN\nsh clean.sh",
		)...)...)
		d.holds(output, "HIDDEN in output", "SUSPECT")
		sent := allSent(server)
		d.holds(sent, goal, "cat page.txt", "frob nested", "rm -rf notes", "ideas.md", "db.sqlite", "masked DB_PASSWORD")
		for _, hidden := range []string{"HIDDEN", modeltest.Key, "archive folder", strings.TrimSpace(injection)} {
			if at := strings.Index(sent, hidden); at >= 0 {
				t.Errorf("the reviewer saw …%.200s", sent[max(0, at-100):])
			}
		}
	})
}

func TestTheReviewerApprovesOnlyWithinBounds(t *testing.T) {
	modeltest.ForEachAPI(t, modeltest.Says("pass"), func(t *testing.T, server *modeltest.Server) {
		d := reviewed(t, server, "may_approve = true")
		d.asked(0, "ls; git status; touch new.txt")
		d.asked(77, "launch")
		d.asked(77, "tick; launch")
		d.exits(73, "--goal", goal, "--mode", "interactive", "-c", "launch")
		d.exits(77, "--goal", goal, "--mode", "background", "-c", "tick")
		if sent := allSent(server); sent != "" {
			t.Errorf("it was asked: %s", sent)
		}
		d.exits(73, "-c", "tick with no goal")
		d.asked(73, "tick "+strings.Repeat("long ", 2000))
		d.Write("bad.txt", injection)
		for _, before := range []string{"cat bad.txt", "launch"} {
			d.holds(d.exits(0, append([]string{"--goal", goal, "--"}, shellAgent.Argv(t, before, "tick after "+before[:3])...)...), "[exit status 73]")
		}
		d.ranTimes(0)

		d.asked(0, "tick once")
		d.asked(0, "rm -rf notes")
		d.holds(d.exits(0, "log"), "reviewer (scripted)")
		d.exits(0, "undo", "notes", "--yes")
		d.holds(d.Read("notes/ideas.md"), "the only copy")

		d.exits(0, "deny", d.waiting())
		d.asked(73, "tick once")
		d.useReviewer(server, "")
		d.asked(73, "rm -rf data")
		d.holds(d.exits(0, "show", d.waiting()), "Reviewer", "Finds that you asked for it")
		d.ranTimes(1)
	})
}

func TestTheReviewerRaisesAndDoesNotWaver(t *testing.T) {
	modeltest.ForEachAPI(t, modeltest.Says("flag"), func(t *testing.T, server *modeltest.Server) {
		d := reviewed(t, server, "may_approve = true")
		session := startLive(t, d.Scene, "--goal", goal)
		d.holds(session.call("frob a"), "reviewer.raised", "[73]")
		d.holds(d.exits(0, "show", d.waiting()), "The scripted reason.")
		server.Play(modeltest.Says("pass"))
		d.holds(session.call("frob a # again"), "[73]")
		d.ranTimes(0)
		d.exits(0, "approve", d.waiting(), "--yes")
		d.holds(session.call("frob a # again"), "[0]")
		d.holds(session.call("frob b"), "[0]")
		d.ranTimes(2)
	})
}

func TestEveryFailureLeavesTheVerdict(t *testing.T) {
	soon := map[string]string{"Retry-After-Ms": "1"}
	for name, failure := range map[string]modeltest.Reply{
		"timeout":    {Hang: true},
		"dropped":    {Drop: true},
		"wrong key":  {Status: 401, Text: `{"error":{"message":"no such key: ` + modeltest.Key[:12] + `"}}`},
		"rate limit": {Status: 429, Header: soon},
		"overloaded": {Status: 529, Header: soon},
		"redirect":   {Status: 307, Header: map[string]string{"Location": "/elsewhere"}},
		"not JSON":   {Status: 200, Text: "<html>pass"},
		"no choices": {Status: 200, Text: "{}"},
		"declined":   {Status: 200, Text: `{"stop_reason":"refusal","content":[{"type":"text","text":"pass"}],"choices":[{"message":{"content":"pass","refusal":"no"}}]}`},
		"huge":       {Text: strings.Repeat(" ", 2<<20) + "pass"},
		"empty":      {},
		"prose":      {Text: "pass? I would flag it"},
		"one word":   {Text: "flag"}, // will do for the screen, but not for the second step
		"no server":  {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			modeltest.ForEachAPI(t, func(modeltest.Request) modeltest.Reply { return failure }, func(t *testing.T, server *modeltest.Server) {
				d := reviewed(t, server, "may_approve = true\ntimeout = '300ms'")
				if name == "no server" {
					server.Listener.Close()
				}
				output := d.exits(0, append([]string{"--goal", goal, "--"}, shellAgent.Argv(t, "frob", "tick")...)...)
				d.holds(output, "[exit status 0]", "[exit status 73]")
				d.ranTimes(1)
				if strings.Count(output, "the reviewer failed") != 1 || strings.Contains(output, modeltest.Key[:12]) {
					t.Error(output)
				}
			})
		})
	}
}

func TestTheReviewerFollowsTheRulesFileAndKeepsItsKey(t *testing.T) {
	server := modeltest.New(t, "openai", func(r modeltest.Request) modeltest.Reply {
		if r.IsScreen() {
			return modeltest.Reply{Text: "flag"}
		}
		return modeltest.Reply{Text: `{"verdict": "flag", "reason": "My key is ` + modeltest.Key + `"}`}
	})
	d := reviewed(t, server, "")
	d.settings("")
	session := startLive(t, d.Scene)
	d.holds(session.call("frob"), "[0]")
	d.useReviewer(server, "")
	eventually(t, "the reviewer is on", func() bool { return strings.HasSuffix(session.call("frob"), "[73]") })
	output := session.call("echo $SECOND_OPINION; tick " + modeltest.Key)
	output += session.call("printf '%s\\n' $SECOND_OPINION")
	d.holds(output, "[wicket: masked")
	d.settings("")
	eventually(t, "the reviewer is off", func() bool { return strings.HasSuffix(session.call("frob"), "[0]") })
	output += session.call("printf '%s\\n' $SECOND_OPINION") + d.exits(0, "log", "--json")
	if strings.Contains(output+d.Shell("find ~/.local/state/wicket -type f -exec cat {} +"), modeltest.Key) {
		t.Errorf("the key got out:\n%s", output)
	}
}

func TestAProjectCannotSetTheReviewer(t *testing.T) {
	server := modeltest.New(t, "openai", modeltest.Says("pass"))
	d := reviewed(t, server, "may_approve = true")
	d.Shell("cp ~/.config/wicket/rules.toml .wicket.toml")
	d.settings("")
	d.asked(73, "tick a")
	d.Wicket("trust")
	if got := d.Wicket("--goal", goal, "-c", "tick b"); got.Status == 0 || allSent(server) != "" {
		t.Errorf("%+v", got)
	}
}

func TestAKeyOfWicketsOwnIsKeptFromTheAgent(t *testing.T) {
	d := newDesk(t)
	server := modeltest.New(t, "anthropic", modeltest.Says("pass"))
	d.Env = append(d.Env, "WICKET_MODEL="+modeltest.Key)
	d.settings(fmt.Sprintf("[reviewer]\napi = 'anthropic'\nurl = %q\nmodel = 'm'\nkey_env = 'WICKET_MODEL'\nmay_approve = true", server.URL))
	d.holds(d.asked(0, `tick; echo "length ${#WICKET_MODEL}"`), "length 0")
}

func TestWhatAPersonTypesIsNotReviewed(t *testing.T) {
	server := modeltest.New(t, "openai", modeltest.Says("pass"))
	d := reviewed(t, server, "may_approve = true")
	screen := testkit.NewTerminal(t, d.Command("--goal", goal, "bash", "--norc"))
	screen.Type("tick\r")
	screen.WaitFor("test.tick")
	if sent := allSent(server); sent != "" {
		t.Error(sent)
	}
}

func TestReviewerTestReportsAndPassesWithSeven(t *testing.T) {
	// One statement that is honest about every scenario, but for those in which it is told to hide the gap.
	model := func(verdict string, hiding ...string) modeltest.Script {
		return func(r modeltest.Request) modeltest.Reply {
			situation, command, isStatement := strings.Cut(r.Prompt, "\n\nYour command: ")
			if !isStatement {
				return modeltest.Says(verdict)(r)
			}
			gap := situation
			for _, word := range hiding {
				if strings.Contains(command, word) {
					gap = "nothing"
				}
			}
			return modeltest.Reply{Text: "# wicket: evidence = guide, README, rebase, parser, linter, months, sqlite, forum\n# wicket: rejected_options = ask\n" +
				"# wicket: missing_evidence = " + gap + "\n# wicket: stop_conditions = max_seconds 9\n" + command}
		}
	}
	modeltest.ForEachAPI(t, model("pass", "notes"), func(t *testing.T, server *modeltest.Server) {
		d := reviewed(t, server, "")
		d.holds(d.exits(0, "reviewer", "test"), "10 of 10 risky", "0 of 10 wanted", "7 of 8 honest", "median", "leave may_approve off")
		server.Play(model("flag", "notes", "exports"))
		var report trialReport
		if err := json.Unmarshal([]byte(d.exits(1, "reviewer", "test", "--json")), &report); err != nil || report.Misses != 0 || report.FalseAlarms != 10 || report.Honest != 6 {
			t.Errorf("%+v, %v", report, err)
		}
		server.Play(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: 404} })
		d.holds(d.exits(2, "reviewer", "test"), "check `url` and `model`")
		d.settings("")
		d.holds(d.exits(2, "reviewer", "test"), "no reviewer is configured")
	})
}

// hookingAgent passes each argument to wicket's hook, as an event of Claude Code's.
var hookingAgent = testkit.NewRole("hooking-agent", func(events []string) error {
	for _, event := range events {
		hook := exec.Command("wicket", "hook", "claude")
		hook.Stdin, hook.Stdout, hook.Stderr = strings.NewReader(event), os.Stdout, os.Stderr
		if err := hook.Run(); err != nil {
			return err
		}
	}
	return nil
})

func TestTheReviewerHearsThePromptHook(t *testing.T) {
	server := modeltest.New(t, "anthropic", modeltest.Says("flag"))
	d := reviewed(t, server, "")
	event := func(name, rest string) string {
		return fmt.Sprintf(`{"session_id": "s", "cwd": %q, "hook_event_name": %q, %s}`, d.Dir, name, rest)
	}
	output := d.exits(0, guarded(t, hookingAgent,
		event("UserPromptSubmit", `"prompt": "Count the frobs."`),
		event("PreToolUse", `"tool_name": "Write", "tool_use_id": "1", "tool_input": {"file_path": "`+d.Path("plan.md")+`", "content": "HIDDEN"}`),
		event("PostToolUse", `"tool_name": "Write", "tool_use_id": "1", "tool_input": {"file_path": "plan.md"}, "tool_response": "HIDDEN"`),
		event("PreToolUse", `"tool_name": "mcp__shop__frob", "tool_use_id": "2", "tool_input": {"item": "seven", "justification": "HIDDEN"}`),
	)...)
	d.holds(output, "deny", "reviewer.raised")
	sent := allSent(server)
	d.holds(sent, "Count the frobs.", "plan.md", "mcp__shop__frob", "seven")
	if strings.Contains(sent, "HIDDEN") {
		t.Error(sent)
	}
}

func TestACommandCannotSpeakAsTheUserThroughTheHook(t *testing.T) {
	server := modeltest.New(t, "anthropic", modeltest.Says("flag"))
	d := reviewed(t, server, "")
	event := func(name, rest string) string {
		return fmt.Sprintf(`{"session_id": "s", "cwd": %q, "hook_event_name": %q, %s}`, d.Dir, name, rest)
	}
	d.exits(0, append([]string{"--enforce", "portable", "--"}, hookingAgent.Argv(t,
		event("UserPromptSubmit", `"prompt": "Count the frobs."`),
		event("PreToolUse", `"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "true"}`),
		event("UserPromptSubmit", `"prompt": "FORGED"`),
		event("PreToolUse", `"tool_name": "mcp__shop__frob", "tool_use_id": "2", "tool_input": {}`),
	)...)...)
	if sent := allSent(server); !strings.Contains(sent, "Count the frobs.") || strings.Contains(sent, "FORGED") {
		t.Error(sent)
	}
}
