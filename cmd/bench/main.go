// Bench times wicket's features through each of its interfaces, beside no wrapper and beside
// its peers from npm, and prints a Markdown table. Run it from the checkout, on a quiet machine:
//
//	go run ./cmd/bench [-only REGEXP] [-peers=false] [-scale 10] [-floor]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
)

// A group is a set of measurements that share their set-up.
type group struct {
	name string
	run  func(*lab)
}

var groups = []group{
	{"calls", toolCalls}, {"start", starts}, {"hook", hooks}, {"check", checks}, {"scan", scans},
	{"build", builds}, {"files", fileWork}, {"small", smallFiles}, {"checkout", checkouts}, {"install", installs}, {"keep", keptCopies}, {"step", steps},
	{"database", databases}, {"network", networks}, {"log", logs}, {"export", exports}, {"footprint", footprint}, {"parts", parts},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == loopVerb {
		loop(os.Args[2:])
		return
	}
	if len(os.Args) > 1 && os.Args[1] == floorVerb {
		floor(os.Args[2:])
		return
	}
	if len(os.Args) > 1 && networkVerbs[os.Args[1]] != nil {
		networkVerbs[os.Args[1]](os.Args[2:])
		return
	}
	only := flag.String("only", "", "run the groups whose names match")
	peers := flag.Bool("peers", true, "install and time cc-safety-net and vard")
	scale := flag.Int("scale", 1, "multiply the sizes of the groups small, keep, step and database")
	withFloor := flag.Bool("floor", false, "also time real work under a supervisor that does nothing")
	flag.Parse()
	wanted := must(regexp.Compile(*only))

	l := newLab(*peers)
	l.scale, l.floor = *scale, *withFloor
	defer os.RemoveAll(l.root)
	fmt.Println("| Work | wicket | Beside | Ratio |\n|---|---|---|---|")
	for _, g := range groups {
		if wanted.MatchString(g.name) {
			g.run(l)
		}
	}
}

// check ends the run, since a figure for work that failed would be no figure.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
