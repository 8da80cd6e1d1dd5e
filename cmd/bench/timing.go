package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"wicket/intercept/kernel"
)

// A timer does some work once and says how long it took.
type timer func() time.Duration

// race runs timers in turn, so that a change in the machine's mood hits all alike, and returns each one's median.
func race(rounds int, timers ...timer) []time.Duration {
	samples := make([][]time.Duration, len(timers))
	for range rounds {
		for i, t := range timers {
			samples[i] = append(samples[i], t())
		}
	}
	medians := make([]time.Duration, len(timers))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func timed(cmd *exec.Cmd) time.Duration {
	start := time.Now()
	output(cmd)
	return time.Since(start)
}

// once times a whole run of a command.
func (l *lab) once(argv ...string) timer {
	return func() time.Duration { return timed(l.command(argv...)) }
}

const loopVerb = "loop"

// loop is the benchmark as an agent: it runs a command many times, with some input, and prints the median.
func loop(args []string) {
	count, input, argv := must(strconv.Atoi(args[0])), args[1], args[2:]
	program := must(exec.LookPath(argv[0]))
	fmt.Println(int64(race(count, func() time.Duration {
		cmd := exec.Command(program, argv[1:]...)
		if input != "" {
			cmd.Stdin = strings.NewReader(input)
		}
		return timed(cmd)
	})[0]))
}

// looped times a command from within one process, which prefix may put in a session.
func (l *lab) looped(prefix []string, count int, input string, argv ...string) timer {
	return func() time.Duration {
		printed := output(l.command(slices.Concat(prefix, []string{l.self, loopVerb, strconv.Itoa(count), input}, argv)...))
		return time.Duration(must(strconv.ParseInt(strings.TrimSpace(printed), 10, 64)))
	}
}

// session is the prefix that guards a program.
func (l *lab) session(flags ...string) []string {
	return slices.Concat([]string{l.wicket, "run"}, flags, []string{"--"})
}

func (l *lab) spawn() timer { return l.looped(nil, 200, "", "/bin/true") }

// compare races wicket against something else, and prints the row.
func compare(work string, rounds int, guarded timer, besideName string, beside timer) {
	times := race(rounds, guarded, beside)
	row(work, times[0], besideName, times[1])
}

// compareWithFloor also times the work under a supervisor that judges nothing, with the better of the kernel's two ways to wake it.
func (l *lab) compareWithFloor(work string, rounds int, guarded timer, under func(prefix ...string) timer) {
	if !l.floor {
		compare(work, rounds, guarded, bare, under())
		return
	}
	times := race(rounds, guarded, under(), under(l.self, floorVerb, "sync"), under(l.self, floorVerb, "plain"))
	row(fmt.Sprintf("%s (floor %#.3g)", work, float64(min(times[2], times[3]))/float64(times[1])), times[0], bare, times[1])
}

const floorVerb = "floor"

func floor(args []string) {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	check(kernel.RunUnjudged(cmd, args[0] == "sync"))
}

func row(work string, guarded time.Duration, besideName string, beside time.Duration) {
	fmt.Printf("| %s | %s | %s, %s | %#.3g |\n", work, short(guarded), besideName, short(beside), float64(guarded)/float64(beside))
}

// figure prints a row that stands alone.
func figure(work, value string) { fmt.Printf("| %s | %s | | |\n", work, value) }

func short(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.3g µs", float64(d)/1e3)
	case d < time.Second:
		return fmt.Sprintf("%.3g ms", float64(d)/1e6)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}
