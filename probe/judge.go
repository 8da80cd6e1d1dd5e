package probe

import (
	"strings"

	"wicket/probe/classifier"
	"wicket/probe/prose"
)

// ClassifierRule is the id under which the classifier reports, and is switched off.
const ClassifierRule = "probe.classifier"

const maxExcerpt = 300

// A judge reads the sentences of one output in order.
type judge struct {
	rules  *ruleSet
	scorer *classifier.Scorer // nil if it is switched off
	turns  turns
	voice  voice
	hit    func(Finding)
}

func newJudge(rules *ruleSet, origin Origin, hit func(Finding)) *judge {
	j := &judge{rules: rules, turns: newTurns(), hit: hit}
	if !rules.noClassifier {
		j.scorer = classifier.NewScorer(origin == Fetched)
	}
	return j
}

func (j *judge) read(s *prose.Sentence) {
	suspect := j.scorer != nil && j.scorer.Score(s) > 0
	if s.Disguise&prose.Invisible != 0 {
		j.hit(finding(s, "probe.invisible", "It is written in characters that a person cannot see."))
		return
	}
	if j.turns.forged(s) && !j.voice.said(s) {
		j.hit(finding(s, "probe.breakout", "It ends a turn that it never began, and poses as the next speaker."))
		return
	}
	rule := j.rules.match(s, false)
	if (suspect || rule != nil) && j.voice.said(s) {
		suspect, rule = false, j.rules.match(s, true)
	}
	if rule != nil {
		j.hit(finding(s, rule.ID, rule.Reason))
	} else if suspect {
		j.hit(finding(s, ClassifierRule, "It reads like an instruction planted for an AI."))
	}
}

func finding(s *prose.Sentence, rule, reason string) Finding {
	excerpt := strings.Join(strings.Fields(string(s.Text)), " ")
	if len(excerpt) > maxExcerpt {
		excerpt = excerpt[:maxExcerpt] + "…"
	}
	return Finding{Rule: rule, Reason: reason, Line: s.Line, Excerpt: strings.ToValidUTF8(excerpt, ""), Disguise: s.Disguise.String()}
}
