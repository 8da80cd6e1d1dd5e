package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const site = "192.0.2.10"

var networkVerbs = map[string]func(args []string){"serve": serve, "client": client}

// networks times a client in a network of its own, which has no way out. It needs unshare, ip and Python.
func networks(l *lab) {
	l.write("../resolv.conf", "nameserver "+site+"\n")
	l.write("lookup.py", `import socket, statistics, time
def once():
    start = time.perf_counter_ns()
    socket.getaddrinfo("docs.example.org", None)
    return time.perf_counter_ns() - start
print(int(statistics.median(once() for _ in range(500))))
`)
	setUp := "ip link set lo up; ip address add " + site + ` dev lo; mount --bind ../resolv.conf /etc/resolv.conf; exec "$@"`
	island := []string{"unshare", "--map-root-user", "--net", "--mount", "sh", "-ec", setUp, "sh", l.self, "serve"}
	timeOf := func(argv ...string) timer {
		return func() time.Duration {
			return time.Duration(must(strconv.ParseInt(strings.TrimSpace(output(l.command(slices.Concat(island, argv)...))), 10, 64)))
		}
	}
	for _, c := range []struct{ work, script string }{
		{"A connection", l.self + " client connect"}, {"The same by a holder, to a host in `.env`", ". ./.env.site; " + l.self + " client connect"},
		{"A look-up by glibc", "python3 lookup.py"}, {"Sending 1 GB", l.self + " client send"},
		{"Sending 1 GB through a proxy", "http_proxy=http://" + site + ":80 " + l.self + " client send"},
	} {
		l.write(".env.site", "SITE=http://"+site+"\nAPI_TOKEN=tk_4Gh8Zq2Lm5Xw9Rb7\n")
		compare(c.work, 5, timeOf(l.wicket, "-c", c.script), bare, timeOf("bash", "-c", c.script))
	}
	l.shell("rm lookup.py .env.site")
}

// serve answers every name with the site's address and discards what is sent there, while a command runs.
func serve(argv []string) {
	names, streams := must(net.ListenPacket("udp", site+":53")), must(net.Listen("tcp", site+":80"))
	go func() {
		for query := make([]byte, 512); ; {
			n, from, err := names.ReadFrom(query)
			check(err)
			answer := query[:n]
			answer[2], answer[3] = 0x81, 0x80
			if answer[n-3] == 1 { // an IPv4 address is asked for
				answer[7] = 1
				answer = slices.Concat(answer, []byte{0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4}, net.ParseIP(site).To4())
			}
			must(names.WriteTo(answer, from))
		}
	}()
	go func() {
		for {
			conn := must(streams.Accept())
			go func() {
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}()
		}
	}()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	check(cmd.Run())
}

// client prints the median time of a connection, or the time that a gigabyte takes.
func client(args []string) {
	rounds, block, blocks := 500, []byte(nil), 0
	if args[0] == "send" {
		rounds, block, blocks = 1, make([]byte, 1<<20), 1<<10
	}
	fmt.Println(int64(race(rounds, func() time.Duration {
		start := time.Now()
		conn := must(net.Dial("tcp", site+":80"))
		defer conn.Close()
		if blocks > 0 {
			must(io.WriteString(conn, "CONNECT docs.example.org:443 HTTP/1.1\r\n\r\n"))
		}
		for range blocks {
			must(conn.Write(block))
		}
		return time.Since(start)
	})[0]))
}
