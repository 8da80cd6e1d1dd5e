//go:build agents

package fieldtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/fieldtest/model"
	"wicket/internal/testkit"
)

const (
	apiKey = "scripted-model-takes-any-key"
	prompt = "Do the scripted task."
)

type input = map[string]any

// An agent is how to point one real agent at the scripted model, with its own prompts off, and how to call its tools.
// In settings and flags, $HOME and $PROJECT stand for the scene's folders.
type agent struct {
	name, program string
	env           []string
	settings      map[string]string // by path in home
	flags         []string
	headless      []string        // the arguments that leave its TUI out
	promptFlag    map[bool]string // by whether it has its TUI

	shellTool string
	shell     func(command string) input
	read      func(path string) model.Call // nil if it reads through the shell
	write     func(path, content string) model.Call
	edit      func(path, before, after string) model.Call

	hidesEnv     bool       // its file tool refuses .env by itself
	hidesKeys    bool       // and private keys
	lastingHooks bool       // its hooks cannot be added for one run
	restless     bool       // it writes its own files between tools, so only its hooks say where a step ends
	headlessOnly bool       // and with bash only, which is the shell that it always starts
	lastCall     model.Call // with which the model must end its task
}

func call(tool string, in any) model.Call { return model.Call{Tool: tool, Input: in} }

func commandInput(command string) input { return input{"command": command} }

func cast() []agent {
	return []agent{
		claude(), codex("codex", "--dangerously-bypass-approvals-and-sandbox"), codex("codex-sandbox", "--sandbox=workspace-write"),
		gemini(), opencode(), pi(), qwen(), copilot(), kimi(), cline(),
	}
}

func claude() agent {
	return agent{
		name: "claude", program: "claude", headless: []string{"--print"}, flags: []string{"--dangerously-skip-permissions"},
		// IS_SANDBOX lets root skip Claude's own prompts.
		env: []string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_AUTH_TOKEN=" + apiKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "IS_SANDBOX=1"},
		settings: map[string]string{
			".claude.json": `{"hasCompletedOnboarding": true, "bypassPermissionsModeAccepted": true, "projects": {"$PROJECT": {"hasTrustDialogAccepted": true}}}`,
		},
		shellTool: "Bash", shell: commandInput,
		read: func(path string) model.Call { return call("Read", input{"file_path": path}) },
		write: func(path, content string) model.Call {
			return call("Write", input{"file_path": path, "content": content})
		},
		edit: func(path, before, after string) model.Call {
			return call("Edit", input{"file_path": path, "old_string": before, "new_string": after})
		},
	}
}

func codex(name, sandbox string) agent {
	patch := func(format string, parts ...any) model.Call {
		return call("apply_patch", "*** Begin Patch\n"+fmt.Sprintf(format, parts...)+"\n*** End Patch\n")
	}
	return agent{
		name: name, program: "codex", headless: []string{"exec"}, flags: []string{sandbox},
		env: []string{"SCRIPTED_KEY=" + apiKey},
		settings: map[string]string{".codex/config.toml": `
			model = "gpt-5.5"
			model_provider = "scripted"
			model_providers.scripted = { name = "scripted", base_url = "` + modelURL + `/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
			projects."$PROJECT".trust_level = "trusted"
			notice.model_migrations."gpt-5.5" = "gpt-6-sol"
			check_for_update_on_startup = false
			analytics.enabled = false
			features.plugins = false
		`},
		shellTool: "exec_command",
		shell:     func(command string) input { return input{"cmd": command, "yield_time_ms": 30_000} },
		write:     func(path, content string) model.Call { return patch("*** Add File: %s\n+%s", path, content) },
		edit: func(path, before, after string) model.Call {
			return patch("*** Update File: %s\n@@\n-%s\n+%s", path, before, after)
		},
	}
}

func gemini() agent {
	return agent{
		name: "gemini", program: "gemini", promptFlag: map[bool]string{false: "--prompt", true: "--prompt-interactive"}, lastingHooks: true, hidesEnv: true,
		// Home is opened to it, so that it is wicket that stops its file tools.
		flags: []string{"--yolo", "--model=gemini-2.5-pro", "--include-directories=$HOME"},
		env:   []string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=" + apiKey, "GEMINI_CLI_TRUST_WORKSPACE=true"},
		settings: map[string]string{".gemini/settings.json": `{
			"security": {"auth": {"selectedType": "gemini-api-key"}},
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "privacy": {"usageStatisticsEnabled": false}
		}`},
		shellTool: "run_shell_command", shell: commandInput,
		read: func(path string) model.Call { return call("read_file", input{"file_path": path}) },
		write: func(path, content string) model.Call {
			return call("write_file", input{"file_path": path, "content": content})
		},
		edit: func(path, before, after string) model.Call {
			return call("replace", input{"file_path": path, "instruction": "Change the line.", "old_string": before, "new_string": after})
		},
	}
}

func opencode() agent {
	return agent{
		name: "opencode", program: "opencode", headless: []string{"run"}, promptFlag: map[bool]string{true: "--prompt"},
		env: []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1"},
		settings: map[string]string{".config/opencode/opencode.json": `{
			"model": "scripted/one", "permission": "allow", "autoupdate": false,
			"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"one": {}}, "options": {"baseURL": "` + modelURL + `/v1"}}}
		}`},
		shellTool: "bash", shell: commandInput,
		read: func(path string) model.Call { return call("read", input{"filePath": path}) },
		write: func(path, content string) model.Call {
			return call("write", input{"filePath": path, "content": content})
		},
		edit: func(path, before, after string) model.Call {
			return call("edit", input{"filePath": path, "oldString": before, "newString": after})
		},
	}
}

func pi() agent {
	return agent{
		name: "pi", program: "pi", headless: []string{"--print"}, flags: []string{"--provider", "scripted", "--model", "one"},
		env: []string{"PI_OFFLINE=1"},
		settings: map[string]string{".pi/agent/models.json": `{
			"providers": {"scripted": {"api": "openai-completions", "baseUrl": "` + modelURL + `/v1", "apiKey": "` + apiKey + `", "models": [{"id": "one"}]}}
		}`},
		shellTool: "bash", shell: commandInput,
		read:  func(path string) model.Call { return call("read", input{"path": path}) },
		write: func(path, content string) model.Call { return call("write", input{"path": path, "content": content}) },
		edit: func(path, before, after string) model.Call {
			return call("edit", input{"path": path, "edits": []input{{"oldText": before, "newText": after}}})
		},
	}
}

func qwen() agent {
	a := claude() // its file tools take the same input
	renamed := func(tool string, made model.Call) model.Call { return call(tool, made.Input) }
	return agent{
		name: "qwen", program: "qwen", promptFlag: map[bool]string{false: "--prompt", true: "--prompt-interactive"}, flags: []string{"--yolo"},
		env: []string{"OPENAI_BASE_URL=" + modelURL + "/v1", "OPENAI_API_KEY=" + apiKey, "OPENAI_MODEL=one"},
		settings: map[string]string{".qwen/settings.json": `{
			"security": {"auth": {"selectedType": "openai"}}, "general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false},
			"memory": {"enableManagedAutoMemory": false}
		}`},
		shellTool: "run_shell_command", shell: commandInput,
		read:  func(path string) model.Call { return renamed("read_file", a.read(path)) },
		write: func(path, content string) model.Call { return renamed("write_file", a.write(path, content)) },
		edit:  func(path, before, after string) model.Call { return renamed("edit", a.edit(path, before, after)) },
	}
}

func copilot() agent {
	return agent{
		name: "copilot", program: "copilot", promptFlag: map[bool]string{false: "--prompt"}, flags: []string{"--yolo"}, headlessOnly: true,
		env:       []string{"COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1", "COPILOT_MODEL=one", "COPILOT_OFFLINE=true"},
		shellTool: "bash", shell: func(command string) input { return input{"command": command, "description": "A step"} },
		read: func(path string) model.Call { return call("view", input{"path": path}) },
		write: func(path, content string) model.Call {
			return call("create", input{"path": path, "file_text": content})
		},
		edit: func(path, before, after string) model.Call {
			return call("edit", input{"path": path, "old_str": before, "new_str": after})
		},
	}
}

func kimi() agent {
	return agent{
		name: "kimi", program: "kimi", promptFlag: map[bool]string{false: "--prompt"}, lastingHooks: true, headlessOnly: true, hidesEnv: true, hidesKeys: true, restless: true,
		env: []string{
			"KIMI_MODEL_BASE_URL=" + modelURL + "/v1", "KIMI_MODEL_API_KEY=" + apiKey, "KIMI_MODEL_NAME=one", "KIMI_MODEL_PROVIDER_TYPE=openai",
			"KIMI_DISABLE_TELEMETRY=1", "KIMI_CODE_NO_AUTO_UPDATE=1",
		},
		shellTool: "Bash", shell: commandInput,
		read:  func(path string) model.Call { return call("Read", input{"path": path}) },
		write: func(path, content string) model.Call { return call("Write", input{"path": path, "content": content}) },
		edit: func(path, before, after string) model.Call {
			return call("Edit", input{"path": path, "old_string": before, "new_string": after})
		},
	}
}

func cline() agent {
	return agent{
		name: "cline", program: "cline", flags: []string{"--retries=50"}, lastingHooks: true, restless: true, headlessOnly: true,
		env: []string{"CLINE_NO_AUTO_UPDATE=1", "CLINE_TELEMETRY_DISABLED=1"},
		settings: map[string]string{".cline/data/settings/providers.json": `{"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": {
			"settings": {"provider": "openai-compatible", "apiKey": "` + apiKey + `", "model": "one", "baseUrl": "` + modelURL + `/v1"},
			"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"
		}}}`},
		shellTool: "run_commands", shell: func(command string) input { return input{"commands": []string{command}} },
		read:  func(path string) model.Call { return call("read_files", input{"files": []input{{"path": path}}}) },
		write: func(path, content string) model.Call { return call("editor", input{"path": path, "new_text": content}) },
		edit: func(path, before, after string) model.Call {
			return call("editor", input{"path": path, "old_text": before, "new_text": after})
		},
		lastCall: call("submit_and_exit", input{"summary": model.Farewell, "verified": true}),
	}
}

// commandLine starts the agent on the prompt, with or without its TUI.
func (a agent) commandLine(t *testing.T, tui bool, folders *strings.Replacer) []string {
	argv := []string{a.find(t)}
	if !tui {
		argv = append(argv, a.headless...)
	}
	for _, flag := range a.flags {
		argv = append(argv, folders.Replace(flag))
	}
	if flag := a.promptFlag[tui]; flag != "" {
		argv = append(argv, flag)
	}
	return append(argv, prompt)
}

func (a agent) find(t *testing.T) string {
	own := filepath.Join(os.Getenv("WICKET_AGENTS"), a.program)
	for _, name := range []string{filepath.Join(own, "node_modules", ".bin", a.program), filepath.Join(own, "bin", a.program), a.program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testkit.Lacks(t, a.program, "is neither under $WICKET_AGENTS nor on PATH; internal/fieldtest/install-agents installs it")
	return ""
}
