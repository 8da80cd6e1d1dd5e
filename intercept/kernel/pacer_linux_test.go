package kernel

import "testing"

func TestPacerTellsNestedProgramsFromParallelOnes(t *testing.T) {
	childOf := func(parent *thread) *thread {
		return &thread{process: &process{pid: 1, ancestors: parent.process.lineage()}}
	}
	build := &thread{process: &process{pid: 1}}
	first, second, worker := childOf(build), childOf(build), &thread{process: build.process}
	first.process.pid, second.process.pid = 2, 3
	compiler, ended := childOf(first), childOf(first)
	compiler.process.pid, ended.process.pid = 4, 5
	for name, c := range map[string]struct {
		turns      []*thread
		turn       int
		sequential bool
	}{
		"one search":                  {[]*thread{first}, 1, true},
		"a build, one job at a time":  {[]*thread{build, first, build, ended, compiler, nil, first}, 1, true},
		"two jobs, in long turns":     {[]*thread{compiler, second}, 200, false},
		"a task that changes threads": {[]*thread{build, worker}, 50, true},
		"threads side by side":        {[]*thread{build, worker}, 2, false},
	} {
		var p pacer
		for i := range paceWindow {
			sequential, decided := p.note(c.turns[i/c.turn%len(c.turns)], func(p *process) bool { return p != ended.process })
			if decided != (i == paceWindow-1) || decided && sequential != c.sequential {
				t.Errorf("%s: call %d gave %v, %v", name, i, sequential, decided)
			}
		}
	}
}
