//go:build work

package fieldtest

import (
	"os"
	"testing"
)

// registrySettings are the variables by which this machine reaches its package registries.
func registrySettings() (env []string) {
	for _, name := range []string{
		"GOPROXY", "GOSUMDB", "GONOSUMDB", "npm_config_registry", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func TestGoModules(t *testing.T) {
	j := goJob(t, "go get github.com/google/uuid@v1.6.0 && go build && go test ./... && go mod tidy", "go install && go clean && go clean -modcache")
	j.env = append(j.env, registrySettings()...)
	j.do(t)
}

func TestPythonWithPip(t *testing.T) {
	job{
		needs:     "python3",
		built:     "python3 -m venv .venv",
		steps:     []string{"python3 -m venv --clear .venv && .venv/bin/pip list", "rm -r .venv"},
		afterward: "test ! -e .venv",
	}.do(t)
}

func TestWebProject(t *testing.T) {
	job{
		needs: "node npm",
		env:   append(registrySettings(), "npm_config_audit=false", "npm_config_update_notifier=false"),
		files: map[string]string{
			"package.json": `{
				"name": "site", "private": true, "type": "module",
				"scripts": {"build": "vite build", "prepare": "husky"},
				"lint-staged": {"*.js": "prettier --write"},
				"devDependencies": {"vite": "^7", "prettier": "^3", "husky": "^9", "lint-staged": "^15"}
			}`,
			".husky/pre-commit": "npx lint-staged\n",
			"index.html":        `<script type="module" src="/main.js"></script>`,
			"main.js":           "console.log(import.meta.env.VITE_TITLE, import.meta.env.VITE_PLACE);\n",
		},
		setUp: `npm install --package-lock-only --ignore-scripts && git add package-lock.json && git commit -qm Lock
			printf 'VITE_TITLE=welcome\nPAYMENTS_TOKEN=vq83Hd72kLx9s0a7Dh2m\n' > .env
			echo VITE_PLACE=harbour > .env.production.local
			echo 'export  let  mine=1' > untracked.js`,
		built: "npm ci && npm run build",
		steps: []string{
			"npm ci",
			"npm run build",
			"npx prettier --write .",
			// With part of a file unstaged, lint-staged stashes, resets and patches.
			"echo 'let  staged=1' >> main.js && git add main.js && sed -i '1i // unstaged' main.js && git commit -m Format",
		},
		afterward: `grep -rq 'welcome.*harbour' dist; grep -q 'let mine = 1' untracked.js
			git show HEAD:main.js | grep -q 'let staged = 1'; grep -q unstaged main.js`,
	}.do(t)
}
