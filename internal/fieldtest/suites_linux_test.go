//go:build suites

package fieldtest

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"wicket/internal/testkit"
)

// A suite is another project's tests, which must end the same with and without wicket.
type suite struct {
	name    string
	setUp   string // runs first, without wicket, and puts the tests in the project
	command string // writes a report to standard output
	read    func(report string) outcomes
}

// outcomes has passed, failed or skipped for each test's name.
type outcomes map[string]string

const (
	passed  = "passed"
	failed  = "failed"
	skipped = "skipped"
	absent  = "absent"
)

// A difference is an outcome that may differ, and why.
type difference struct {
	Suite   string
	Tests   []string
	Guarded string // its outcome with wicket, where it passes without; or "any"
	Reason  string
}

func TestSuitesEndTheSameUnderWicket(t *testing.T) {
	installed := cmp.Or(os.Getenv("WICKET_SUITES"), "/tmp/wicket-suites") // not under root's home, which is closed to the user
	if out, err := exec.Command("./install-suites", installed).CombinedOutput(); err != nil {
		t.Fatalf("install-suites: %v\n%s", err, out)
	}
	var byDesign struct{ Difference []difference }
	_, err := toml.DecodeFile("testdata/differences.toml", &byDesign)
	must(t, err)
	for _, s := range suites() {
		t.Run(s.name, func(t *testing.T) {
			bare := s.run(t, installed, false)
			guarded := s.run(t, installed, true)
			t.Logf("without wicket: %s; with it: %s", bare, guarded)
			if !slices.Contains(slices.Collect(maps.Values(bare)), passed) {
				t.Fatal("no test passed without wicket, so there is nothing to compare")
			}
			unexplained := s.compare(t, bare, guarded, byDesign.Difference)
			if len(unexplained) == 0 {
				return
			}
			// Only the run without wicket is repeated, or a fault that shows now and then would be excused.
			again := s.run(t, installed, false)
			for _, name := range unexplained {
				if again.of(name) == guarded.of(name) && bare.of(name) != guarded.of(name) {
					t.Logf("%s is unsteady: without wicket, it was %s and then %s", name, bare.of(name), again.of(name))
				} else {
					t.Errorf("%s: %s without wicket, %s with it", name, bare.of(name), guarded.of(name))
				}
			}
		})
	}
}

// compare names the tests that did not end as expected. A listed difference that has gone is one of them.
func (s suite) compare(t *testing.T, bare, guarded outcomes, byDesign []difference) []string {
	expected := maps.Clone(bare)
	for _, d := range byDesign {
		for _, name := range d.Tests {
			switch {
			case d.Suite != s.name:
				continue
			case d.Guarded == "any":
				expected[name] = guarded[name]
			case bare[name] == passed:
				expected[name] = d.Guarded
			}
			t.Logf("%s may differ. %s", name, d.Reason)
		}
	}
	all := maps.Clone(bare)
	maps.Copy(all, guarded)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return guarded.of(name) == expected.of(name) })
}

func (o outcomes) of(name string) string { return cmp.Or(o[name], absent) }

// run plays the suite as one tool call of an ordinary user, in a scene and namespaces of its own.
func (s suite) run(t *testing.T, installed string, guarded bool) outcomes {
	scene := testkit.NewScene(t)
	top := topOf(t, scene)
	setUp := exec.Command("bash", "-ec", s.setUp)
	setUp.Dir, setUp.Env = scene.Dir, append(os.Environ(), "SUITES="+installed)
	if got := scene.Run(setUp); got.Status != 0 {
		t.Fatalf("%s: %+v", s.setUp, got)
	}
	scene.Write("../../passwd", fmt.Sprintf("root:x:0:0::/root:/bin/bash\n%s:x:%d:%[2]d::%s:/bin/bash\n", ordinary.name, ordinary.id, scene.Home))
	scene.Env = append(scene.Env, "SUITES="+installed)
	ordinary.adopt(t, scene)

	cmd := scene.Command("--enforce", "kernel", "-c", s.command)
	if !guarded {
		cmd.Args = []string{"/bin/bash", "-c", s.command}
	}
	// Some tests signal their whole process group. None may lead the session, or a PTY that it opens would hang it up.
	cmd.Args = append([]string{"setsid", "sh", "-c", `"$@"; exit`, "sh"}, cmd.Args...)
	isolate(t, cmd, ordinary, top, installed)
	got := scene.Run(cmd)
	must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("guarded-%t.txt", guarded)), []byte(got.Stdout+got.Stderr), 0o644))
	if guarded {
		// A test may pass although a call was refused, as when it cleans up.
		waiting := scene.Run(ordinary.runs(scene.Command("pending")))
		if waiting.Stdout != "" || waiting.Status != 0 {
			t.Errorf("wicket asked:\n%s%s", waiting.Stdout, waiting.Stderr)
		}
	}
	return s.read(got.Stdout)
}

func (o outcomes) String() string {
	count := map[string]int{}
	for _, outcome := range o {
		count[outcome]++
	}
	return fmt.Sprintf("%d passed, %d failed, %d skipped", count[passed], count[failed], count[skipped])
}

func suites() []suite {
	all := []suite{goSuite("os", "os", ""), goSuite("os-in-project", "os", "TMPDIR=$PWD/scratch"), goSuite("exec", "os/exec", ""), goSuite("syscall", "syscall", "")}
	for _, module := range strings.Fields("test_os test_posix test_subprocess test_signal test_shutil test_tempfile test_pathlib test_fcntl _test_eintr test_socket") {
		all = append(all, pythonSuite(module))
	}
	return append(all, nodeSuite("fs", "fs-*"), nodeSuite("child_process", "child-process-*"), nodeSuite("signals", "{signal-*,process-kill-*}"))
}

// goSuite runs a package's tests in a copy of its folder. Those that would build programs find no Go, and skip.
func goSuite(name, pkg, env string) suite {
	return suite{
		name:    "go/" + name,
		setUp:   fmt.Sprintf(`cp -r --no-preserve=mode "$(go env GOROOT)/src/%s" suite; mkdir suite/scratch; CGO_ENABLED=0 go test -c -o suite/tests %[1]s`, pkg),
		command: fmt.Sprintf("cd suite && %s ./tests -test.v -test.timeout 10m", env),
		read: func(report string) outcomes {
			if !goEnding.MatchString(report) {
				return nil // it crashed, perhaps at the same test both times
			}
			return readVerdicts(report)
		},
	}
}

var goEnding = regexp.MustCompile(`(?m)^(PASS|FAIL)$`)

// nodeSuite runs each file as a test.
func nodeSuite(name, pattern string) suite {
	return suite{
		name:  "node/" + name,
		setUp: `mkdir -p test/parallel; cp -r "$SUITES"/node-source/test/{common,fixtures} test/; cp "$SUITES"/node-source/test/parallel/test-` + pattern + ` test/parallel/`,
		command: `for file in test/parallel/*js; do
			echo "=== $file"
			if ! said=$(timeout 120 "$SUITES/node/bin/node" "$file" 2>&1); then verdict=FAIL; elif [[ $said = *'1..0 # Skipped'* ]]; then verdict=SKIP; else verdict=PASS; fi
			printf '%s\n--- %s: %s\n' "$said" $verdict "${file##*/}"
		done`,
		read: readVerdicts,
	}
}

var verdictLine = regexp.MustCompile(`(?m)^ *--- (PASS|FAIL|SKIP): (\S+)`)

func readVerdicts(report string) outcomes {
	found := outcomes{}
	for _, match := range verdictLine.FindAllStringSubmatch(report, -1) {
		found[match[2]] = map[string]string{"PASS": passed, "FAIL": failed, "SKIP": skipped}[match[1]]
	}
	return found
}

// pythonSuite leaves out the socket families that a network namespace does not confine, and UDP-Lite,
// whose tests crash the runner on a kernel without it.
func pythonSuite(module string) suite {
	return suite{
		name: "python/" + module,
		command: `"$SUITES/python/usr/bin/python3.11" -m test --verbose --timeout 600 --tempdir "$PWD/scratch" --junit-xml results.xml \
			--ignore '*VSOCK*' --ignore '*QIPCRTR*' --ignore '*Bluetooth*' --ignore '*UDPLITE*' ` + module + ` >&2; cat results.xml`,
		read: readJUnit,
	}
}

func readJUnit(report string) outcomes {
	var document struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Skipped *struct{} `xml:"skipped"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	_ = xml.Unmarshal([]byte(report), &document) // what cannot be read counts as absent
	found := outcomes{}
	for _, c := range document.Cases {
		switch {
		case c.Failure != nil || c.Error != nil:
			found[c.Name] = failed
		case c.Skipped != nil:
			found[c.Name] = skipped
		default:
			found[c.Name] = passed
		}
	}
	return found
}
