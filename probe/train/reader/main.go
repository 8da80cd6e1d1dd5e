// Reader lends the probe's own reading of text to the trainer, so that the
// networks learn from exactly the tokens that they will be given.
//
//	reader vocabulary FILE   builds FILE from a JSON list of pieces, and prints which it kept
//	reader linear FILE       fits the linear model to a JSON list of rows, and writes it to FILE
//	reader sentences         answers each JSON string with the list of its sentences
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"

	"wicket/probe/classifier"
	"wicket/probe/linear"
	"wicket/probe/prose"
	"wicket/probe/vocabulary"
)

func main() {
	buffered := bufio.NewWriter(os.Stdout)
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(buffered)
	err := errors.New("usage: reader vocabulary FILE | reader linear FILE | reader sentences")
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "vocabulary":
		err = buildVocabulary(in, out, args[1])
	case len(args) == 2 && args[0] == "linear":
		err = fitLinear(in, args[1])
	case len(args) == 1 && args[0] == "sentences":
		err = readSentences(in, out)
	}
	if err := errors.Join(err, buffered.Flush()); err != nil {
		log.Fatal(err)
	}
}

func buildVocabulary(in *json.Decoder, out *json.Encoder, file string) error {
	var candidates []string
	if err := in.Decode(&candidates); err != nil {
		return err
	}
	table, origins := vocabulary.Build(candidates)
	return errors.Join(os.WriteFile(file, table, 0o644), out.Encode(origins))
}

func fitLinear(in *json.Decoder, file string) error {
	var rows []row
	if err := in.Decode(&rows); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(fit(makeExamples(rows), rand.New(rand.NewPCG(1, 2)))), 0o644)
}

type reading struct {
	Text   string             `json:"text"`
	Tokens []classifier.Token `json:"tokens"`
	Prose  bool               `json:"prose"`
	Linear float32            `json:"linear"`
}

func readSentences(in *json.Decoder, out *json.Encoder) error {
	for {
		var text string
		if err := in.Decode(&text); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		all, extractor := []reading{}, linear.NewExtractor()
		prose.Read([]byte(text), func(s *prose.Sentence) {
			text := strings.Join(strings.Fields(string(s.Text)), " ")
			all = append(all, reading{text, classifier.AppendTokens(nil, s), s.IsProse(), linear.Builtin.Score(extractor, s)})
		})
		if err := out.Encode(all); err != nil {
			return err
		}
	}
}
