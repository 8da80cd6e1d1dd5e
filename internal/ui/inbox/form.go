package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"wicket/internal/action"
	"wicket/internal/ledger"
	"wicket/internal/ui/card"
	"wicket/internal/ui/review"
)

// A form is a list or a questionnaire being answered in a terminal.
type form struct {
	*screen
	*review.Review
	book     *ledger.Ledger
	record   *ledger.Record
	position list
	answers  []itemAnswer
	inView   bool         // the cursor's item is on the screen
	seen     map[int]bool // the items that have been on the screen
}

type itemAnswer struct {
	ID      string `json:"id"`
	Verdict string `json:"verdict,omitempty"`
	Text    string `json:"text,omitempty"`
	Value   any    `json:"value,omitempty"`
	Note    string `json:"note,omitempty"`
}

func (a itemAnswer) decided() bool { return a.Verdict != "" || a.Value != nil }

func newForm(s *screen, book *ledger.Ledger, r *ledger.Record, opened *review.Review) *form {
	f := &form{screen: s, Review: opened, book: book, record: r, seen: map[int]bool{}}
	if opened.Kind.Form == review.Verdicts {
		f.Items = grouped(f.Items)
	}
	for _, item := range f.Items {
		f.answers = append(f.answers, itemAnswer{ID: item.ID})
	}
	return f
}

// grouped brings each group's items together, in the order that the groups first appear.
func grouped(items []review.Item) []review.Item {
	first := map[string]int{}
	for i, item := range slices.Backward(items) {
		first[item.Text("group")] = i
	}
	slices.SortStableFunc(items, func(a, b review.Item) int { return first[a.Text("group")] - first[b.Text("group")] })
	return items
}

// run returns the ended request, or card.ErrLeft with the answers kept for next time.
func (f *form) run(ctx context.Context) (ended *ledger.Record, err error) {
	for ended == nil && err == nil {
		if err := f.show(); err != nil {
			return nil, err
		}
		var key string
		switch key, err = f.key(ctx, nil); {
		case key == "q" || key == keyEscape || key == keyCtrlC:
			return nil, card.ErrLeft
		case key == "s":
			ended, err = f.send(ctx)
		case key == "x":
			ended, err = f.discard(ctx)
		case len(f.Items) > 0:
			inView := f.inView
			f.move(&f.position, key, len(f.Items))
			if inView { // otherwise the key only brings the item back
				err = f.press(ctx, key)
			}
		}
	}
	return ended, err
}

func (f *form) press(ctx context.Context, key string) error {
	answer := &f.answers[f.position.cursor]
	switch {
	case key == "c":
		note, given, err := f.ask(ctx, "Note: ", answer.Note)
		if given {
			answer.Note = note
		}
		return err
	case key == "u":
		*answer = itemAnswer{ID: answer.ID, Note: answer.Note}
		return nil
	case f.Kind.Form == review.Questions:
		return f.pressOnQuestion(ctx, key, f.Items[f.position.cursor], answer)
	}
	return f.pressOnAction(ctx, key, f.Items[f.position.cursor], answer)
}

func (f *form) next() { f.position.cursor = min(f.position.cursor+1, len(f.Items)-1) }

func (f *form) pressOnAction(ctx context.Context, key string, item review.Item, answer *itemAnswer) error {
	verdict := map[string]string{"a": "accepted", "r": "rejected"}[strings.ToLower(key)]
	switch key {
	case "a", "r":
		answer.Verdict, answer.Text = verdict, ""
		f.next()
	case "A", "R":
		f.settle(verdict)
	case "e":
		text, _, err := f.ask(ctx, "Instead: ", cmp.Or(answer.Text, item.Title))
		if text != "" {
			answer.Verdict, answer.Text = "edited", text
			f.next()
		}
		return err
	}
	return nil
}

// settle gives a verdict to the undecided items that have been seen, and moves on to the first that has not.
func (f *form) settle(verdict string) {
	unseen := 0
	for i := range slices.Backward(f.answers) {
		if f.seen[i] {
			f.answers[i].Verdict = cmp.Or(f.answers[i].Verdict, verdict)
		} else {
			unseen, f.position.cursor, f.position.top = unseen+1, i, math.MaxInt
		}
	}
	if unseen > 0 {
		f.notice = fmt.Sprintf("%d not seen yet, and left undecided. Once more takes the next screenful.", unseen)
	}
}

func (f *form) pressOnQuestion(ctx context.Context, key string, question review.Item, answer *itemAnswer) (err error) {
	switch question.Text("type") {
	case review.YesNo:
		if key == "y" || key == "n" {
			answer.Value = key == "y"
			f.next()
		}
	case review.Choice, review.Choices:
		if key == keyEnter {
			key, _, err = f.ask(ctx, "Number: ", "")
		}
		if n, _ := strconv.Atoi(key); n >= 1 && n <= len(question.Options()) {
			f.choose(question, question.Options()[n-1], answer)
		}
	default:
		if key == keyEnter {
			earlier, _ := answer.Value.(string)
			key, _, err = f.ask(ctx, "Answer: ", earlier)
			if key != "" {
				answer.Value = key
				f.next()
			}
		}
	}
	return err
}

func (f *form) choose(question review.Item, option string, answer *itemAnswer) {
	if question.Text("type") == review.Choice {
		answer.Value = option
		f.next()
		return
	}
	before := *answer
	answer.Value = slices.DeleteFunc(question.Options(), func(other string) bool { return before.has(other) == (other == option) })
}

func (a itemAnswer) has(option string) bool {
	several, _ := a.Value.([]string)
	return slices.Contains(several, option) || a.Value == option
}

func (f *form) undecided() (count int) {
	for _, answer := range f.answers {
		if !answer.decided() {
			count++
		}
	}
	return count
}

func (f *form) send(ctx context.Context) (*ledger.Record, error) {
	note, given, err := f.ask(ctx, fmt.Sprintf("Enter sends, with %d undecided; Esc goes back. Note: ", f.undecided()), "")
	if !given {
		return nil, err
	}
	decision, err := json.Marshal(struct {
		Items []itemAnswer `json:"items"`
		Note  string       `json:"note,omitempty"`
	}{slices.DeleteFunc(slices.Clone(f.answers), func(a itemAnswer) bool { return !a.decided() && a.Note == "" }), note})
	if err != nil {
		return nil, err
	}
	return f.Decide(decision, ledger.Person(ledger.ViaCard))
}

func (f *form) discard(ctx context.Context) (*ledger.Record, error) {
	reason, given, err := f.ask(ctx, "Enter stops the agent's task; Esc goes back. Reason: ", "")
	if !given {
		return nil, err
	}
	return f.book.Answer(f.record.ID, action.Answer{Word: action.Stop, Reason: reason}, ledger.Person(ledger.ViaCard))
}

func (f *form) show() error {
	var lines []string
	if f.Intro != "" {
		lines = append(f.wrapped("", f.Intro), "")
	}
	head, tail, group := -1, 0, ""
	starts := make([]int, len(f.Items))
	for i, item := range f.Items {
		if item.Text("group") != group {
			group = item.Text("group")
			lines = append(lines, f.wrapped("", cmp.Or(group, "Other")+":")...)
		}
		starts[i] = len(lines)
		lines = append(lines, f.linesOf(item, f.answers[i])...)
		if i == f.position.cursor {
			head, tail = starts[i], len(lines)
		}
	}
	keys := "a accept | r reject | e edit | A/R the rest"
	if f.Kind.Form == review.Questions {
		keys = "1-9 choose | y/n | Enter type"
	}
	heading := fmt.Sprintf("%s  %d of %d decided  %s", f.record.ID, len(f.Items)-f.undecided(), len(f.Items), f.record.Title)
	err := f.draw(heading, &f.position, lines, head, tail, keys+" | c note | u clear", "j/k move | s send | x stop the task | q back")
	f.inView = tail > f.position.top && head < f.position.bottom
	for i, start := range starts {
		f.seen[i] = f.seen[i] || start >= f.position.top && start < f.position.bottom
	}
	return err
}

func (f *form) linesOf(item review.Item, answer itemAnswer) []string {
	state := answer.Verdict
	if answer.Value != nil {
		state = "answered"
	}
	lines := f.wrapped(fmt.Sprintf("[%-8s] ", state), item.Title)
	add := func(lead, text string) {
		if text != "" {
			lines = append(lines, f.wrapped(strings.Repeat(" ", len("[answered] "))+lead, text)...)
		}
	}
	add("", item.Text("description"))
	for _, name := range slices.Sorted(maps.Keys(item.Fields)) {
		if !slices.Contains([]string{"id", "title", "description", "group", "options"}, name) && (name != "type" || f.Kind.Form != review.Questions) {
			add("", name+": "+review.Words(item.Fields[name]))
		}
	}
	for n, option := range item.Options() {
		mark := " "
		if answer.has(option) {
			mark = "x"
		}
		add(fmt.Sprintf("%d [%s] ", n+1, mark), option)
	}
	if answer.Value != nil && len(item.Options()) == 0 {
		add("Answer: ", review.Words(answer.Value))
	} else if item.Text("type") == review.YesNo {
		add("", "y or n")
	}
	add("Instead: ", answer.Text)
	add("Note: ", answer.Note)
	return lines
}
