package main

import "testing"

func TestRunJoinsASessionThatOnlyADaemonKeepsAlive(t *testing.T) {
	d := newDesk(t)
	d.Write("src/agent.sh", "(while test -e dist/app.js; do sleep .1; done) >/dev/null 2>&1 &\nbash -c 'rm -r notes'\n")
	defer d.Shell("rm dist/app.js")
	d.exits(73, "run", "--", "perl", "-e", `exec "bash", "src/agent.sh"`)
	id := d.waiting()
	d.holds(d.exits(0, "report"), "wicket approve "+id+" --run")
	d.exits(0, "approve", id, "--run", "--yes")
	if runs := d.rows("report", "--list"); len(runs) != 1 || d.Exists("notes") {
		t.Errorf("the run is no part of the session that asked: %+v", runs)
	}
}

func TestAProgramsDiscardShowsOnlyWhatWouldGo(t *testing.T) {
	d := newDesk(t)
	d.Shell("echo mine >>src/app.py")
	d.exits(73, "run", "--", "perl", "-e", `exec "git", "restore", "src/app.py"`)
	d.holds(d.exits(0, "show", d.waiting()), "src/app.py  +0 -1")
}
