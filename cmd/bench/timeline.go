package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/internal/files"
)

// keptCopies times whole runs of `wicket -c` on files that exist nowhere else, and so are synced to disk first.
func keptCopies(l *lab) {
	count := 1000 * l.scale
	round := 0
	prepared := func(argv ...string) timer {
		return func() time.Duration {
			round++ // so that the store has none of it yet
			l.tree("drafts", count)
			l.shell(fmt.Sprintf("find drafts -type f | xargs sed -i 's/export/export%d/'; sync", round))
			return timed(l.command(argv...))
		}
	}
	const edit, remove = "sed -i s/compute/derive/ drafts/*/*", "rm -r drafts"
	compare(fmt.Sprintf("`sed -i` on %d untracked files", count), 5, prepared(l.wicket, "-c", edit), bare, prepared("bash", "-c", edit))
	relaxed := prepared(l.wicket, "--mode", "relaxed", "-c", remove)
	compare(fmt.Sprintf("`rm -r` of %d untracked files", count), 5, relaxed, bare, prepared("bash", "-c", remove))
	restore := race(3, func() time.Duration {
		relaxed()
		return timed(l.command(l.wicket, "undo", "--since", "start", "--yes"))
	})
	figure(fmt.Sprintf("`wicket undo` of %d files", count), short(restore[0]))
	l.shell(remove)
}

// steps times a tool call that edits one file of a large repository, beside the snapshot that a shadow repository would take.
func steps(l *lab) {
	count := 100_000 * l.scale
	l.tree("large", count)
	const edit = "echo more >>large/d7/f700.js"
	const snapshot = "export GIT_DIR=../shadow GIT_WORK_TREE=.; git add -A; git write-tree"
	l.shell("git add -A; git commit -qm Large; git init -q --bare ../shadow; (" + snapshot + "); sleep 1; git status -s; sync")
	shadow := l.looped(nil, 7, "", "bash", "-c", edit+"; "+snapshot)
	for _, enforce := range []string{"kernel", "portable"} {
		guarded := l.looped(l.session("--enforce", enforce), 15, "", "bash", "-c", edit)
		compare(fmt.Sprintf("A call that edits one of %d files, %s", count, enforce), 1, guarded, "shadow git snapshot", shadow)
	}
	l.shell("git reset -q --hard HEAD~1; rm -rf ../shadow")
}

// databases measures what twenty small changes to a large SQLite file store, and the memory that this takes. It needs sqlite3.
func databases(l *lab) {
	megabytes := 500 * l.scale
	state := filepath.Join(l.root, "database-state")
	own := *l
	own.env = append(slices.Clip(l.env), "XDG_STATE_HOME="+state)
	own.write("../large.toml", "[settings]\nundo_bytes = '50GB'\nundo_file_bytes = '10GB'\n")
	own.shell(fmt.Sprintf(`sqlite3 dev.db 'create table t(a); with recursive n(i) as (select 1 union all select i+1 from n where i < %d) insert into t select randomblob(1000) from n'`, megabytes*1000))
	size, _ := files.Stat(filepath.Join(l.dir, "dev.db"))
	change := `sqlite3 dev.db "update t set a = randomblob(1000) where rowid = 1 + $RANDOM * 15"; grep VmHWM /proc/$(awk '/^PPid/ { print $2 }' /proc/$PPID/status)/status >peak`
	each := own.looped(own.session("--rules", "../large.toml"), 20, "", "bash", "-c", change)()
	stored := must(strconv.ParseFloat(strings.Fields(own.shell("du -sk " + state))[0], 64)) * 1024
	peak := must(strconv.Atoi(strings.Fields(own.shell("cat peak"))[1]))
	figure(fmt.Sprintf("Twenty small changes to a %d MB database", megabytes),
		fmt.Sprintf("%.2f times its size stored; %s each; %d MB of memory", stored/float64(size.Size), short(each), peak>>10))
	own.shell("rm -rf dev.db " + state)
}
