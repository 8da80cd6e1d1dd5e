package secrets

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func writerOf(set *Set, dst io.Writer) *Writer { return NewWriter(dst, func() *Set { return set }) }

func patient(set *Set, dst io.Writer) *Writer {
	w := writerOf(set, dst)
	w.Pause = time.Hour
	return w
}

// plainly is masking as it is defined: at each position, the longest secret.
func plainly(secrets []secret, text string) string {
	var out strings.Builder
	for text != "" {
		var best secret
		for _, s := range secrets {
			if strings.HasPrefix(text, s.value) && len(s.value) > len(best.value) {
				best = s
			}
		}
		if best.value == "" {
			out.WriteByte(text[0])
		} else {
			out.WriteString(mask(best.name))
		}
		text = text[max(len(best.value), 1):]
	}
	return out.String()
}

func TestAStreamIsMaskedTheSameHoweverItIsCut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// With two letters, secrets overlap and contain each other all the time.
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "ab"[r.IntN(2)]
		}
		return string(letters)
	}
	for range 2000 {
		secrets := []secret{{name: "A", value: word(4 + r.IntN(3))}, {name: "B", value: word(4 + r.IntN(6))}}
		secrets = append(secrets, secret{name: "C", value: secrets[0].value + word(1+r.IntN(4))})
		set, text := newSet(secrets), word(r.IntN(80))
		out := maskInPieces(set, text, r)
		if want := plainly(secrets, text); out != want || set.MaskKnown(text) != want {
			t.Fatalf("%v in %q:\nstream %s\nstring %s\nwant   %s", secrets, text, out, set.MaskKnown(text), want)
		}
	}
}

func TestOnlyTheStartOfASecretIsHeldBack(t *testing.T) {
	var out strings.Builder
	w := patient(ofEnv("TOKEN="+random), &out)
	const live = "Password: \r 42% [====>   ]\xff\x00"
	_, _ = io.WriteString(w, live+random[:10])
	if out.String() != live {
		t.Errorf("got %q", &out)
	}
	w.Flush()
	_, _ = io.WriteString(w, random[10:]+"!")
	if want := live + random[:10] + "[wicket: masked TOKEN]!"; out.String() != want {
		t.Errorf("after a flush, got %q", &out)
	}
}

func TestAChanceEndingComesOutByItself(t *testing.T) {
	in, out := io.Pipe()
	w := writerOf(ofEnv("TOKEN="+random), out)
	w.Pause = time.Millisecond
	go io.WriteString(w, "quit? q") //nolint:errcheck // the read below tells
	got := make([]byte, 7)
	if _, err := io.ReadFull(in, got); err != nil || string(got) != "quit? q" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAClosedReaderIsReported(t *testing.T) {
	in, out := io.Pipe()
	in.Close()
	if _, err := io.WriteString(writerOf(ofEnv(), out), "x"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestEncodedValues(t *testing.T) {
	const value = `p&ss/w"rd+ 9<Xq>?~~~`
	set := ofEnv("PASSWORD=" + value)
	quoted, _ := json.Marshal(value)
	for _, text := range []string{
		url.QueryEscape(value), url.PathEscape(value), strings.Trim(string(quoted), `"`), `p&ss/w\"rd+ 9<Xq>?~~~`,
		base64.StdEncoding.EncodeToString([]byte(value)), base64.URLEncoding.EncodeToString([]byte(value)),
	} {
		expectMasked(t, set, text, "[wicket: masked PASSWORD]")
	}
	// As `base64 .env` prints it: at any offset, with a line break anywhere.
	for offset := range 60 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("#", offset) + value + strings.Repeat("\n", 60)))
		got := set.MaskKnown(encoded[:76] + "\n" + encoded[76:])
		if hidden := len(encoded) - len(strings.Replace(got, mask("PASSWORD"), "", 1)); hidden < len(value)*8/6-6 {
			t.Errorf("at offset %d only %d characters are hidden: %s", offset, hidden, got)
		}
	}
}

func typicalFinder(b *testing.B) *Finder {
	dir := b.TempDir()
	var env strings.Builder
	for i := range 20 {
		env.WriteString("TOKEN_" + string(rune('A'+i)) + "=" + random[i:] + random[:i] + "\n")
	}
	files := []string{write(b, filepath.Join(dir, ".env"), env.String()), write(b, filepath.Join(dir, "id_rsa"), privateKey(b))}
	return NewFinder([]string{"HOME=/home/dev", "DATABASE_URL=postgres://app:s3cr3t-Pw@db/app"}, func() []string { return files })
}

const logLine = "2024-05-01T10:00:00Z INFO  server/handler.go:142 GET /api/v1/users?page=2 200 in 12.4ms request=8f3a9c\n"

func BenchmarkWriter(b *testing.B) {
	w, chunk := writerOf(typicalFinder(b).Current(), io.Discard), []byte(strings.Repeat(logLine, 320))
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, _ = w.Write(chunk)
	}
}

func BenchmarkMask(b *testing.B) {
	set, text := typicalFinder(b).Current(), strings.Repeat(logLine, 320)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		set.Mask(text)
	}
}

func BenchmarkFirstCurrent(b *testing.B) {
	typical := typicalFinder(b)
	for b.Loop() {
		NewFinder(typical.env, typical.files).Current()
	}
}

func BenchmarkCurrentUnchanged(b *testing.B) {
	finder := typicalFinder(b)
	for b.Loop() {
		finder.Current()
	}
}

// Each of these is a megabyte of near misses.
func BenchmarkMaskWorstCases(b *testing.B) {
	for _, unit := range []string{"SG.", "a=", "token=", "x://", "-----BEGIN ", "eyJ."} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				maskShapes(text)
			}
		})
	}
}

func TestAnyRunOfASecretIsMaskedThroughColoursHoweverItIsCut(t *testing.T) {
	r, set := rand.New(rand.NewPCG(3, 4)), ofEnv("TOKEN="+random)
	codes := regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
	for range 2000 {
		start := r.IntN(len(random) - minRun)
		run := random[start : start+minRun+r.IntN(len(random)-minRun-start+1)]
		text := "\x1b[35m<"
		for _, c := range run + ">" {
			text += []string{"", "", "", "\x1b[01;31m\x1b[K", "\x1b[m"}[r.IntN(5)] + string(c)
		}
		out := maskInPieces(set, text, r)
		if codes.ReplaceAllString(out, "") != "<"+mask("TOKEN")+">" || !slices.Equal(codes.FindAllString(out, -1), codes.FindAllString(text, -1)) {
			t.Fatalf("%q became %q", text, out)
		}
	}
	expectMasked(t, set, random[3:3+minRun-1], random[3:3+minRun-1])
}

func TestWhatEveryTokenOfAKindStartsWithIsNotMasked(t *testing.T) {
	const header = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"
	set := ofEnv("A_KEY=sk-ant-api03-"+random, "SECRET_KEY=django-insecure-"+random, "TOKEN="+header+"."+random+"."+random, "PASSWORD=application-horse-battery")
	const ordinary = "sk-ant-api03-xxxx django-insecure-abc " + header + ".eyJzdWIi an application-wide setting"
	expectMasked(t, set, ordinary, ordinary)
}

func TestAStreamMasksASecretThatIsFoundAfterItBegan(t *testing.T) {
	var out strings.Builder
	finder := NewFinder(nil, nil)
	w := NewWriter(&out, finder.Latest)
	_, _ = io.WriteString(w, "start\n")
	finder.Take(write(t, filepath.Join(t.TempDir(), ".env"), "TOKEN="+random))
	_, _ = io.WriteString(w, random+"\n")
	if want := "start\n" + mask("TOKEN") + "\n"; out.String() != want {
		t.Errorf("got %q", &out)
	}
}

func BenchmarkWriterWithManySecrets(b *testing.B) {
	for _, count := range []int{1, 1000, 10000} {
		source, data := rand.NewChaCha8([32]byte{}), make([]byte, 30)
		var env []string
		for range count {
			_, _ = source.Read(data)
			env = append(env, "TOKEN="+base64.RawURLEncoding.EncodeToString(data))
		}
		w, chunk := writerOf(ofEnv(env...), io.Discard), testSource(b)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
		})
	}
}

func testSource(b *testing.B) (all []byte) {
	paths, _ := filepath.Glob("../timeline/*.go")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		all = append(all, text...)
	}
	return all
}

// maskInPieces streams text through a writer, cut at random places.
func maskInPieces(set *Set, text string, r *rand.Rand) string {
	var out strings.Builder
	w := patient(set, &out)
	for rest := text; rest != ""; {
		n, _ := io.WriteString(w, rest[:min(r.IntN(9), len(rest))])
		rest = rest[n:]
	}
	w.Close()
	return out.String()
}
