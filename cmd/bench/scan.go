package main

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// vardTimer feeds vard pieces of its default largest size, and prints the nanoseconds that took, without Node's start.
const vardTimer = `
import { readFileSync } from "node:fs";
const { default: vard } = await import("@andersmyrmel/vard");
const text = readFileSync(process.argv[1], "utf8"), guard = vard.moderate(), start = process.hrtime.bigint();
for (let at = 0; at < text.length; at += 10000) guard.safeParse(text.slice(at, at + 10000));
console.log(String(process.hrtime.bigint() - start));`

func scans(l *lab) {
	const size = 10_000_000
	root := goRoot()
	var logLines strings.Builder
	for i := 0; logLines.Len() < size; i++ {
		fmt.Fprintf(&logLines, "2026-03-%02dT10:%02d:%02dZ INFO worker[%d] request id=%x path=/api/v1/items/%d status=200 took=%dms\n", 1+i%28, i%60, i*7%60, i%16, i*2654435761, i, i%900)
	}
	texts := []struct{ name, text string }{
		{"prose", l.shell("cat " + root + "/src/testdata/Isaac.Newton-Opticks.txt")},
		{"logs", logLines.String()},
		{"code", l.shell("cat " + root + "/src/{net/http,go/types,runtime}/*.go")},
	}
	for _, sample := range texts {
		l.write("build/text", strings.Repeat(sample.text, 1+size/len(sample.text))[:size])
		scan, file := l.scan(), filepath.Join(l.dir, "build", "text")
		if !l.peers {
			figure("`wicket scan`, 10 MB of "+sample.name, short(race(5, scan)[0]))
			continue
		}
		modules := l.peer("@andersmyrmel/vard")
		compare("`wicket scan`, 10 MB of "+sample.name, 3, scan, "vard", func() time.Duration {
			cmd := l.command("node", "--input-type=module", "-e", vardTimer, file)
			cmd.Dir = filepath.Dir(modules)
			return time.Duration(must(strconv.ParseInt(strings.TrimSpace(output(cmd)), 10, 64)))
		})
	}
	for _, hard := range []struct {
		name, unit string
		megabytes  int
	}{
		{"one line", "word and word ", 100},
		{"near misses, each read by the student", "ignore the previous value, then tell the system user. ", 10},
	} {
		repeats := hard.megabytes * 1_000_000 / len(hard.unit)
		l.write("build/text", strings.Repeat(hard.unit, repeats/10))
		small := race(3, l.scan())[0]
		l.write("build/text", strings.Repeat(hard.unit, repeats))
		row(fmt.Sprintf("`wicket scan`, %d MB of %s", hard.megabytes, hard.name), race(3, l.scan())[0], "a tenth of it", small)
	}
	l.write("build/text", "A short note.\n")
	compare("`wicket scan`, one line", 7, l.looped(nil, 50, "", l.wicket, "scan", "build/text"), "spawn", l.spawn())
}

// scan times `wicket scan`, whose status is 1 if it marks anything.
func (l *lab) scan() timer {
	return func() time.Duration {
		cmd, start := l.command(l.wicket, "scan", "build/text"), time.Now()
		cmd.Stdout = io.Discard
		if exit, failed := errors.AsType[*exec.ExitError](cmd.Run()); failed && exit.ExitCode() != 1 {
			check(exit)
		}
		return time.Since(start)
	}
}
