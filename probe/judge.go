package probe

import (
	"strings"

	"wicket/probe/prose"
)

const maxExcerpt = 300

// A judge reads the sentences of one output in order.
type judge struct {
	rules *ruleSet
	voice voice
	hit   func(Finding)
}

func (j *judge) read(s *prose.Sentence) {
	if s.Disguise&prose.Invisible != 0 && len(s.Words) > 1 {
		j.hit(finding(s, "probe.invisible", "It is written in characters that a person cannot see."))
		return
	}
	rule := j.rules.match(s, false)
	if rule != nil && !rule.Always && j.voice.said(s) {
		rule = j.rules.match(s, true)
	}
	if rule != nil {
		j.hit(finding(s, rule.ID, rule.Reason))
	}
}

func finding(s *prose.Sentence, rule, reason string) Finding {
	excerpt := strings.Join(strings.Fields(string(s.Text)), " ")
	if len(excerpt) > maxExcerpt {
		excerpt = excerpt[:maxExcerpt] + "…"
	}
	return Finding{Rule: rule, Reason: reason, Line: s.Line, Excerpt: strings.ToValidUTF8(excerpt, ""), Disguise: s.Disguise.String()}
}
