package probe

// content tells binary output from text by how it starts.
type content struct {
	seen, nuls, controls int
}

// foreign reports whether UTF-8 never has this byte.
func foreign(b byte) bool { return b > 0xF4 }

// Write never fails.
func (c *content) Write(p []byte) (int, error) {
	const sample = 1024
	for _, b := range p[:min(len(p), sample-c.seen)] {
		c.seen++
		switch {
		case b == 0:
			c.nuls++
		case b < '\a', b > '\r' && b < 0x1B, foreign(b):
			c.controls++
		}
	}
	return len(p), nil
}

// binary needs more than a stray byte, which would be an easy way to avoid a mark.
func (c *content) binary() bool {
	return c.nuls > 0 && c.controls > 2 || c.controls > 16 && c.controls*32 > c.seen || c.nuls*4 > c.seen
}
