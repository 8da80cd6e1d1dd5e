// Train fits the probe's classifier. Run it from the project's root:
//
//	go run ./probe/train [-measure] PUBLIC_DATA [FOLDER_OF_CLEAN_FILES…]
//
// The same inputs give the same weights.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

func run() error {
	measuring := flag.Bool("measure", false, "leave out each attack source in turn and report the recall on it; write nothing")
	listing := flag.Bool("errors", false, "with -measure, list the texts that were judged wrongly")
	seed := flag.Uint64("seed", 1, "seed of every random choice")
	corpus := flag.String("corpus", "probe/corpus", "folder of the project's samples")
	out := flag.String("o", "probe/classifier/weights.bin", "where to write the weights")
	flag.Parse()
	if flag.NArg() == 0 {
		return errors.New("name the folder of public data, then any folders of clean files")
	}
	rows, err := readAll(*corpus, flag.Arg(0), flag.Args()[1:])
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	examples := makeExamples(rows, random)
	fmt.Printf("%d examples from %d texts\n", len(examples), len(rows))
	if *measuring {
		outcomes, err := measure(rows, examples, random)
		if err != nil {
			return err
		}
		report(outcomes)
		if *listing {
			listErrors(outcomes)
		}
		return nil
	}
	return os.WriteFile(*out, []byte(fit(examples, random)), 0o644)
}

func readAll(corpus, public string, trees []string) ([]row, error) {
	rows, err := readPublic(public)
	if err != nil {
		return nil, err
	}
	own, err := readCorpus(corpus)
	if err != nil {
		return nil, err
	}
	rows = append(rows, own...)
	for _, tree := range trees {
		files, err := readTree(tree)
		if err != nil {
			return nil, err
		}
		rows = append(rows, files...)
	}
	return rows, nil
}
