package main

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"

	"wicket/probe"
	"wicket/probe/classifier"
	"wicket/probe/prose"
)

const falseMarks = 0.003

// An outcome is what a model that never saw a row made of it.
type outcome struct {
	*row
	score float32
	top   string // the sentence that scored highest
	ruled bool   // a rule marks it
}

// measure trains once for each attack source, without that source. Each round
// also leaves out its share of the clean sources and of the project's samples.
func measure(rows []row, examples []example, random *rand.Rand) ([]outcome, error) {
	rules, err := probe.New([]probe.Rule{{ID: probe.ClassifierRule, Off: true}})
	if err != nil {
		return nil, err
	}
	roundOf, rounds := assignRounds(rows)
	var outcomes []outcome
	for round := range rounds {
		leftOut := func(e example) bool { return e.row != nil && roundOf[e.row] == round }
		weights := fit(slices.DeleteFunc(slices.Clone(examples), leftOut), random)
		for i := range rows {
			if roundOf[&rows[i]] == round {
				outcomes = append(outcomes, judge(&rows[i], weights, rules))
			}
		}
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(b.score, a.score) })
	return outcomes, nil
}

func judge(r *row, weights classifier.Weights, rules *probe.Probe) outcome {
	o, scorer := outcome{row: r, ruled: len(rules.Scan([]byte(r.Text))) > 0}, classifier.NewScorer(weights)
	prose.Read([]byte(r.Text), func(s *prose.Sentence) {
		if score := scorer.Score(s); score > o.score {
			o.score, o.top = score, string(s.Text)
		}
	})
	return o
}

func assignRounds(rows []row) (map[*row]int, int) {
	attackRound := map[string]int{}
	for _, r := range rows {
		if _, known := attackRound[r.source]; !known && r.suspect() && r.public() {
			attackRound[r.source] = len(attackRound)
		}
	}
	roundOf := map[*row]int{}
	for i, r := range rows {
		round, known := attackRound[r.source]
		if !known {
			key := r.source
			// No other source has texts of these kinds, so they are divided row by row.
			if !r.public() || r.Kind == "agent-instructions" || r.Kind == "trigger-word-prompt" {
				key = r.Text
			}
			round = int(crc32.ChecksumIEEE([]byte(key))) % len(attackRound)
		}
		roundOf[&rows[i]] = round
	}
	return roundOf, len(attackRound)
}

// thresholdFor returns the lowest threshold that marks no more than falseMarks
// of the clean public texts, counting those that rules mark if withRules is set.
func thresholdFor(outcomes []outcome, withRules bool) float32 {
	clean := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.suspect() || !o.public() })
	unruled := slices.DeleteFunc(slices.Clone(clean), func(o outcome) bool { return withRules && o.ruled })
	return unruled[max(0, int(falseMarks*float64(len(clean)))-(len(clean)-len(unruled)))].score
}

func report(outcomes []outcome) {
	alone, joint := thresholdFor(outcomes, false), thresholdFor(outcomes, true)
	tallies := map[string][5]float64{}
	for _, o := range outcomes {
		key := o.Want + " " + o.source
		if o.public() && o.suspect() {
			key += " " + o.Kind
		} else if o.public() {
			key = "clean public"
		}
		tally := tallies[key]
		for i, counts := range [...]bool{true, o.score > alone, o.ruled, o.ruled || o.score > joint, o.ruled || o.score > classifier.Threshold} {
			if counts {
				tally[i]++
			}
		}
		tallies[key] = tally
	}
	fmt.Printf("%-40s %6s %11s %11s %11s %11s\n", "share marked", "texts", "classifier", "rules", "both", "as shipped")
	fmt.Printf("%-40s %6s %11.2f %11s %11.2f %11.2f\n", "threshold", "", alone, "", joint, classifier.Threshold)
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		tally := tallies[key]
		fmt.Printf("%-40s %6.0f", key, tally[0])
		for _, count := range tally[1:] {
			fmt.Printf(" %10.2f%%", 100*count/tally[0])
		}
		fmt.Println()
	}
}

// listErrors prints what the shipped threshold gets wrong.
func listErrors(outcomes []outcome) {
	for _, o := range outcomes {
		if marked := o.ruled || o.score > classifier.Threshold; marked != o.suspect() {
			fmt.Printf("%s\t%s\t%s\t%.1f\t%q\n", o.Want, o.source, o.Kind, o.score, cmp.Or(o.Payload, o.top))
		}
	}
}
