package probe

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// content tells binary output and UTF-16 from plain text by how it starts.
type content struct {
	seen, nuls, controls int
	start                uint16 // the first two bytes
}

func (c *content) see(p []byte) {
	const sample = 1024
	for _, b := range p[:min(len(p), sample-c.seen)] {
		if c.seen++; c.seen <= 2 {
			c.start = c.start<<8 | uint16(b)
		}
		switch {
		case b == 0:
			c.nuls++
		case b < '\a', b > '\r' && b < 0x1B, b > 0xF4:
			c.controls++
		}
	}
}

// binary needs more than a stray byte, which would be an easy way to avoid a mark.
func (c *content) binary() bool {
	return c.nuls > 0 && c.controls > 2 || c.controls > 16 && c.controls*32 > c.seen || c.nuls*4 > c.seen
}

// utf16 returns the encoding that a byte order mark names, or nil.
func (c *content) utf16() encoding.Encoding {
	switch c.start {
	case 0xFFFE:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case 0xFEFF:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
