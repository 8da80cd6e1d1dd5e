package kernel

import "testing"

func TestPacerTellsNestedProgramsFromParallelOnes(t *testing.T) {
	for name, c := range map[string]struct {
		caller     func(call uint32) uint32
		sequential bool
	}{
		"one search":           {func(uint32) uint32 { return 7 }, true},
		"a shell's children":   {func(i uint32) uint32 { return 1 + i%2*(100+i) }, true},
		"make, gcc, cc1, as":   {func(i uint32) uint32 { return 1 + []uint32{0, 1, 2, 1, 3, 1}[i%6]*(1000+i/6) }, true},
		"two compilers":        {func(i uint32) uint32 { return 1 + i/10%2 }, false},
		"four compilers, even": {func(i uint32) uint32 { return 1 + i%4 }, false},
	} {
		var p pacer
		for i := range uint32(paceWindow) {
			if sequential, decided := p.note(c.caller(i)); decided != (i == paceWindow-1) || decided && sequential != c.sequential {
				t.Errorf("%s: call %d gave %v, %v", name, i, sequential, decided)
			}
		}
	}
}
