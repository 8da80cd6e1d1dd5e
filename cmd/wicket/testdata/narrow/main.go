// Narrow is built for 32 bits. It does what its arguments say, and prints each outcome.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

func main() {
	for _, step := range os.Args[1:] {
		var err error
		switch verb, target, _ := strings.Cut(step, " "); verb {
		case "write":
			err = os.WriteFile(target, []byte("narrow\n"), 0o644)
		case "delete":
			err = os.Remove(target)
		case "dial":
			_, err = net.Dial("udp", target)
		case "run":
			words := strings.Fields(target)
			err = exec.Command(words[0], words[1:]...).Run()
		}
		fmt.Printf("%s: %v\n", step, err)
	}
}
