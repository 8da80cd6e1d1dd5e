package terminal

import (
	"bytes"
	"io"
)

// An annotator puts lines of its own between those of the program.
type annotator struct {
	writer  io.Writer
	out     descriptor
	program []byte // the program's output that writer has yet to pass on
}

// Annotate sends the program's output through a writer that may add lines to it,
// but holds nothing back. A full-screen program's output is left alone. The writer
// must not call the Host. If it is an io.Closer, Close closes it after the last output.
func (h *Host) Annotate(wrap func(io.Writer) io.Writer) {
	h.output.Lock()
	defer h.output.Unlock()
	a := &annotator{out: h.out}
	a.writer, h.output.annotator = wrap(a), a
}

// Write gives added lines the carriage returns that a raw terminal needs.
func (a *annotator) Write(data []byte) (int, error) {
	if rest, theirs := bytes.CutPrefix(a.program, data); theirs {
		a.program = rest
		return a.out.Write(data)
	}
	_, err := a.out.Write(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
	return len(data), err
}

func (a *annotator) relay(t *tracker, data []byte) {
	for len(data) > 0 {
		screen, n := t.modes.alternate, 0
		for n < len(data) && t.modes.alternate == screen {
			n += t.step(data[n:])
		}
		if screen == 0 {
			a.program = data[:n]
			_, _ = a.writer.Write(data[:n])
		} else {
			_, _ = a.out.Write(data[:n])
		}
		data = data[n:]
	}
}

func (a *annotator) close() {
	if closer, ok := a.writer.(io.Closer); ok {
		_ = closer.Close()
	}
}
