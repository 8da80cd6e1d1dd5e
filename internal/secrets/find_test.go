package secrets

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wicket/internal/action"
)

// random is made up. Tokens are put together from it, so that no scanner takes this file for a leak.
const random = "q7Zr2LmX9vKd4TbN8wYc3HsP6gFj5RaE1uVo"

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func ofEnv(env ...string) *Set { return NewFinder(env, nil).Current() }

func ofFile(t testing.TB, name, text string) *Set {
	path := write(t, filepath.Join(t.TempDir(), name), text)
	return NewFinder(nil, func() []string { return []string{path} }).Current()
}

func expectMasked(t *testing.T, set *Set, text, want string) {
	t.Helper()
	if got := set.MaskKnown(text); got != want {
		t.Errorf("%q became %q, want %q", text, got, want)
	}
}

func TestSecretsInTheEnvironment(t *testing.T) {
	// The secret is between the bars.
	for _, entry := range []string{
		"API_KEY=|" + random + "|", "PGPASSWORD=|hunter2|", "DB_PASS=|Tr0ub4dor&3|", "npm_config__authToken=|" + random + "|",
		"JWT_SECRET=|correct horse battery staple|", "ADMIN_PASSWORD=|xkqzjvbnwpfr|", "MYSQL_PWD=|Summer2024!|",
		"AWS_SECRET_ACCESS_KEY=|/" + random + "+k/|", "AWS_ACCESS_KEY_ID=|AKIA" + "Q7ZR2LMX4VKD4TBN|", "APP_KEY=|base64:" + random + "=|",
		"WHATEVER=|ghp_" + random + "|", "SECRET_KEY_BASE=|0f3a9c71be5d42e8a6c1|", "STRIPE_KEY=|sk_test_" + random + "|",
		"HEROKU_API_KEY=|3f2b8c1e-9a4d-4e7b-b6f0-5c1d2e3a4b5c|", "SERVICE_TOKEN=|sk-fake-a1b2c3d4e5f6|", "DB_PASSWORD=|пароль-от-базы|",
		"DATABASE_URL=postgres://app:|s3cr3t-Pw|@db.internal/app", "REDIS_URL=redis://:|p%40ss9word|@cache:6379", "URL=amqp://u:|p@ss#9word|@mq",
		"SENTRY_DSN=https://|" + random + "|@sentry.example/1", "FEED_URL=https://example.com/a?x=1&api_key=|" + random + "|&y=2",
		"CONNECTION=Server=db;User Id=sa;Password=|Str0ng!Pass|;", "HEADERS=Authorization: Bearer |" + random + "|",
		"DATABASE_URL=app:|s3cr3t-Pw|@tcp(localhost:3306)/db", "DSN=u:|p@ss/9word|@unix(/run/m.sock)/db", "DATABASE_URL=postgres://app:|ab/9x+Pw|@localhost/db",
		"MIRRORS=https://a.example/x,https://u:|s3cr3t-Pw|@b.example/y",
		"SLACK_WEBHOOK_URL=https://|hooks.slack.com/services/T01/B02/" + random + "|",
	} {
		parts := strings.Split(entry, "|")
		name, _, _ := strings.Cut(entry, "=")
		expectMasked(t, ofEnv(strings.Join(parts, "")), "<"+parts[1]+">", "<"+mask(name)+">")
	}
}

func TestOrdinaryValuesAreNoSecrets(t *testing.T) {
	for _, entry := range []string{
		"PWD=/home/dev/project", "OLDPWD=/srv/x1y2z3/a4b5c6", "PATH=/usr/local/bin:/usr/bin", "SSH_AUTH_SOCK=/tmp/ssh-" + random + "/agent.1",
		"GOOGLE_APPLICATION_CREDENTIALS=keys/service.json", "PASSWORD_STORE_DIR=/data/pass", "TOKEN_FILE=secrets/token",
		"TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=4096", "TOKEN_EXPIRES_IN=3600000", "AUTH_PROVIDER=credentials", "USE_TOKEN=true",
		"GIT_AUTHOR_NAME=Somebody Else", "GIT_CONFIG_KEY_0=credential.helper", "GITHUB_SHA=0f3a9c71be5d42e8a6c10f3a9c71be5d42e8a6c1",
		"CACHE_KEY=linux-0f3a9c71be5d42e8", "GPG_KEY=0F3A9C71BE5D42E8A6C10F3A9C71BE5D42E8A6C1", "STRIPE_PUBLISHABLE_KEY=pk_live_" + random,
		"TERM_SESSION_ID=" + random, "STARSHIP_SESSION_KEY=1234567890123", "OAUTH_CLIENT_ID=" + random, "AUTH_URL=https://login.example.com/oauth2/v2",
		"POSTGRES_PASSWORD=postgres", "DB_PASSWORD=password123", "JWT_SECRET=dev-secret-key", "SECRET=supersecret", "API_KEY=test-api-key",
		"API_KEY=your_api_key_here", "TOKEN=<token>", "TOKEN=${OTHER_TOKEN}", "PASSWORD=changeme", "PASSWORD=********", "PASSWORD=12345678",
		"OPENAI_API_KEY=sk-" + strings.Repeat("x", 40), "GH=ghp_" + strings.Repeat("X", 36), "TOKEN=op://vault/item/field",
		"DATABASE_URL=postgres://postgres:postgres@localhost/app", "REPO=ssh://git@example.com/a.git", "URL=mysql://root:${DB_PASSWORD}@db/x",
		"BRANCH=sk-learn-upgrade-to-the-next-version",
	} {
		if found := inEnvironment([]string{entry}); len(found) > 0 {
			t.Errorf("%s gave %v", entry, found)
		}
	}
}

func TestAWordIsMaskedOnlyWhereItIsThePassword(t *testing.T) {
	set := ofEnv("DB_PASSWORD=sunshine", "URL=mysql://app:rainbow@db/x", "DB_NAME=shop_orders", "PGPASSWORD=shop_orders")
	expectMasked(t, set, "sunshine, a rainbow and shop_orders", "sunshine, a rainbow and shop_orders")
	expectMasked(t, set, "DB_PASSWORD=sunshine mysql://app:rainbow@db/x", "DB_PASSWORD=[wicket: masked DB_PASSWORD] mysql://app:[wicket: masked URL]@db/x")
}

func TestCredentialFiles(t *testing.T) {
	login := base64.StdEncoding.EncodeToString([]byte("someone:" + random))
	for _, c := range []struct{ file, text, name string }{
		{".env.local", "\ufeffPORT=3000\r\nexport MAILER='@'\r\n", "MAILER"},
		{".env", "USER=someone\n# API_TOKEN=@\n", "API_TOKEN"},
		{"credentials", "[default]\nregion = eu-west-1\naws_secret_access_key = @\n", "aws_secret_access_key"},
		{".npmrc", "registry=https://registry.example/\n//registry.example/:_authToken=@\n", "_authToken"},
		{".netrc", "machine example.com login someone password @\n", ".netrc"},
		{".pgpass", "db:5432:app:someone:@\n", ".pgpass"},
		{".git-credentials", "https://someone:" + random + "\x00example.com\n", ".git-credentials"},
		{"hosts.yml", "example.com:\n  user: someone\n  oauth_token: @\n", "oauth_token"},
		{"config", "users:\n- name: someone\n  user:\n    client-key-data: @\n", "client-key-data"},
		{"credentials.toml", "[registry]\ntoken = \"@\" # mine\n", "token"},
		{"settings.xml", "<server>\n <username>someone</username>\n <password>@</password>\n</server>", "password"},
		{"config.json", `{"auths": {"registry.example": {"auth": "` + login + `"}}}`, "auth"},
		{"auth.json", `{"account": {"accessToken": "@", "name": "someone"}}`, "accessToken"},
		{"auth.json", `{"github-oauth": {"example.com": "@"}}`, "github-oauth"},
		{".vault-token", "@\n", ".vault-token"},
	} {
		set := ofFile(t, c.file, strings.NewReplacer("@", random, "\x00", "@").Replace(c.text))
		const ordinary = " someone eu-west-1 3000 example.com registry.example"
		expectMasked(t, set, random+ordinary, mask(c.name)+ordinary)
	}
}

func privateKey(t testing.TB) string {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(random[:32])))
	if err != nil {
		t.Fatal(err)
	}
	tail := make([]byte, 1200)
	_, _ = rand.NewChaCha8([32]byte{}).Read(tail)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: append(der, tail...)}))
}

func TestPrivateKeysAreMaskedLineByLine(t *testing.T) {
	key := privateKey(t)
	lines := strings.Split(key, "\n")
	escaped := strings.ReplaceAll(key, "\n", `\n`)
	for _, set := range []*Set{
		ofFile(t, "id_rsa", key), ofFile(t, "service.json", `{"private_key": "`+escaped+`"}`),
		ofFile(t, ".env", `SIGNER="`+key+`"`), ofEnv("SIGNER=" + escaped),
	} {
		for _, line := range lines[1 : len(lines)-2] {
			if got := set.MaskKnown(line); !strings.HasPrefix(got, maskStart) || !strings.HasSuffix(got, "]") {
				t.Fatalf("a line became %q", got)
			}
		}
		expectMasked(t, set, lines[0], lines[0])
	}
	if ofFile(t, "cert.pem", strings.ReplaceAll(key, "PRIVATE KEY", "CERTIFICATE")) != nil {
		t.Error("a certificate was taken for a secret")
	}
}

func TestGeneratedValuesAreRecognised(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	data := make([]byte, 24)
	for range 2000 {
		_, _ = source.Read(data)
		for _, value := range []string{hex.EncodeToString(data[:16]), base64.StdEncoding.EncodeToString(data), base64.RawURLEncoding.EncodeToString(data)} {
			if found := inEnvironment([]string{"APP_KEY=" + value}); len(found) == 0 || found[0].value != value {
				t.Errorf("%s was missed", value)
			}
		}
	}
}

func TestATemplateVouchesOnlyForWrittenValues(t *testing.T) {
	dir := t.TempDir()
	const text = "DB_PASSWORD=shop_local_login\nAPI_KEY=" + random
	write(t, filepath.Join(dir, ".env.example"), text)
	set := NewFinder(nil, func() []string { return []string{write(t, filepath.Join(dir, ".env"), text)} }).Current()
	expectMasked(t, set, "shop_local_login "+random, "shop_local_login [wicket: masked API_KEY]")
}

func TestTheFinderFollowsFilesAndForgetsNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	finder := NewFinder(nil, func() []string { return []string{path} })
	expectMasked(t, finder.Current(), random, random)
	write(t, path, "OLD_TOKEN="+random)
	if first := finder.Current(); first != finder.Current() {
		t.Error("the set was built again with no change")
	}
	write(t, path, "NEW_TOKEN=an0ther-v4lue")
	expectMasked(t, finder.Current(), random+" an0ther-v4lue", "[wicket: masked OLD_TOKEN] [wicket: masked NEW_TOKEN]")
}

func TestShapesThatWereNeverSeen(t *testing.T) {
	var none *Set
	for text, want := range map[string]string{
		"gh auth login --with ghp_@.":                "gh auth login --with [wicket: masked GitHub token].",
		"psql postgres://app:hunter2\x00db/x":        "psql postgres://app:[wicket: masked password]\x00db/x",
		`curl -H "Authorization: Bearer @" x`:        `curl -H "Authorization: Bearer [wicket: masked token]" x`,
		"PGPASSWORD=hunter2 psql; x --api-key @":     "PGPASSWORD=[wicket: masked PGPASSWORD] psql; x --api-key [wicket: masked api-key]",
		`curl -d '{"client_secret": "@"}'`:           `curl -d '{"client_secret": "[wicket: masked client_secret]"}'`,
		"echo eyJ@.eyJ@.@":                           "echo [wicket: masked JWT]",
		"TOKEN=@;rm -rf notes":                       "TOKEN=[wicket: masked TOKEN];rm -rf notes",
		"-----BEGIN PRIVATE KEY-----\n@\nrm -rf x\n": "-----BEGIN PRIVATE KEY-----\n[wicket: masked private key]\nrm -rf x\n",

		"git checkout 0f3a9c71be5d42e8a6c10f3a9c71be5d42e8a6c1": "",
		"TOKEN=$(cat token) x://a:$(reboot)\x00b":               "",
		"x://a:$PASSWORD\x00b http://localhost:3000/\x00me":     "",
		"token = response.token; grep -r password= src":         "",
		"secret := handshake.ClientTrafficSecret(x)":            "",
		"docker login --password-stdin registry1.example":       "",
		"rm -rf task-runner-with-a-very-long-name2":             "",
	} {
		fill := strings.NewReplacer("@", random, "\x00", "@").Replace
		if want == "" {
			want = text
		}
		got := none.Mask(fill(text))
		if got != fill(want) || none.Mask(got) != got {
			t.Errorf("%q became %q, then %q", fill(text), got, none.Mask(got))
		}
		if HasMask([]byte(got)) != (want != text) {
			t.Errorf("HasMask(%q) is wrong", got)
		}
	}
}

func FuzzAnyText(f *testing.F) {
	f.Add("A_TOKEN=" + random + "\n-----BEGIN PRIVATE KEY-----\\")
	f.Add(`{"a": ["x://u:p@h"]} Bearer --password x`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"/none/.env", "/none/config", "/none/.netrc", "/none/.pgpass"} {
			if masked := newSet(inFile(name, text)).Mask(text); masked != text && !HasMask([]byte(masked)) {
				t.Errorf("%q changed to %q with no mask", text, masked)
			}
		}
	})
}

func TestInADotenvEveryValueIsSecretUnlessItIsPlainlyHarmless(t *testing.T) {
	for _, line := range []string{
		"PORT=3000", "DEBUG=True", "REGION=us-east-1", "LLM=gpt-4o-mini", "ENGINE=claude-3-5-sonnet-20241022", "SETTINGS=shop.settings.dev", "CRON=*/5 * * * *",
		"FROM=Shop <noreply@shop.example>", "ALLOWED=localhost,127.0.0.1,k8s.internal", "TITLE=Hello, world!", "CACHE=redis://localhost:6379/0", "TZ=Europe/Berlin",
		"PASSWORD_RESET_ROUTE=reset-password", "PASSWORD_RESET_VIEW=reset-password", "CSRF_TOKEN_HEADER=X-CSRF-Token", "BRAND_COLOR=#1a2b3c",
		"SENTRY_RELEASE=0f3a9c71be5d42e8a6c10f3a9c71be5d42e8a6c1", "GIT_HASH=0f3a9c71be5d", "API_KEY=", "URL=postgres://app:{password}@db/x", "AUTH=basic",
		"DOCS=https://example.com/docs/getting-started-with-the-shop", "UPLOADS=storage/uploads", "LOG_LEVEL=warning", "DATA=$HOME/data",
	} {
		if found := inFile("/none/.env", line); len(found) > 0 {
			t.Errorf("%s gave %v", line, found)
		}
	}
	for _, entry := range []string{
		"MAILER=|a8Kd92xQ|", "LOGIN=|Summer2024!|", "SIGNING=|0f3a9c71be5d|", "ADMIN_KEY=|opensesame42|", "RPC_URL=https://rpc.example/v3/|" + random + "|",
		`DB_PASSWORD="|Tr0ub4dor$x&3|"`, "# my old one was |ghp_" + random + "|", strings.Repeat("# padding\n", 1<<17) + "TOKEN=|" + random + "|",
	} {
		parts := strings.Split(entry, "|")
		if got := ofFile(t, ".env", strings.Join(parts, "")).MaskKnown(parts[1]); !strings.HasPrefix(got, maskStart) || !strings.HasSuffix(got, "]") {
			t.Errorf("%q became %q", parts[1], got)
		}
	}
	expectMasked(t, ofFile(t, ".env", "A=postgres://app:password@db.example.com/x\nB=postgres://app:password@db/x"),
		"//app:password@db.example.com //app:password@db/", "//app:"+mask("A")+"@db.example.com //app:password@db/")
	expectMasked(t, ofFile(t, ".env", `DB_PASSWORD="Tr0ub4dor$x&3"`), "Tr0ub4dor&3", mask("DB_PASSWORD")) // as a shell reads it
}

func TestATypedPasswordIsMaskedOnlyAfterItsFlag(t *testing.T) {
	finder := NewFinder(nil, nil)
	finder.Typed([]action.Password{{After: "-p", Value: "notes"}, {After: "me:", Value: "a b;c"}})
	const text, want = "mysql -p@; mysql -p '@'; rm -r notes; mkdir -p notes2; curl -u 'me:a b;c' x", "mysql -p@; mysql -p '@'; rm -r notes; mkdir -p notes2; curl -u 'me:@' x"
	if got := finder.Mask(strings.ReplaceAll(text, "@", "notes")); got != strings.ReplaceAll(want, "@", mask("password")) {
		t.Errorf("got %q", got)
	}
	expectMasked(t, finder.Current(), "-pnotes", "-pnotes")
}

func TestAProcessesEnvironmentIsReadAsVariables(t *testing.T) {
	const token = "tk_4Gh8Zq2Lm5Xw9Rb7"
	found := newSet(inFile("/proc/7/environ", "API_TOKEN="+token+"\x00HOME=/home/dev/projects/shop\x00"))
	if masked := found.Mask("/home/dev/projects/shop " + token); !strings.HasPrefix(masked, "/home/dev/projects/shop ") || strings.Contains(masked, token) {
		t.Error(masked)
	}
}
