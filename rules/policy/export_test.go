package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheCollectorsAddress(t *testing.T) {
	for written, want := range map[string]string{
		"http://localhost:4318":             "http://localhost:4318/v1/logs",
		"HTTPS://otel.example.com/":         "https://otel.example.com/v1/logs",
		"https://otel.example.com/a%2Fb/":   "https://otel.example.com/a%2Fb/v1/logs",
		"https://[::1]:4318/otlp/v1/logs":   "https://[::1]:4318/otlp/v1/logs",
		"https://otel.example.com/v1/logs/": "https://otel.example.com/v1/logs",
		"":                                  "",
	} {
		f, err := decode("rules.toml", User, []byte("[export]\nheaders_file = '~/headers'\notlp = '"+written+"'"))
		if err != nil || f.export.URL != want {
			t.Errorf("%q: %+v, %v", written, f, err)
		}
	}
}

func TestABrokenExportTableIsPlacedAndNotQuoted(t *testing.T) {
	for table, want := range map[string]string{
		"":                                          ":1: [export] needs otlp",
		"otlp = 'localhost:4318'":                   ":2: otlp is not an http",
		"otlp = 'https://me:s3cret@host'":           ":2: otlp holds a login",
		"otlp = 'https://host?key=s3cret'":          ":2: otlp holds a login",
		"otlp = 'https://me:s3cret%@host'":          ":2: otlp is not an http",
		"otlp = ''\nheaders = 'A: s3cret'":          ":3: unknown key",
		"otlp = ''\nheaders_file = 's3cret'":        ":3: headers_file must",
		"otlp = 'http://host'\nheaders_file = '/h'": ":2: otlp would send the headers unencrypted",
	} {
		_, err := decode("rules.toml", User, []byte("[export]\n"+table))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", table, err)
		}
	}
}

func TestOnlyTheUsersOwnFileSetsExport(t *testing.T) {
	home := t.TempDir()
	s := Sources{Env: []string{"HOME=" + home}, Project: home, Files: []string{filepath.Join(home, "run.toml")}}
	write := func(path, url string) {
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte("export.otlp = '"+url+"'"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(url string) {
		t.Helper()
		p, err := s.Load()
		if err != nil || p.Settings.Export.URL != url || !p.layers[len(p.layers)-2].trusted {
			t.Fatalf("%+v, %v", p, err)
		}
	}
	write(s.ProjectFile(), "https://project")
	write(s.Files[0], "https://run")
	if err := s.Trust(); err != nil {
		t.Fatal(err)
	}
	expect("")
	write(s.UserFile(), "https://user")
	expect("https://user/v1/logs")
}
