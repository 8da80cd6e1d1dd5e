package main

import "os/exec"

func (p *player) moveToIsland(*exec.Cmd) { p.t.Skip("the island needs Linux") }
