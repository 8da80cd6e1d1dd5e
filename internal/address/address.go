// Package address reads URLs, user@host:path, host:port and "host=… port=…" connection strings,
// as people write them: net/url refuses most, such as any with an unescaped password.
package address

import (
	"net"
	"net/netip"
	"strings"
)

// parts are the pieces of an address, which add up to the whole.
type parts struct {
	before string // the scheme and "://", or the settings before the host
	login  string // with its "@"
	server string // the host and port
	after  string
}

func split(text string) (p parts) {
	rest := text
	if scheme, afterScheme, isURL := strings.Cut(text, "://"); isURL {
		p.before, rest = scheme+"://", afterScheme
	} else {
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || r == ';' }) {
			key, value, _ := strings.Cut(field, "=")
			if strings.EqualFold(key, "host") || strings.EqualFold(key, "server") {
				p.before, rest = text[:strings.LastIndex(text, field)+len(field)-len(value)], value
			}
		}
	}
	// People leave a database's password unescaped, but a path or a query may hold an @ too.
	authority, _, _ := strings.Cut(rest, "?")
	at := strings.LastIndexByte(authority, '@')
	if at >= 0 && strings.ContainsAny(authority[:at], `/#\`) && (strings.HasPrefix(p.before, "http") || !startsWithPassword(authority[:at])) {
		at = strings.LastIndexByte(authority[:strings.IndexAny(authority, `/#\`)], '@')
	}
	p.login, authority = authority[:at+1], authority[at+1:]
	p.server = authority[:strings.IndexAny(authority+"/", "/#,;)")]
	p.after = text[len(p.before)+len(p.login)+len(p.server):]
	return p
}

// startsWithPassword tells "user:pa/ss" from "host:8080/path".
func startsWithPassword(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	_, after, ok := strings.Cut(first, ":")
	return ok && strings.Trim(after, "0123456789") != ""
}

// HostPort returns the host as Canonical does, and the port if one is given. The host is empty for a file or a socket.
func HostPort(text string) (host, port string) {
	server := strings.TrimPrefix(split(text).server, "tcp(")
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host = strings.Trim(server, "[]")
	}
	if strings.Trim(port, "0123456789") != "" {
		port = ""
	}
	return Canonical(host), port
}

// Canonical spells a host's name, or a glob of names, in lower case and without the dot that may end it.
func Canonical(host string) string {
	if !strings.HasSuffix(host, "..") && host != "." {
		host = strings.TrimSuffix(host, ".")
	}
	return strings.ToLower(host)
}

// Host is HostPort without the port.
func Host(text string) string {
	host, _ := HostPort(text)
	return host
}

// Path returns what follows the host and port, without any query.
func Path(text string) string {
	p := split(text)
	if _, file, _ := strings.Cut(p.server, ":"); p.before+p.after == "" && p.server != "" && p.server[0] != '[' && strings.Trim(file, "0123456789") != "" {
		return file // scp's host:file
	}
	path, _, _ := strings.Cut(p.after, "?")
	return path
}

// IsRemote reports whether a word is a URL or host:path.
func IsRemote(word string) bool {
	host, _, ok := strings.Cut(word, ":")
	return ok && host != "" && !strings.Contains(host, "/")
}

// Login returns where the user and password stand, without their "@".
func Login(text string) (start, end int) {
	p := split(text)
	return len(p.before), len(p.before) + max(len(p.login)-1, 0)
}

// MaskPassword puts mask in place of a URL's password.
func MaskPassword(text, mask string) string {
	p := split(text)
	user, _, hasPassword := strings.Cut(p.login, ":")
	if !hasPassword || p.before == "" {
		return text
	}
	return p.before + user + ":" + mask + "@" + p.server + p.after
}

// WithoutLogin drops a URL's user too, which may be a token.
func WithoutLogin(text string) string {
	if p := split(text); p.before != "" {
		return p.before + p.server + p.after
	}
	return text
}

// IsNearby reports whether a host is this machine or has a private address, so that a key may go to it unencrypted.
func IsNearby(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsPrivate())
}
