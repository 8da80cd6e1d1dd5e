package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// installs times package managers whose caches are warm. Filling those needs the registries, and npm, uv and cargo.
func installs(shared *lab) {
	l := *shared
	home := must(os.UserHomeDir())
	l.env = slices.Concat([]string{"RUSTUP_HOME=" + filepath.Join(home, ".rustup")}, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "XDG_") || strings.HasPrefix(entry, "CARGO_HOME=")
	}), l.env)
	// The registries are those of the person who runs this.
	for _, settings := range []string{".npmrc", ".cargo/config.toml", ".config/uv/uv.toml"} {
		if text, err := os.ReadFile(filepath.Join(home, settings)); err == nil {
			l.write("../"+settings, string(text))
		}
	}
	l.shell(`printf '%s\n' .venv/ target/ >>.gitignore; mkdir web; cd web; echo '{"private": true}' >package.json
		npm install --no-audit --no-fund --omit-lockfile-registry-resolved=false express@4 eslint@8 typescript@5 lodash@4 jest@29; cd ..
		uv init -q --bare service-py; (cd service-py; uv add -q 'django<6' requests pytest rich)
		cargo new -q --vcs none tool; (cd tool; cargo add -q serde_json@1 regex@1; cargo fetch -q)
		git add -A; git commit -qm Packages`)
	l.wholeAfter("rm -rf web/node_modules", "`npm ci`", 5, "cd web && npm ci --offline --no-audit --no-fund")
	l.wholeAfter("rm -rf service-py/.venv", "`uv sync`", 9, "cd service-py && uv sync -q --offline --frozen")
	l.wholeAfter("rm -rf tool/target", "`cargo build`", 3, "cd tool && cargo build -q --offline")
}
