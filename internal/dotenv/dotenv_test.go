package dotenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"wicket/internal/files"

	"golang.org/x/text/encoding/unicode"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]File{
		"A=1\n\n# B=2\n  export C = three # why\n": {{"A", "1"}, {"C", "three"}},
		"A=x#y\nB= # none\nC=a=b":                  {{"A", "x#y"}, {"B", ""}, {"C", "a=b"}},
		`A="a \"b\"\nc # d" # e`:                   {{"A", "a \"b\"\nc # d"}},
		"A='one\ntwo\\n'\nB=2":                     {{"A", "one\ntwo\\n"}, {"B", "2"}},
		"A=\"open\nB=2":                            {{"A", `"open`}, {"B", "2"}},
		"H=db\nU=x://${H}/$H$NO${H:-z}\nL='$H'":    {{"H", "db"}, {"U", "x://db/db$NOdb"}, {"L", "$H"}},
		"if [ a = b ]; then\n=1\nwords":            nil,
	} {
		if got := Parse(text); !slices.Equal(got, want) {
			t.Errorf("Parse(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTheLastValueWinsAndKeysAreListedOnce(t *testing.T) {
	file := Parse("A=1\nB=2\nA=3")
	if file.Get("A") != "3" || file.Get("C") != "" || !slices.Equal(file.Keys(), []string{"A", "B"}) {
		t.Errorf("A = %q, keys %q", file.Get("A"), file.Keys())
	}
}

func TestExpansionIsBounded(t *testing.T) {
	if value := Parse("A=x\n" + strings.Repeat("A=$A$A\n", 80)).Get("A"); len(value) > files.MaxText {
		t.Errorf("the value grew to %d bytes", len(value))
	}
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	const text = "A=é\r\nB=\"x\r\ny\"\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	path := filepath.Join(t.TempDir(), ".env")
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); err != nil || !slices.Equal(got, File{{"A", "é"}, {"B", "x\ny"}}) {
			t.Errorf("%q read as %q, %v", saved, got, err)
		}
	}
}

func TestAPipeIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil {
		t.Error("a pipe was read")
	}
}
