//go:build collector

package export

import (
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/testkit"
)

const sessions, total = 20, 100_000

var callsEach = flag.Int("calls", 250, "tool calls in each of the 20 sessions; the test itself adds what is lacking to 100,000 events")

// Secrets from .env, from the environment, of the collector, and two that wicket knows only by their shape.
var planted = []string{"fW8qLz3Nc6Vb1XmK9sRd", "Tg5Hy2Ju7Ki4Lo9PaQ3z", token, "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "Wq7Er4Ty1Ui8Op"}

// caller is an agent whose every tool call is L1, and names a secret. After three fifths it waits for its input to end.
var caller = testkit.NewRole("caller", func(args []string) error {
	count := must(strconv.Atoi(args[1]))
	for i := range count {
		if i == count*3/5 {
			must(io.ReadAll(os.Stdin))
		}
		secret := planted[i%len(planted)]
		if secret == planted[len(planted)-1] {
			secret = "postgres://app:" + secret + "@localhost/app"
		}
		script := fmt.Sprintf("true || tool call-%s-%d %s", args[0], i, secret)
		if out, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", script, err, out)
		}
	}
	return nil
})

// fill logs calls as one more session would, faster than a shell can be started. After three fifths it waits for a gate.
func fill(scene *testkit.Scene, count int, gate <-chan struct{}) {
	book := ledger.Open(filepath.Join(scene.Home, ".local/state/wicket"))
	for i := range count {
		if i == count*3/5 {
			<-gate
		}
		book.Note(ledger.Event{Kind: ledger.EventCall, Level: action.L1, Command: fmt.Sprint("true || tool filler-", i), Exit: new(0)})
		if i%500 == 0 {
			_ = book.Flush() // what it cannot move into the chain stays in the spool
		}
	}
	check(book.Close())
}

// isolated reports whether this process has a network with no way out. If not, it runs the test again in one.
func isolated(t *testing.T) bool {
	const marker = "WICKET_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		socket, loopback := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)), must(unix.NewIfreq("lo"))
		defer unix.Close(socket)
		loopback.SetUint16(unix.IFF_UP)
		check(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
		return true
	}
	again := exec.Command(must(os.Executable()), append(os.Args[1:], "-test.v", "-test.run=^"+t.Name()+"$")...)
	again.Env = append(os.Environ(), marker+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := again.CombinedOutput()
	if again.ProcessState == nil {
		testkit.Lacks(t, "no user namespaces: ", err)
	}
	t.Logf("%s", out)
	if err != nil {
		t.Fatal(err)
	}
	return false
}

// A collector is the real one, with the configuration that the manual shows.
type collector struct {
	t       *testing.T
	dir     string
	process *exec.Cmd
}

func newCollector(t *testing.T) *collector {
	c := &collector{t: t, dir: t.TempDir()}
	config := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(must(os.ReadFile("../../docs/export.md")))[1]
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	for name, content := range map[string][]byte{
		"config.yaml":  regexp.MustCompile(`/(etc|var/log)/otelcol`).ReplaceAll(config, []byte(c.dir)),
		"wicket.token": []byte(token),
		"cert.pem":     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"key.pem":      pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))}),
	} {
		check(os.WriteFile(filepath.Join(c.dir, name), content, 0o600))
	}
	return c
}

func (c *collector) start(program string) {
	var said bytes.Buffer
	process := exec.Command(program, "--config", filepath.Join(c.dir, "config.yaml"))
	process.Stderr, c.process = &said, process
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that times out runs no clean-up
	check(process.Start())
	c.t.Cleanup(func() {
		_, _ = process.Process.Kill(), process.Wait()
		if c.t.Failed() {
			c.t.Log(said.String())
		}
	})
	waitUntil(c.t, "the collector listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:4318")
		return err == nil && conn.Close() == nil
	})
}

func (c *collector) stop() {
	check(c.process.Process.Signal(syscall.SIGTERM))
	check(c.process.Wait())
}

// await waits for a state of export, for as long as events are logged or sent.
func await(t *testing.T, scene *testkit.Scene, what string, holds func(Outcome) bool) {
	for last := int64(-1); ; {
		var o Outcome
		waitUntil(t, what, func() bool {
			time.Sleep(250 * time.Millisecond)
			o = Outcome{}
			check(json.Unmarshal([]byte(scene.Wicket("export", "--status", "--json").Stdout), &o))
			return holds(o) || 2*o.Delivery.Through+o.Waiting > last
		})
		if holds(o) {
			return
		}
		last = 2*o.Delivery.Through + o.Waiting
	}
}

func TestARealCollectorGetsEverything(t *testing.T) {
	program := filepath.Join(os.Getenv("WICKET_COLLECTOR"), "otelcol")
	testkit.Needs(t, program)
	if !isolated(t) {
		return
	}
	c := newCollector(t)
	c.start(program)
	scene := exportingScene(t, "https://127.0.0.1:4318")
	scene.Write(".env", "DB_PASSWORD="+planted[0]+"\n")
	scene.Env = append(scene.Env, "SERVICE_TOKEN="+planted[1], "SSL_CERT_FILE="+filepath.Join(c.dir, "cert.pem"))

	scene.Write("../team/headers", "Authorization: Bearer an-outdated-one\n")
	expect(t, scene.Wicket("-c", "touch first"), 0, "")
	expect(t, scene.Wicket("export"), 1, "401")
	scene.Write("../team/headers", "Authorization: Bearer "+token+"\n")
	expect(t, scene.Wicket("export"), 0, "")

	var agents []*exec.Cmd
	var gates []io.Closer
	for i := range sessions {
		agent := scene.Command(append([]string{"run", "--"}, caller.Argv(t, strconv.Itoa(i), strconv.Itoa(*callsEach))...)...)
		agent.Stderr = &bytes.Buffer{}
		agents, gates = append(agents, agent), append(gates, must(agent.StdinPipe()))
		check(agent.Start())
		t.Cleanup(func() { _ = agent.Process.Kill() })
	}
	var filling sync.WaitGroup
	stopped := make(chan struct{})
	filling.Go(func() { fill(scene, total-sessions**callsEach, stopped) })
	await(t, scene, "half have arrived", func(o Outcome) bool { return o.Delivery.Through >= total/2 })
	c.stop()
	close(stopped)
	for _, gate := range gates {
		gate.Close()
	}
	await(t, scene, "events pile up", func(o Outcome) bool { return o.Delivery.Failure != nil && o.Waiting >= total/10 })
	c.start(program)
	for _, agent := range agents {
		if err := agent.Wait(); err != nil {
			t.Fatal(err, agent.Stderr)
		}
	}
	filling.Wait()
	last := scene.Wicket("export", "--retry", "2m")
	expect(t, last, 0, "Sent")
	c.stop()
	t.Log("At the end: ", last.Stdout)
	compareWithLog(t, scene, filepath.Join(c.dir, "wicket.jsonl"))
}

func compareWithLog(t *testing.T, scene *testkit.Scene, output string) {
	file := must(os.Open(output))
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 64<<20)
	commands, ids, calls, agents, received := map[string]string{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, 0
	for lines.Scan() {
		for _, secret := range planted {
			if bytes.Contains(lines.Bytes(), []byte(secret[len(secret)-12:])) {
				t.Fatalf("%s reached the collector", secret)
			}
		}
		for _, r := range recordsIn(lines.Bytes()) {
			received++
			commands[r["wicket.seq"]], ids[r["log.record.uid"]] = r[":name"]+r["process.command_line"], true
			if call, isCall := strings.CutPrefix(r["process.command_line"], "true || tool "); isCall && r["process.exit.code"] == "0" {
				calls[strings.Fields(call)[0]], agents[r["session.id"]] = true, true
			}
		}
	}
	check(lines.Err())
	logged := logOf(scene)
	for _, event := range logged {
		if got := commands[fmt.Sprint(event.Seq)]; got != "wicket."+string(event.Kind)+event.Command {
			t.Fatalf("%+v arrived as %q", event, got)
		}
	}
	delete(agents, "")
	t.Logf("%d events of %d sessions arrived, with %d repeats", len(ids), len(agents), received-len(ids))
	if len(calls) != total || len(agents) != sessions || len(ids) != len(logged) || received-len(ids) > 2*batchSize {
		t.Errorf("%d of %d calls arrived, and %d events were logged", len(calls), total, len(logged))
	}
}
