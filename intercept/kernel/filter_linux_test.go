package kernel

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// callTable returns the numbers of an architecture's system calls, by name.
func callTable(t *testing.T, arch string) map[string]uint32 {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/sys").Output()
	if err != nil {
		t.Fatal(err)
	}
	table := map[string]uint32{}
	source := textOf(t, strings.TrimSpace(string(module))+"/unix/zsysnum_linux_"+arch+".go")
	for _, match := range regexp.MustCompile(`SYS_(\w+) += (\d+)`).FindAllStringSubmatch(source, -1) {
		number, _ := strconv.Atoi(match[2])
		table[strings.ToLower(match[1])] = uint32(number)
	}
	if len(table) < 300 {
		t.Fatalf("found only %d calls of %s", len(table), arch)
	}
	return table
}

func harmlessCalls(t *testing.T) []string {
	return strings.Fields(regexp.MustCompile(`#.*`).ReplaceAllString(textOf(t, "testdata/harmless-calls.txt"), ""))
}

func TestEveryCallIsTrappedRefusedOrNamedHarmless(t *testing.T) {
	harmless := harmlessCalls(t)
	for _, arch := range []string{"amd64", "arm64"} {
		source := textOf(t, "syscalls_linux.go") + textOf(t, "arch_linux_"+arch+".go")
		source = regexp.MustCompile(`const lastKnownCall.*`).ReplaceAllString(source, "")
		for name, number := range callTable(t, arch) {
			stopped := regexp.MustCompile(`unix\.SYS_` + strings.ToUpper(name) + `\b`).MatchString(source)
			if named := slices.Contains(harmless, name); stopped == named || number > lastKnownCall {
				t.Errorf("%s of %s, number %d: stopped %v, named harmless %v", name, arch, number, stopped, named)
			}
		}
	}
}

func TestTheFilterPassesOnlyHarmlessCalls(t *testing.T) {
	const protected = uint32(unix.SIGCHLD) // as every argument, it is what each screen looks for
	code, arg := filterProgram(true, []int{int(protected)}), uint64(protected)
	passes := func(arch, number uint32) bool {
		return filterAnswer(code, notification{arch: arch, number: number, args: [6]uint64{arg, arg, arg, arg, arg, arg}}) == unix.SECCOMP_RET_ALLOW
	}
	harmless := harmlessCalls(t)
	tables := map[uint32]string{auditArch: runtime.GOARCH}
	if compatCalls != nil {
		tables[compatArch] = "386"
	}
	for arch, table := range tables {
		for name, number := range callTable(t, table) {
			if got := passes(arch, number); got != slices.Contains(harmless, name) {
				t.Errorf("%s of %s passes: %v", name, table, got)
			}
		}
		if passes(arch, lastKnownCall+1) {
			t.Error("a call from a later kernel passes")
		}
	}
	if passes(unix.AUDIT_ARCH_ARM, 0) {
		t.Error("a call of another architecture passes")
	}
}

func TestA32BitCallIsReadAsItsNamesake(t *testing.T) {
	native := callTable(t, runtime.GOARCH)
	for name, number := range callTable(t, "386") {
		namesake := regexp.MustCompile(`(_time64|64|32)$`).ReplaceAllString(name, "")
		if call, listed := compatCalls[number]; listed && call.native != native[namesake] {
			t.Errorf("%s is read as call %d", name, call.native)
		}
	}
}
