package kernel

import (
	"slices"

	"wicket/intercept/network"
	"wicket/internal/action"
)

// A datagram is a message that names its own destination.
type datagram struct {
	socketAddress
	size  int64
	query network.Query // if it goes to a name server's port
}

// send judges the messages of a socket that is not connected.
func (c *trap) send() error {
	sent, err := c.datagrams()
	if err != nil {
		return err
	} else if sent == nil {
		return c.proceed()
	}
	k, err := c.contact(sent[0].socketAddress)
	if err != nil {
		return err
	}
	var effects []action.Effect
	targets := make([]string, len(sent))
	for i, d := range sent {
		one := *k
		one.socketAddress = d.socketAddress
		its := one.queryEffects(d.query)
		if d.to.Port() != network.DNSPort {
			its = one.effects(k.running.names.Of(d.to.Addr(), true), true)
		}
		for _, effect := range its {
			targets[i] = effect.Target
			if !slices.Contains(effects, effect) {
				effects = append(effects, effect)
			}
		}
	}
	if effects == nil {
		return c.proceed()
	}
	k.release(k.running.action(k.pid, effects), func() {
		for i, d := range sent {
			if d.query.Name != "" && k.sharesNetwork() {
				k.running.names.Learn(d.query, d.withZone())
			}
			if targets[i] != "" {
				k.reached(targets[i], d.size)
			}
		}
	})
	return nil
}

// datagrams returns the call's messages that leave this machine, or go to a name server.
func (c *trap) datagrams() (sent []datagram, err error) {
	add := func(name uint64, nameSize int, pieces func() ([]uint64, error)) error {
		to, err := c.readAddress(name, nameSize)
		if err != nil || !to.to.IsValid() || to.to.Addr().IsLoopback() && to.to.Port() != network.DNSPort {
			return err
		}
		places, err := pieces()
		if err == nil {
			sent = append(sent, datagram{socketAddress: to})
			err = c.readContent(&sent[len(sent)-1], places)
		}
		return err
	}
	if c.shape.kind == sendToKind {
		err = add(c.arg(c.shape.value), int(uint32(c.arg(c.shape.value+1))), func() ([]uint64, error) { return []uint64{c.arg(2), c.arg(3)}, nil })
		return sent, err
	}
	const most, headerWords = 1024, 8 // UIO_MAXIOV, and a struct mmsghdr
	count := uint64(1)
	if c.shape.flags != 0 {
		count = min(uint64(uint32(c.arg(c.shape.flags))), most)
	}
	for i := uint64(0); i < count && err == nil; i++ {
		var header []uint64 // the name, its size, the pieces and their number
		header, err = c.memory.wordsAt(c.arg(c.shape.value)+i*headerWords*c.memory.word, 4)
		if err == nil {
			err = add(header[0], int(uint32(header[1])), func() ([]uint64, error) { return c.memory.wordsAt(header[2], 2*min(header[3], most)) })
		}
	}
	return sent, err
}

// readContent takes pairs of an address and a length.
func (c *trap) readContent(d *datagram, places []uint64) error {
	const longestQuery = 4096
	var message []byte
	for ; len(places) >= 2; places = places[2:] {
		d.size += int64(places[1])
		if size := min(places[1], uint64(longestQuery-len(message))); size > 0 && d.to.Port() == network.DNSPort {
			message = append(message, make([]byte, size)...)
			if err := c.memory.read(places[0], message[len(message)-int(size):]); err != nil {
				return err
			}
		}
	}
	if message != nil {
		d.query = network.ReadQuery(message)
	}
	return nil
}
