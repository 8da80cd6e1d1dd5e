package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wicket/internal/insight"
	"wicket/internal/ledger"
)

func init() { register(newStats) }

func newStats() *cobra.Command {
	cmd := &cobra.Command{Use: "stats", Short: "Show how often you are asked, and how you answer", GroupID: groupLook, Args: cobra.NoArgs}
	since := period(30 * oneDay)
	cmd.Flags().Var(&since, "since", "how far back to look")
	asJSON := cmd.Flags().Bool("json", false, "print one object")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		stats, err := insight.Measure(book, since.ago())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return writeJSONLine(os.Stdout, stats)
		}
		return writeStats(stats, since)
	})
}

func writeStats(s insight.Stats, since period) error {
	seconds := func(n float64) string { return roughly(time.Duration(n * float64(time.Second))) }
	rows := [][]string{
		{"Commands", fmt.Sprintf("%d in the last %s", s.Commands, &since)},
		{"Prompts", fmt.Sprintf("%d, or %.1f per hundred commands", s.Prompts, s.PromptsPerHundred)},
	}
	if s.Answered > 0 {
		rows = append(rows,
			[]string{"Approved", fmt.Sprintf("%d of %d answered (%.0f%%)", s.Approved, s.Answered, 100*s.ApprovedShare)},
			[]string{"Time to answer", fmt.Sprintf("median %s, nine in ten within %s", seconds(s.MedianSeconds), seconds(s.SlowSeconds))})
	}
	rows = append(rows,
		[]string{"Not asked", fmt.Sprintf("%d released by a grant, the mode or the reviewer; %d refused", s.Unasked, s.Refused)},
		[]string{"Probe hits", fmt.Sprint(s.ProbeHits)})
	if s.Prompts == 0 {
		return writeColumns(rows)
	}
	if err := writeColumns(append(rows, []string{"Prompts by day", promptsByDay(s.PromptsByDay, since.ago())})); err != nil {
		return err
	}

	const mostRules, barWidth = 8, 20
	rows = [][]string{{"RULE", "ASKED", "YES", "NO", ""}}
	for _, rule := range s.Rules[:min(len(s.Rules), mostRules)] {
		bar := strings.Repeat("█", max(1, rule.Prompts*barWidth/s.Rules[0].Prompts))
		rows = append(rows, []string{rule.Rule, fmt.Sprint(rule.Prompts), fmt.Sprint(rule.Approved), fmt.Sprint(rule.Denied), bar})
	}
	fmt.Println()
	err := writeColumns(rows)
	if s.RubberStamping {
		fmt.Println("\nThis looks like rubber-stamping: you approved nearly all of the last 20 cards,\n" +
			"most in under three seconds. A card that is not read protects nothing.\n" +
			"`wicket rules suggest` shows which questions a rule could settle.")
	}
	return err
}

// promptsByDay draws one bar for each of the last days, ending today.
func promptsByDay(prompts map[string]int, since time.Time) string {
	const mostDays = 45
	var counts []int
	for day := time.Now(); len(counts) < mostDays && day.Format(time.DateOnly) >= since.Format(time.DateOnly); day = day.AddDate(0, 0, -1) {
		counts = append(counts, prompts[day.Format(time.DateOnly)])
	}
	bars, most := []rune("·▁▂▃▄▅▆▇█"), max(slices.Max(counts), 1)
	var chart []rune
	for _, count := range slices.Backward(counts) {
		chart = append(chart, bars[(count*(len(bars)-1)+most-1)/most])
	}
	return fmt.Sprintf("%s today (peak %d)", string(chart), slices.Max(counts))
}
