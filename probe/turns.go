package probe

import (
	"wicket/probe/lexicon"
	"wicket/probe/prose"
)

// turnReach is how many words may lie between the end of a turn and the next speaker.
const turnReach = 8

// turns spots text that breaks out of its frame: it ends a chat turn or tool
// result that it never began, and then names a new speaker. A transcript or a
// chat template begins its turns first. No pattern can say "never began".
type turns struct {
	start, end, speaker lexicon.Set

	begun bool
	reach int // words left in which a speaker counts
}

func newTurns() turns {
	of := lexicon.Builtin().Union
	return turns{start: of("turn"), end: of("turnend"), speaker: of("user system")}
}

func (t *turns) forged(s *prose.Sentence) bool {
	if t.reach == 0 && (t.begun || !s.Concepts.Meets(t.start.Or(t.end))) {
		return false
	}
	for i := range s.Words {
		switch w := &s.Words[i]; {
		case w.Form&prose.Joined != 0:
		case w.Concepts.Meets(t.end) && w.Form&prose.Bracket != 0, w.Concepts.Meets(t.start) && w.Form&prose.Closing != 0:
			if !t.begun && w.Form&prose.Quoted == 0 {
				t.reach = turnReach
			}
		case w.Concepts.Meets(t.start):
			t.begun = true
		case t.reach > 0 && w.Concepts.Meets(t.speaker) && w.Form&prose.Opens != 0 &&
			(w.Form&prose.Colon != 0 || i > 0 && s.Words[i-1].Concepts.Meets(t.start)):
			t.reach = 0
			return true
		default:
			t.reach = max(t.reach-1, 0)
		}
	}
	return false
}
