package network

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/address"
)

// IsProxy reports whether an environment names a server as its proxy. The names are those that led to it.
func IsProxy(env []string, server netip.AddrPort, names []string) bool {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if len(name) < len("_proxy") || !strings.EqualFold(name[len(name)-len("_proxy"):], "_proxy") || strings.EqualFold(name, "no_proxy") || strings.HasPrefix(value, "https:") {
			continue
		}
		host, port := address.HostPort(value)
		isPort := port == strconv.Itoa(int(server.Port())) || port == "" && (server.Port() == 80 || server.Port() == 1080)
		isNamed := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, asWritten(host)) })
		if isPort && (isNamed || host == server.Addr().String() || host == "localhost" && server.Addr().IsLoopback()) {
			return true
		}
	}
	return false
}

// RelayToProxy passes on what a program says to an HTTP or SOCKS proxy, each request once its host and port are allowed.
// Then it counts the bytes that go there.
func RelayToProxy(program, proxy *net.TCPConn, allows func(target string) bool, sent func(target string, bytes int64)) {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = io.Copy(program, proxy)
		_ = program.CloseWrite()
	}()
	from := bufio.NewReaderSize(program, longestHead)
	for {
		r, ok := readRequest(from, proxy)
		if !ok {
			break
		}
		if !allows(r.target) {
			return
		}
		_, _ = proxy.Write(r.head)
		if r.body >= 0 {
			count, _ := io.CopyN(proxy, from, r.body)
			sent(r.target, int64(len(r.head))+count)
			continue
		}
		count, _ := from.WriteTo(proxy)
		sent(r.target, count)
		break
	}
	_ = proxy.CloseWrite()
	<-answered
}

const longestHead = 64 << 10

// A request is the start of one that names a destination.
type request struct {
	head   []byte
	target string
	body   int64 // negative if all that follows goes to the target
}

func readRequest(from *bufio.Reader, proxy io.Writer) (r request, ok bool) {
	first, err := from.Peek(1)
	switch {
	case err != nil:
		return r, false
	case first[0] == 4:
		return readSOCKS4(from)
	case first[0] == 5:
		return readSOCKS5(from, proxy)
	}
	for !bytes.HasSuffix(r.head, []byte("\n\r\n")) && !bytes.HasSuffix(r.head, []byte("\n\n")) {
		line, err := from.ReadSlice('\n')
		if err != nil || len(r.head) > longestHead {
			return r, false
		}
		r.head = append(r.head, line...)
	}
	parsed, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(r.head)))
	if err != nil {
		return r, false
	}
	host, port := address.HostPort(parsed.Host)
	r.target, r.body = net.JoinHostPort(host, cmp.Or(port, map[string]string{"https": "443"}[parsed.URL.Scheme], "80")), parsed.ContentLength
	if parsed.Method == http.MethodConnect || parsed.Header.Get("Upgrade") != "" {
		r.body = -1
	}
	return r, true
}

// A taker reads the fields of a message whose length they give. After an error they are all zero.
type taker struct {
	from  *bufio.Reader
	taken []byte
	err   error
}

func (t *taker) take(count int) []byte {
	field := make([]byte, count)
	if t.err == nil {
		_, t.err = io.ReadFull(t.from, field)
	}
	t.taken = append(t.taken, field...)
	return field
}

func (t *taker) counted() []byte { return t.take(int(t.take(1)[0])) }

func (t *taker) untilZero() (text []byte) {
	for c := t.take(1)[0]; c != 0 && len(text) < 255; c = t.take(1)[0] {
		text = append(text, c)
	}
	return text
}

func (t *taker) request(host string, port []byte) (request, bool) {
	return request{t.taken, net.JoinHostPort(host, strconv.Itoa(int(binary.BigEndian.Uint16(port)))), -1}, t.err == nil
}

func readSOCKS4(from *bufio.Reader) (request, bool) {
	t := &taker{from: from}
	fixed := t.take(8)
	t.untilZero()
	if bytes.HasPrefix(fixed[4:], []byte{0, 0, 0}) {
		return t.request(string(t.untilZero()), fixed[2:])
	}
	return t.request(net.IP(fixed[4:]).String(), fixed[2:])
}

// readSOCKS5 passes on the greeting and any login, which the proxy answers before the request comes.
func readSOCKS5(from *bufio.Reader, proxy io.Writer) (request, bool) {
	const loginVersion, ipv4, ipv6 = 1, 1, 4
	t := &taker{from: from}
	t.take(1)
	t.counted()
	_, _ = proxy.Write(t.taken)
	if next, _ := from.Peek(1); bytes.Equal(next, []byte{loginVersion}) {
		t.taken = nil
		t.take(1)
		t.counted()
		t.counted()
		_, _ = proxy.Write(t.taken)
	}
	t.taken = nil
	var host string
	switch kind := t.take(4)[3]; kind {
	case ipv4:
		host = net.IP(t.take(net.IPv4len)).String()
	case ipv6:
		host = net.IP(t.take(net.IPv6len)).String()
	default:
		host = string(t.counted())
	}
	return t.request(host, t.take(2))
}
