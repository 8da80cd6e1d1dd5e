package network

import (
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"wicket/internal/files"
)

// settings are what /etc/resolv.conf says.
type settings struct {
	servers []netip.Addr
	search  []string
}

var (
	resolverFile files.Cache[settings]
	hostsFiles   files.Cache[map[netip.Addr]string]
	ownName      = sync.OnceValue(func() string {
		name, _ := os.Hostname()
		return name
	})
)

func resolver() settings {
	return resolverFile.Get("/etc/resolv.conf", func(path string) (s settings) {
		for _, words := range wordsOf(path) {
			if server, err := netip.ParseAddr(words[1]); err == nil && words[0] == "nameserver" {
				s.servers = append(s.servers, server.WithZone(""))
			} else if words[0] == "search" || words[0] == "domain" {
				s.search = words[1:]
			}
		}
		return s
	})
}

func hostsFile() map[netip.Addr]string {
	return hostsFiles.Get("/etc/hosts", func(path string) map[netip.Addr]string {
		names := map[netip.Addr]string{}
		for _, words := range wordsOf(path) {
			if address, err := netip.ParseAddr(words[0]); err == nil && names[address] == "" {
				names[address] = words[1]
			}
		}
		return names
	})
}

// wordsOf returns the lines of a file that have two words or more.
func wordsOf(path string) (lines [][]string) {
	text, _ := files.ReadText(path)
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 {
			lines = append(lines, words)
		}
	}
	return lines
}

// IsOwnResolver reports whether an address is this machine's, or one that it is set to ask for names.
func IsOwnResolver(address netip.Addr) bool {
	return address.IsLoopback() || slices.Contains(resolver().servers, address)
}

// asWritten takes off the domain that a resolver tries after a name.
func asWritten(name string) string {
	for _, domain := range resolver().search {
		if short, ok := strings.CutSuffix(name, "."+strings.TrimSuffix(domain, ".")); ok {
			return short
		}
	}
	return name
}
