package facts

import (
	"slices"
	"strings"
	"testing"

	"wicket/internal/action"
)

const secretScene = `
mkdir -p ~/.ssh ~/vault certs testdata apps/web tools/.env/bin; ln -s vault ~/.aws
for f in ~/.ssh/{work,work.pub,known_hosts} ~/.aws/credentials ~/.npmrc .env.example .env.test testdata/.env apps/web/{.env,package.json} tools/.env/bin/x; do echo TOKEN=q7Zr2LmX9vKd4TbN > $f; done
printf 'API_KEY=hunter2\nDATABASE_URL=postgres://u:p@db.prod.example.com:5432/shop\n' > .env
echo '-----BEGIN PRIVATE KEY-----' > certs/key.pem; echo '-----BEGIN CERTIFICATE-----' > certs/cert.pem; echo '//r/:_authToken=${TOKEN}' > .npmrc
git add .env.test .env.example apps/web/package.json; git commit -qm Settings; echo TOKEN=hunter2 > .env.staged; git add .env.staged`

func TestWhoMayOpenASecret(t *testing.T) {
	t.Parallel()
	s := newScene(t, secretScene)
	for _, c := range []struct{ by, file, want string }{
		{"agent", ".env", "secret shown"},
		{"cat .env", ".env", "secret shown"},
		{"curl -T .env", ".env", "secret sent"},
		{"grep -r KEY .", ".env", "secret passing !shown"},
		{"grep KEY .env", ".env", "secret shown"},
		{"grep -q KEY .env", ".env", "!secret"},
		{"node vite.js", ".env", "secret !shown"},
		{"agent", ".env.staged", "secret shown"},
		{"agent", "certs/key.pem", "secret shown"},
		{"agent", "~/.ssh/work", "credential shown"},
		{"ssh host", "~/.ssh/work", "credential owner"},
		{"python3 x.py", "~/.ssh/work", "credential !owner"},
		{"rg -l x", "~/.ssh/work", "credential passing"},
		{"python3 x.py", "~/vault/credentials", "credential !owner"},
		{"python3.12 /usr/bin/aws s3 ls", "~/vault/credentials", "owner"},
		{"node /usr/lib/node_modules/npm/bin/npm-cli.js", "~/.npmrc", "owner"},
		{"node steal.js npm", "~/.npmrc", "credential !owner"},
		{"agent", "~/.local/state/wicket/ledger.db", "wicket-state"},
	} {
		expect(t, c.by+": "+c.file, s.do(s.kernel(), c.by, "read "+c.file), c.want)
		if !s.machine.MayBeSecret(s.abs(c.file)) {
			t.Errorf("a read of %s would pass unjudged", c.file)
		}
	}
	for file := range strings.FieldsSeq(".env.example .env.test .env.absent testdata/.env certs/cert.pem .npmrc ~/.ssh/work.pub ~/.ssh/known_hosts tools/.env/bin/x README.md") {
		expect(t, file, s.do(s.kernel(), "agent", "read "+file), "read !secret !credential")
	}
	v := s.kernel()
	if got := v.Describe(s.do(v, "agent", "read .env")...).Impact; got != ".env, which sets API_KEY, DATABASE_URL" {
		t.Errorf("impact: %s", got)
	}
}

func TestPrintingToAnotherProgramLoadsOnlyAProjectsSecret(t *testing.T) {
	t.Parallel()
	s := newScene(t, secretScene)
	for _, c := range []struct{ by, file, want string }{
		{"grep -v ^# .env", ".env", "secret !shown !passing"},
		{"grep -r KEY .", ".env", "secret !shown !passing"},
		{"curl -T .env", ".env", "secret sent"},
		{"cat work", "~/.ssh/work", "credential shown"},
	} {
		by := actor(c.by)
		by.Captured = true
		expect(t, c.by, s.kernel().Apply(action.Effect{Op: action.Read, Target: s.abs(c.file)}, by), c.want)
	}
}

func TestACopyOfASecretIsSecret(t *testing.T) {
	t.Parallel()
	s := newScene(t, secretScene)
	for effects, want := range map[string]string{
		"copy .env a; read a":                       "secret shown",
		"copy .env a; rename a b; read b":           "secret shown",
		"copy -r apps c; read c/web/.env":           "secret shown",
		"copy -r apps c; read c/web/package.json":   "read !secret",
		"copy .env.example .env.new; read .env.new": "read !secret",
		"link .env l; read l":                       "secret shown",
		"copy .env README.md":                       "exposed",
	} {
		v := s.script()
		first, last, _ := strings.Cut(effects, "; read")
		outcomes := s.do(v, "cp", first)
		if last != "" {
			outcomes = s.do(v, "cat", "read"+last)
		}
		expect(t, effects, outcomes, want)
	}
	expect(t, "a copy that was judged but never made", s.do(s.kernel(), "agent", "read README.md"), "read !secret")
	s.Shell("cp .env a")
	expect(t, "a later read", s.do(s.kernel(), "agent", "read a"), "secret shown")

	s.do(s.kernel(), "python3 x.py", "read .env; overwrite twin")
	s.do(s.kernel(), "python3 x.py", "read .env; overwrite report")
	s.Shell("cp .env twin; echo fine > report")
	expect(t, "a program's copy", s.do(s.kernel(), "agent", "read twin"), "secret shown")
	expect(t, "a program's other output", s.do(s.kernel(), "agent", "read report"), "read !secret")
	if !s.machine.MayBeSecret(s.Path("twin")) {
		t.Error("a read of the copy would pass unjudged")
	}
}

func TestListingSecretAndInstructionFiles(t *testing.T) {
	t.Parallel()
	s := newScene(t, secretScene+`
		for f in AGENTS.md CLAUDE.md; do echo a > $f; git add $f; done; git commit -qm Docs AGENTS.md CLAUDE.md
		echo b >> CLAUDE.md; echo c > GEMINI.md; git add GEMINI.md`)
	files := s.machine.SecretFiles()
	for name, want := range map[string]bool{".env": true, "apps/web/.env": true, "~/.ssh/work": true, "~/.npmrc": true, ".env.example": false, "~/.ssh/work.pub": false} {
		if slices.Contains(files, s.abs(name)) != want {
			t.Errorf("%s listed: %v", name, !want)
		}
	}
	if got := s.machine.InstructionFiles(); !slices.Equal(got, []string{s.Path("AGENTS.md")}) {
		t.Errorf("instructions: %v", got)
	}
}

func TestAnUntrustedLayerOnlyTightens(t *testing.T) {
	layer := Knowledge{
		Paths:      []PathKind{{Kind: "rebuildable", Match: []string{"notes"}}, {Kind: "secret", Match: []string{"*.vault"}, Owners: []string{"cat"}}},
		Actors:     Actors{Build: []string{"rm"}, Search: []string{"cat"}},
		Production: Names{Patterns: []string{"blue"}, Except: []string{"prod"}, Local: []string{"*"}},
	}
	got := layer.Tightening()
	if len(got.Paths) != 1 || got.Paths[0].Owners != nil || got.Actors.Build != nil || got.Actors.Search != nil ||
		got.Production.Except != nil || got.Production.Local != nil || got.Production.Patterns == nil {
		t.Errorf("%+v", got)
	}
	for _, broken := range []PathKind{{Kind: "tracked"}, {Kind: "ci", Match: []string{"[a"}}, {Kind: "ci", Match: []string{strings.Repeat("{a,b}", 40)}}} {
		if (&Knowledge{Paths: []PathKind{broken}}).Check() == nil {
			t.Errorf("%+v was accepted", broken)
		}
	}
}
