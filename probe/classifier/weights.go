package classifier

import (
	_ "embed"
	"encoding/binary"
	"strings"
	"sync"

	"wicket/probe/vocabulary"
)

// weights holds the gate's rows, the student's rows, and then the layers. The
// rows are nearly all of it, and are used in place. train/export.py writes it.
//
//go:embed weights.bin
var weights string

const (
	studentRowsAt = vocabulary.Size * lanes
	layersAt      = studentRowsAt + vocabulary.Size*width
)

// bars say how scores are joined, and at which things happen. The trainer sets them.
type bars struct {
	Gate, Student, Suspect               float32 // to pass the gate, to reach the student, and to be marked
	GateShare, StudentShare              float32
	CarryShare, CarryFloor, CarryCeiling float32
}

// layers is how the end of the weights is laid out.
type layers struct {
	Bars    bars
	Gate    gate
	Student studentLayers
}

type model struct {
	bars    bars
	gate    gate
	student student
}

var builtin = sync.OnceValue(func() *model {
	var l layers
	if err := binary.Read(strings.NewReader(weights[layersAt:]), binary.LittleEndian, &l); err != nil {
		panic(err) // a test reads the same bytes
	}
	return &model{l.Bars, l.Gate, newStudent(&l.Student)}
})

// Warm prepares the layers.
func Warm() { builtin() }
