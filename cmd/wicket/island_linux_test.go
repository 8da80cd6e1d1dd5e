package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/net/dns/dnsmessage"

	"wicket/internal/testkit"
)

// On the island every name leads to one server, as many do behind one front end. A name that starts with "six." has only an IPv6 address.
const (
	islandSite, islandSite6 = "192.0.2.10", "2001:db8::10"
	islandResolver          = "192.0.2.53"
)

// island runs a command in a network with no way out, and writes all that its servers receive to a file.
var island = testkit.NewRole("island", func(args []string) error {
	setUp := fmt.Sprintf(`ip link set lo up; ip address add %s dev lo; ip address add %s dev lo; ip address add %s dev lo
		printf 'nameserver %[3]s\nsearch corp.example\n' >"$0.resolv"; mount --bind "$0.resolv" /etc/resolv.conf`, islandSite, islandSite6, islandResolver)
	shell := exec.Command("sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; "+setUp, args[0])
	if out, err := shell.CombinedOutput(); err != nil {
		return fmt.Errorf("making the island: %w: %s", err, out)
	}
	received, err := os.OpenFile(args[0], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	err = errors.Join(
		serveDatagrams(islandResolver+":53", received, answerName), serveDatagrams(":9999", received, func([]byte) []byte { return []byte("served\n") }),
		serveStreams(islandResolver+":53", received, answerNames), serveStreams(":80", received, answerRequests), serveStreams(":8080", received, answerRequests),
		serveStreams(":1080", received, answerAsSOCKS),
	)
	if err != nil {
		return err
	}
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
})

// moveToIsland has a command run there, in a user namespace, which needs no privilege.
func (p *player) moveToIsland(cmd *exec.Cmd) {
	user, group := os.Getuid(), os.Getgid()
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS, Setsid: true}
	if cmd.SysProcAttr != nil {
		user, group = int(cmd.SysProcAttr.Credential.Uid), int(cmd.SysProcAttr.Credential.Gid)
		attr.Credential, attr.GidMappingsEnableSetgroups = &syscall.Credential{}, true
	}
	attr.UidMappings, attr.GidMappings = []syscall.SysProcIDMap{{HostID: user, Size: 1}}, []syscall.SysProcIDMap{{HostID: group, Size: 1}}
	cmd.Args = island.Argv(p.t, append([]string{p.receivedFile()}, cmd.Args...)...)
	cmd.Path, cmd.SysProcAttr = cmd.Args[0], attr
	trial := exec.Command("true")
	trial.SysProcAttr = attr
	if err := trial.Run(); err != nil {
		testkit.Lacks(p.t, "no user namespaces: ", err)
	}
}

func serveDatagrams(address string, received io.Writer, answer func([]byte) []byte) error {
	conn, err := net.ListenPacket("udp", address)
	go func() {
		for buffer := make([]byte, 4096); err == nil; {
			n, from, _ := conn.ReadFrom(buffer)
			_, _ = received.Write(buffer[:n])
			_, _ = conn.WriteTo(answer(buffer[:n]), from)
		}
	}()
	return err
}

func serveStreams(address string, received io.Writer, serve func(*bufio.Reader, io.Writer)) error {
	listener, err := net.Listen("tcp", address)
	go func() {
		for err == nil {
			if conn, err := listener.Accept(); err == nil {
				go func() {
					defer conn.Close()
					serve(bufio.NewReader(io.TeeReader(conn, received)), conn)
				}()
			}
		}
	}()
	return err
}

func answerName(query []byte) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil || len(m.Questions) != 1 {
		return nil
	}
	q := m.Questions[0]
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: 60}
	switch name := q.Name.String(); {
	case strings.HasPrefix(name, "missing."):
		m.RCode = dnsmessage.RCodeNameError
	case strings.HasPrefix(name, "six.") && q.Type == dnsmessage.TypeAAAA:
		m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AAAAResource{AAAA: [16]byte(net.ParseIP(islandSite6))}}}
	case !strings.HasPrefix(name, "six.") && q.Type == dnsmessage.TypeA:
		m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte(net.ParseIP(islandSite).To4())}}}
	}
	answer, _ := m.Pack()
	return answer
}

func answerNames(from *bufio.Reader, to io.Writer) {
	for size := uint16(0); binary.Read(from, binary.BigEndian, &size) == nil; {
		query := make([]byte, size)
		_, _ = io.ReadFull(from, query)
		answer := answerName(query)
		_, _ = to.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}
}

// answerRequests is a web server, and a proxy that plays every host itself.
func answerRequests(from *bufio.Reader, to io.Writer) {
	for {
		request, err := http.ReadRequest(from)
		if err != nil {
			return
		}
		if request.Method == http.MethodConnect {
			_, _ = io.WriteString(to, "HTTP/1.1 200 OK\r\n\r\n")
			continue
		}
		_, _ = io.Copy(io.Discard, request.Body)
		_, _ = io.WriteString(to, "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nserved\n")
		if request.Close {
			return
		}
	}
}

// answerAsSOCKS takes a request by name.
func answerAsSOCKS(from *bufio.Reader, to io.Writer) {
	skip := func(fixed, after int) {
		_, _ = from.Discard(fixed)
		size, _ := from.ReadByte()
		_, _ = from.Discard(int(size) + after)
	}
	skip(1, 0)
	_, _ = to.Write([]byte{5, 0})
	skip(4, 2)
	_, _ = to.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	answerRequests(from, to)
}
