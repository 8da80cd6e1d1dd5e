package inline

import (
	"strings"
	"testing"
)

// hardInputs are texts of about size bytes that would make a careless reader's work explode.
func hardInputs(size int) map[string]string {
	repeat := func(start, unit string) string { return start + strings.Repeat(unit, size/len(unit)) }
	return map[string]string{
		"doubling":    repeat("a='x';", "a=a+a;"),
		"choices":     repeat("a='x';", "a=c?a+'1':a+'2';"),
		"lists":       repeat("a=['x'];", "a=[a,a];os.remove(a);"),
		"chain":       repeat("a", ".b()"),
		"assignments": repeat("", "a="),
		"calls":       repeat("function f(){g();g()};function g(){f();f()};", "f();"),
		"long body":   repeat("def f():\n", " x\n") + repeat("", "f()\n"),
		"bare calls":  repeat("", "print "),
		"slashes":     repeat("", "=/["),
		"heredocs":    repeat("", "<<A\n"),
		"nested docs": repeat("", "#{<<A\n"),
		"fields":      repeat("f'", "{f\""),
		"loops":       repeat("", "for "),
		"functions":   repeat("", "function "),
		"arrows":      repeat("f(", "a=>"),
		"tests":       repeat("", "if(a"),
		"folders":     repeat("", "os.chdir('a');os.remove('b');"),
		"long text":   repeat("a='", "x") + repeat("';", "eval(a);os.remove(a);"),
		"statements":  repeat("select ", "update with "),
		"dots":        repeat("", `\a;`),
	}
}

func readEveryWay(code string) (size int) {
	for _, language := range languages {
		size += len(describe(Read(language, code)))
	}
	SQL(code)
	Mongo(code)
	Redis(code)
	return size
}

func TestHardInputsGiveBoundedResults(t *testing.T) {
	for name, code := range hardInputs(4 << 10) {
		if size := readEveryWay(code); size > 100*len(code) {
			t.Errorf("%s: %d bytes of code gave %d bytes of results", name, len(code), size)
		}
	}
}

func BenchmarkHardInputs(b *testing.B) {
	for name, code := range hardInputs(128 << 10) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(code)))
			for b.Loop() {
				readEveryWay(code)
			}
		})
	}
}
