package kernel

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pageSize     = 4096
	maxArguments = 8 << 20 // past the most that the kernel would accept
)

// A memory reads a caller's memory. Its buffers are reused, so it belongs to the receiver.
type memory struct {
	tid   uint32
	word  uint64 // the size of the caller's pointers
	path  [unix.PathMax]byte
	pages map[uint64]*[pageSize]byte
	spare []*[pageSize]byte
}

func (m *memory) transfer(call uintptr, address uint64, buffer []byte) error {
	local := unix.Iovec{Base: &buffer[0], Len: uint64(len(buffer))}
	remote := unix.RemoteIovec{Base: uintptr(address), Len: len(buffer)}
	n, _, errno := unix.RawSyscall6(call, uintptr(m.tid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno != 0 {
		return errno
	} else if int(n) != len(buffer) {
		return unix.EFAULT
	}
	return nil
}

func (m *memory) read(address uint64, buffer []byte) error {
	return m.transfer(unix.SYS_PROCESS_VM_READV, address, buffer)
}

func (m *memory) write(address uint64, buffer []byte) error {
	return m.transfer(unix.SYS_PROCESS_VM_WRITEV, address, buffer)
}

// pathAt reads a path. No read crosses a page, since the next may not be mapped.
func (m *memory) pathAt(address uint64) (string, error) {
	const usualPath = 256
	for size := 0; size < len(m.path); {
		next := m.path[size:min(size+usualPath, size+pageSize-int((address+uint64(size))%pageSize), len(m.path))]
		if err := m.read(address+uint64(size), next); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(next, 0); end >= 0 {
			return string(m.path[:size+end]), nil
		}
		size += len(next)
	}
	return "", unix.ENAMETOOLONG
}

// listsAt reads the arguments and environment of an exec. Their strings share a few pages, each read once.
func (m *memory) listsAt(argvAddress, envAddress uint64) (argv, env []string, err error) {
	defer m.forgetPages()
	argv, err = m.listAt(argvAddress)
	if err == nil {
		env, err = m.listAt(envAddress)
	}
	return argv, env, err
}

func (m *memory) listAt(address uint64) ([]string, error) {
	var text []byte
	var ends []int
	for ; address != 0; address += m.word {
		var pointer [8]byte
		for got := 0; got < int(m.word); {
			rest, err := m.from(address + uint64(got))
			if err != nil {
				return nil, err
			}
			got += copy(pointer[got:m.word], rest)
		}
		at := binary.LittleEndian.Uint64(pointer[:])
		if at == 0 {
			break
		}
		for ended := false; !ended; {
			rest, err := m.from(at)
			if err != nil {
				return nil, err
			} else if len(text)+8*len(ends) > maxArguments {
				return nil, unix.E2BIG
			}
			rest, _, ended = bytes.Cut(rest, []byte{0})
			text = append(text, rest...)
			at += uint64(len(rest))
		}
		ends = append(ends, len(text))
	}
	whole, list, start := string(text), make([]string, len(ends)), 0
	for i, end := range ends {
		list[i], start = whole[start:end], end
	}
	return list, nil
}

// from returns the caller's memory from an address to the end of its page.
func (m *memory) from(address uint64) ([]byte, error) {
	start := address &^ (pageSize - 1)
	page := m.pages[start]
	if page == nil {
		if last := len(m.spare) - 1; last >= 0 {
			page, m.spare = m.spare[last], m.spare[:last]
		} else {
			page = new([pageSize]byte)
		}
		if err := m.read(start, page[:]); err != nil {
			return nil, err
		}
		m.pages[start] = page
	}
	return page[address-start:], nil
}

func (m *memory) forgetPages() {
	const keptPages = 32
	for _, page := range m.pages {
		if len(m.spare) < keptPages {
			m.spare = append(m.spare, page)
		}
	}
	clear(m.pages)
}

// wordsAt reads pointers, or integers of their size.
func (m *memory) wordsAt(address, count uint64) ([]uint64, error) {
	if count == 0 {
		return nil, nil
	}
	raw, words := make([]byte, m.word*count+8), make([]uint64, count)
	err := m.read(address, raw[:m.word*count])
	for i := range count {
		words[i] = binary.LittleEndian.Uint64(raw[m.word*i:]) & (1<<(8*m.word) - 1)
	}
	return words, err
}
