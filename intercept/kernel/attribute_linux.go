package kernel

import (
	"encoding/binary"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
)

// setAttribute answers the setting of an extended attribute. An access control list is a change of mode.
func (c *trap) setAttribute() error {
	follow := !c.shape.noFollow && c.arg(c.shape.flags)&unix.AT_SYMLINK_NOFOLLOW == 0
	name, err := c.memory.pathAt(c.arg(c.shape.value))
	if err != nil {
		return err
	}
	if name != "system.posix_acl_access" && name != "system.posix_acl_default" {
		return c.touch(follow)
	}
	address, size := c.arg(c.shape.value+1), c.arg(c.shape.value+2)
	if c.number == unix.SYS_SETXATTRAT { // they are in struct xattr_args
		var args [12]byte
		if err := c.memory.read(address, args[:]); err != nil {
			return err
		}
		address, size = binary.LittleEndian.Uint64(args[:]), uint64(binary.LittleEndian.Uint32(args[8:]))
	}
	const largest = 64 << 10 // XATTR_SIZE_MAX
	if size > largest {
		return unix.E2BIG
	}
	if size == 0 { // removes the list
		return c.touch(follow)
	}
	list := make([]byte, size)
	if err := c.memory.read(address, list); err != nil {
		return err
	}
	return c.changeOne(action.Effect{Op: action.Chmod, Mode: new(modeOf(list))}, follow)
}

// modeOf returns the mode that gives as much as a list of acl(5) does. What it gives to a named user or group, it gives to others.
func modeOf(list []byte) fs.FileMode {
	const version, entrySize = 4, 8
	const owner, namedUser, group, namedGroup, mask, others = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20
	rights := map[uint16]fs.FileMode{}
	for entry := range slices.Chunk(list[min(version, len(list)):], entrySize) {
		if len(entry) == entrySize {
			rights[binary.LittleEndian.Uint16(entry)] |= fs.FileMode(entry[2] & 7)
		}
	}
	limit, masked := rights[mask]
	if !masked {
		limit = rights[group]
	}
	return rights[owner]<<6 | limit<<3 | rights[others] | (rights[namedUser]|rights[namedGroup])&limit
}
