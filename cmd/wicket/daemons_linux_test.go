package main

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestABuildDaemonEndsWithTheSessionOnceItIsIdle(t *testing.T) {
	for _, network := range []string{"unix", "tcp"} {
		t.Run(network, func(t *testing.T) {
			t.Parallel()
			scene := testkit.NewScene(t)
			scene.Write("../.config/wicket/rules.toml", "[processes]\non_demand = ['actor server']\n")
			session := startLive(t, scene)
			for _, name := range []string{"idle", "busy"} {
				session.call("setsid -f " + strings.Join(server.Argv(t, network, "dist/"+name), " ") + " >/dev/null 2>&1")
				eventually(t, "it listens", func() bool { return scene.Exists("dist/" + name) })
			}
			dial := func(name string) (net.Conn, error) { return net.Dial(network, scene.Read("dist/"+name)) }
			build, err := dial("busy")
			if err != nil {
				t.Fatal(err)
			}
			_, _ = build.Read(make([]byte, 1))
			_ = session.input.Close()
			eventually(t, "the session has ended", func() bool { return strings.Contains(scene.Read("../stderr"), "wicket report") })
			wantText(t, scene.Read("../stderr"), "actor still running")
			daemons := func() string { return scene.Wicket("report", "--json").Stdout }
			eventually(t, "the idle one has gone", func() bool { return !strings.Contains(daemons(), "dist/idle\"}") })
			wantText(t, daemons(), "dist/busy\"}")
			_ = build.Close()
			eventually(t, "the supervisor has gone", func() bool { return scene.Shell("ls ~/.local/state/wicket/sessions") == "" })
		})
	}
}

// server greets each client, and waits for it to hang up. It writes its address to a file.
var server = testkit.NewRole("server", func(args []string) error {
	dir, _ := os.Getwd()
	listener, err := net.Listen(args[0], map[string]string{"unix": dir + "/" + args[1] + ".sock", "tcp": "127.0.0.1:0"}[args[0]])
	if err != nil {
		return err
	}
	_ = os.WriteFile(args[1]+".new", []byte(listener.Addr().String()), 0o644)
	_ = os.Rename(args[1]+".new", args[1])
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		_, _ = client.Write([]byte("."))
		_, _ = client.Read(make([]byte, 1))
		_ = client.Close()
	}
})

func TestASessionHasAGradleDaemonOfItsOwn(t *testing.T) {
	t.Parallel()
	scene := testkit.NewScene(t)
	scene.Env = append(scene.Env, "GRADLE_OPTS=-Xmx1g")
	show := guarded(t, shellAgent, `echo "$GRADLE_OPTS."`)
	wantText(t, scene.Wicket(show...).Stdout, "-Xmx1g.")
	scene.Write("settings.gradle", "")
	wantText(t, scene.Wicket(show...).Stdout, "-Xmx1g -Dorg.gradle.daemon.registry.base=/")
}

func TestAClassicSnapRunsGuarded(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can make a setuid launcher")
	}
	scene := testkit.NewScene(t)
	scene.Write("../lib/snap-exec", "#!/bin/sh\necho \"app $*\"; rm -r notes\n")
	scene.DropRoot()
	if out, err := exec.Command("sh", "-c", `chmod +x "$0/snap-exec"; install -m 4755 /bin/false "$0/snap-confine"`, scene.Path("../lib")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	got := scene.Wicket("-c", "~/lib/snap-confine --classic snap.go.go ~/lib/snap-exec go build")
	wantText(t, got.Stdout+got.Stderr, "app go build", "wicket: pending")
}
