package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// footprint reads /proc, so it needs Linux.
func footprint(l *lab) {
	for _, megabytes := range []int{0, 100, 1000} {
		// The shell names its parent, the supervisor, writes its output, and then waits on its input.
		script := fmt.Sprintf("echo $PPID; yes 'compiling module 42 of the project: ok' | head -c %d000000; printf '\\0'; read -r || true", megabytes)
		cmd := l.command(l.wicket, "-c", script)
		input, stream := must(cmd.StdinPipe()), bufio.NewReaderSize(must(cmd.StdoutPipe()), 1<<20)
		check(cmd.Start())
		supervisor := must(strconv.Atoi(strings.TrimSpace(must(stream.ReadString('\n')))))
		start := time.Now()
		for _, err := stream.ReadSlice(0); err != nil; _, err = stream.ReadSlice(0) {
			if err == io.EOF {
				check(err)
			}
		}
		took, processes := time.Since(start), []int{cmd.Process.Pid, supervisor}
		peak := fmt.Sprintf("%d MB", sum(processes, "status", "VmHWM:")/1024)
		if megabytes > 0 {
			figure(fmt.Sprintf("%d MB of tool output", megabytes), short(took)+", peak "+peak)
		} else {
			const idle = 10 * time.Second
			time.Sleep(2 * time.Second)
			before := sum(processes, "task/*/schedstat", "")
			time.Sleep(idle)
			figure("Idle session: CPU in 10 s", short(time.Duration(sum(processes, "task/*/schedstat", "")-before)))
			figure("Idle session: resident memory of both processes", fmt.Sprintf("%d MB", sum(processes, "status", "VmRSS:")/1024))
		}
		check(input.Close())
		check(cmd.Wait())
	}
}

// sum adds up the number that follows a label in some of the processes' files in /proc.
func sum(processes []int, files, label string) (total int) {
	for _, pid := range processes {
		for _, file := range must(filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, files))) {
			_, rest, _ := strings.Cut(string(must(os.ReadFile(file))), label)
			total += must(strconv.Atoi(strings.Fields(rest)[0]))
		}
	}
	return total
}
