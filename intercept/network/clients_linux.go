package network

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Clients returns the processes of this machine whose connections a server has accepted. One that cannot be found is 0.
func Clients(server int) (pids []int) {
	own := socketsOf(strconv.Itoa(server))
	peers := append(unixPeers(own), tcpPeers(own)...)
	if len(peers) == 0 {
		return nil
	}
	found := map[string]bool{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		for inode := range socketsOf(filepath.Base(folder)) {
			if slices.Contains(peers, inode) {
				pids, found[inode] = append(pids, pid), true
			}
		}
	}
	if slices.ContainsFunc(peers, func(inode string) bool { return !found[inode] }) {
		pids = append(pids, 0)
	}
	return pids
}

// socketsOf returns the inodes of a process's sockets.
func socketsOf(pid string) map[string]bool {
	inodes, folder := map[string]bool{}, "/proc/"+pid+"/fd/"
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		link, _ := os.Readlink(folder + entry.Name())
		if inode, isSocket := strings.CutPrefix(link, "socket:["); isSocket {
			inodes[strings.TrimSuffix(inode, "]")] = true
		}
	}
	return inodes
}

// tcpPeers reads the tables of proc_net(5). A socket that was accepted has a listener's port.
func tcpPeers(own map[string]bool) (peers []string) {
	const local, remote, state, inode, established, listening = 1, 2, 3, 9, "01", "0A"
	port := func(address string) string { return address[strings.IndexByte(address, ':')+1:] }
	var accepted [][2]string
	listeners, byPorts := map[string]bool{}, map[[2]string]string{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			switch row := strings.Fields(line); {
			case len(row) <= inode:
			case row[state] == listening && own[row[inode]]:
				listeners[port(row[local])] = true
			case row[state] == established && own[row[inode]]:
				accepted = append(accepted, [2]string{port(row[remote]), port(row[local])})
			case row[state] == established:
				byPorts[[2]string{port(row[local]), port(row[remote])}] = row[inode]
			}
		}
	}
	for _, ports := range accepted {
		if listeners[ports[1]] {
			peers = append(peers, byPorts[ports])
		}
	}
	return peers
}

// unixPeers asks sock_diag(7). A socket that was accepted has its listener's name.
func unixPeers(own map[string]bool) (peers []string) {
	const showName, showPeer, nameAttribute, peerAttribute, replySize, established = 1, 4, 0, 2, 16, 1
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	for inode := range own {
		number, _ := strconv.ParseUint(inode, 10, 32)
		request, _ := binary.Append(nil, binary.NativeEndian, struct {
			unix.NlMsghdr
			Family              uint8
			_                   [3]uint8
			States, Inode, Show uint32
			Cookie              uint64
		}{
			NlMsghdr: unix.NlMsghdr{Len: unix.SizeofNlMsghdr + 24, Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST},
			Family:   unix.AF_UNIX, States: ^uint32(0), Inode: uint32(number), Show: showName | showPeer, Cookie: ^uint64(0),
		})
		reply := make([]byte, 512)
		if _, err := unix.Write(fd, request); err != nil {
			return nil
		}
		n, _ := unix.Read(fd, reply)
		messages, _ := syscall.ParseNetlinkMessage(reply[:max(n, 0)])
		if len(messages) == 0 || messages[0].Header.Type != unix.SOCK_DIAG_BY_FAMILY || messages[0].Data[2] != established {
			continue
		}
		if attributes := messages[0].Data[replySize:]; attribute(attributes, nameAttribute) != nil {
			peer := append(attribute(attributes, peerAttribute), 0, 0, 0, 0) // a client that has gone has no inode
			peers = append(peers, strconv.FormatUint(uint64(binary.NativeEndian.Uint32(peer)), 10))
		}
	}
	return peers
}
