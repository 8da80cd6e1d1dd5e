package network

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// DNSPort is where names are asked for.
const DNSPort = 53

const answerTimeout = 3 * time.Second

// A Query is a message to a name server.
type Query struct {
	Message []byte
	// Name is empty if the message asks about no other host: it is about an address or this machine, or it is no query.
	Name         string
	forAddresses bool
}

// ReadQuery reads a message to a name server.
func ReadQuery(message []byte) Query {
	var parser dnsmessage.Parser
	_, _ = parser.Start(message) // then there is no question either
	question, err := parser.Question()
	q := Query{Message: message, forAddresses: question.Type == dnsmessage.TypeA || question.Type == dnsmessage.TypeAAAA}
	if err != nil {
		return q
	}
	name := asWritten(strings.TrimSuffix(question.Name.String(), "."))
	// A service's records stand under its host's name: _mongodb._tcp.db.example.com.
	for question.Type == dnsmessage.TypeSRV && strings.HasPrefix(name, "_") && strings.Contains(name, ".") {
		_, name, _ = strings.Cut(name, ".")
	}
	if name != ownName() && !strings.HasSuffix(name, ".in-addr.arpa") && !strings.HasSuffix(name, ".ip6.arpa") {
		// Whatever else a name may hold would be read as a port, a path or a user.
		q.Name = strings.Map(func(r rune) rune {
			if r == '.' || r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
				return r
			}
			return '_'
		}, name)
	}
	return q
}

// Learn puts the same query to the same server, since the program's own answer goes to it unseen. It returns at once.
func (n *Names) Learn(q Query, server netip.AddrPort) {
	if q.Name == "" || !q.forAddresses {
		return
	}
	answered := n.lookingUp(q.Name)
	go func() {
		answer := make([]byte, 4096)
		size := 0
		if conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server)); err == nil {
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(answerTimeout))
			_, _ = conn.Write(q.Message)
			size, _ = conn.Read(answer) // with no answer, no address is learnt
		}
		answered(readAnswer(answer[:size]))
	}()
}

func readAnswer(message []byte) (addresses []netip.Addr, denied bool) {
	var parser dnsmessage.Parser
	header, _ := parser.Start(message)
	_ = parser.SkipAllQuestions()
	for {
		record, err := parser.Answer()
		if err != nil {
			return addresses, header.RCode == dnsmessage.RCodeNameError
		}
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			addresses = append(addresses, netip.AddrFrom4(body.A))
		case *dnsmessage.AAAAResource:
			addresses = append(addresses, netip.AddrFrom16(body.AAAA).Unmap())
		}
	}
}

// RelayQueries stands between a program and a name server over TCP, until either ends or a query is not allowed.
func (n *Names) RelayQueries(program, server io.ReadWriter, allows func(Query) bool) {
	for queries := bufio.NewReader(program); ; {
		message := readFramed(queries)
		if message == nil {
			return
		}
		q := ReadQuery(message[2:])
		if !allows(q) {
			return
		}
		_, _ = server.Write(message) // then no answer comes
		answer := readFramed(server)
		if answer == nil {
			return
		}
		if q.Name != "" && q.forAddresses {
			n.lookingUp(q.Name)(readAnswer(answer[2:]))
		}
		if _, err := program.Write(answer); err != nil {
			return
		}
	}
}

// readFramed returns a message with the two bytes of its length, or nil.
func readFramed(from io.Reader) []byte {
	message := make([]byte, 2)
	if _, err := io.ReadFull(from, message); err != nil {
		return nil
	}
	message = append(message, make([]byte, binary.BigEndian.Uint16(message))...)
	if _, err := io.ReadFull(from, message[2:]); err != nil {
		return nil
	}
	return message
}
