package main

import (
	"fmt"
	"strings"
	"time"
)

// whole compares a script as one guarded tool call, start of the session included, with the script alone.
func (l *lab) whole(work string, rounds int, script string) { l.wholeAfter("", work, rounds, script) }

// wholeAfter runs prepare, untimed and unguarded, before each run.
func (l *lab) wholeAfter(prepare, work string, rounds int, script string) {
	run := func(argv ...string) timer {
		return func() time.Duration {
			l.shell(prepare)
			return timed(l.command(append(argv, "-c", script)...))
		}
	}
	l.compareWithFloor(work, rounds, run(l.wicket), func(prefix ...string) timer { return run(append(prefix, "bash")...) })
}

func builds(l *lab) {
	l.write("service/go.mod", "module service\n\ngo 1.22\n")
	l.write("service/main.go", "package main\n\nimport \"encoding/json\"\n\nfunc main() { _, _ = json.Marshal(1) }\n")
	l.whole("`go build -a`", 5, "cd service && go build -a -o ../build/service .")

	const sources = 100
	var objects []string
	for i := range sources {
		l.write(fmt.Sprintf("c/f%d.c", i), fmt.Sprintf("#include <stdio.h>\nint f%d(void) { return puts(\"%d\"); }\n", i, i))
		objects = append(objects, fmt.Sprintf("f%d.o", i))
	}
	l.write("c/Makefile", "CC = gcc\nall: "+strings.Join(objects, " ")+"\n")
	l.shell("git add -A && git commit -qm Sources")
	l.whole("100 small gcc compiles", 5, "make -sBC c")
	l.whole("The same with `make -j2`", 5, "make -sBC c -j2")
	l.whole("The same with `make -j8`", 5, "make -sBC c -j8")
}

func fileWork(l *lab) {
	l.shell("cp -rL " + goRoot() + "/src node_modules && chmod -R u+w node_modules")
	l.searchAndUnpack("Go's source, about 11,000 files")
}

func smallFiles(l *lab) {
	l.tree("node_modules", 11_000*l.scale)
	l.searchAndUnpack(fmt.Sprintf("%d files of 2 KB", 11_000*l.scale))
}

func (l *lab) searchAndUnpack(files string) {
	l.shell("tar cf ../modules.tar node_modules")
	l.whole("`grep -r` over "+files, 7, "grep -rc compute node_modules > /dev/null")
	l.shell("rm -rf node_modules")
	l.whole("Unpack and delete the same, as `node_modules`", 5, "tar xf ../modules.tar && rm -rf node_modules")
}

func checkouts(l *lab) {
	l.tree("app", 10_000)
	l.shell(`git add -A; git commit -qm One; git branch one; find app -type f | xargs sed -i s/compute/derive/; git commit -qam Two; git branch two; git gc -q`)
	l.wholeAfter("git checkout -q two; sync; sleep 1; git status", "`git checkout` that changes 10,000 files", 5, "git checkout -q one")
	l.shell("git rm -rq app; git commit -qm None")
}
