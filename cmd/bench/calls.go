package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"time"
)

const bare = "no wrapper"

func toolCalls(l *lab) {
	inSession := func(work string, prefix []string, argv ...string) {
		l.compareWithFloor(work, 7, l.looped(prefix, 200, "", argv...), func(prefix ...string) timer { return l.looped(prefix, 200, "", argv...) })
	}
	inSession("Spawn `/bin/true` in a session", l.session(), "/bin/true")
	inSession("Tool call `bash -c true`", l.session(), "bash", "-c", "true")
	inSession("Tool call `bash -c 'git status'`", l.session(), "bash", "-c", "git status")
	inSession("Tool call `bash -c 'git add .'`", l.session(), "bash", "-c", "git add .")
	inSession("Tool call `bash -c 'perl -e 1'`", l.session(), "bash", "-c", "perl -e 1")
	l.shell("mkdir -p build; cp /bin/true build/suite")
	inSession("Tool call of a program that the project built, which needs the stand-in", l.session(), "bash", "-c", "build/suite")
	inSession("Tool call of 10 commands", l.session(), "bash", "-c", strings.Repeat("cat README.md; ", 10)+"true")
	inSession("Tool call of 100 commands", l.session(), "bash", "-c", strings.Repeat("test -e README.md && echo ok; ", 50)+"true")
	inSession("Tool call `bash -c true` through a shim", l.session("--enforce", "portable"), "bash", "-c", "true")
}

func starts(l *lab) {
	times := race(7, l.looped(nil, 50, "", append(l.session(), "/bin/true")...), l.spawn())
	row("Added by starting and ending a session", times[0]-times[1], "spawn", times[1])
	compare("`wicket -c true` with no session", 7, l.looped(nil, 50, "", l.wicket, "-c", "true"), bare, l.looped(nil, 200, "", "bash", "-c", "true"))
}

func hooks(l *lab) {
	event := func(tool string, input map[string]string) string {
		return string(must(json.Marshal(map[string]any{
			"hook_event_name": "PreToolUse", "session_id": "bench", "cwd": l.dir, "tool_name": tool, "tool_input": input,
		})))
	}
	command := event("Bash", map[string]string{"command": "git status && rm -rf build"})
	hook := func(prefix []string, input string) timer {
		return l.looped(prefix, 100, input, l.wicket, "hook", "claude")
	}
	compare("Hook call in a session", 7, hook(l.session(), command), "spawn", l.spawn())
	compare("Hook call in a portable session", 7, hook(l.session("--enforce", "portable"), command), "spawn", l.spawn())
	write := event("Write", map[string]string{"file_path": filepath.Join(l.dir, "README.md"), "content": strings.Repeat("A line of the file.\n", 2500)})
	compare("Hook call for a 50 KB Write", 7, hook(l.session(), write), "spawn", l.spawn())
	compare("Hook call with no session", 7, hook(nil, command), "spawn", l.spawn())
	if l.peers {
		peer := l.looped(nil, 10, command, filepath.Join(l.peer("cc-safety-net"), ".bin", "cc-safety-net"), "hook", "--coding-cli")
		compare("Hook call in a portable session", 5, hook(l.session("--enforce", "portable"), command), "cc-safety-net", peer)
	}
}

var everydayCommands = []string{
	"git status --short && git diff --stat", "grep -rn 'TODO' src --include='*.go' | head -20", "npm test 2>&1 | tail -5",
	"cd src && ls -la", "sed -n '1,80p' README.md", "rm -rf build && mkdir build", "go build ./... && go vet ./...",
	"find . -name '*.o' -delete", "python3 -c 'import json; print(json.dumps({}))'", "git log --oneline -5",
	"cat > build/note.txt <<'EOF'\nhello\nEOF", "curl -s http://localhost:3000/health | jq .status",
}

func checks(l *lab) {
	compare("`wicket check`, one command", 7, l.looped(nil, 50, "", l.wicket, "check", everydayCommands[0]), "spawn", l.spawn())
	const repeats = 1000
	var lines strings.Builder
	for _, command := range everydayCommands {
		lines.WriteString(string(must(json.Marshal(map[string]string{"id": "x", "command": command}))) + "\n")
	}
	compare("`wicket check --jsonl`, mean for a command", 5, func() time.Duration {
		cmd := l.command(l.wicket, "check", "--jsonl")
		cmd.Stdin = strings.NewReader(strings.Repeat(lines.String(), repeats))
		return timed(cmd) / time.Duration(repeats*len(everydayCommands))
	}, "spawn", l.spawn())

	large := *l
	large.dir = filepath.Join(l.home, "large")
	large.tree("src", 100_000)
	large.shell("git init -q && git add -A && git commit -qm Start && sleep 1 && git status")
	for _, target := range []string{"src/d7/f700.js", "src"} {
		compare("`wicket check 'rm -rf "+target+"'` among 100,000 files", 7, large.once(l.wicket, "check", "rm -rf "+target), "`git status`", large.once("git", "status"))
	}
}
