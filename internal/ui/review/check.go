package review

import (
	"fmt"
	"slices"
	"strings"
)

// CheckPayload says what is wrong with a payload, if anything.
func (k *Kind) CheckPayload(document []byte) error {
	payload, err := decode(document)
	if err == nil {
		err = k.validate(PayloadFile, payload)
	}
	if err == nil {
		err = k.checkItems(k.itemsOf(payload))
	}
	return k.refusePayload(err)
}

func (k *Kind) refusePayload(err error) error {
	switch {
	case err == nil:
		return nil
	case k.Example == "":
		return fmt.Errorf("the %s payload is refused %w", k.Name, err)
	}
	return fmt.Errorf("the %s payload is refused %w\nA valid one: %s", k.Name, err, strings.TrimSpace(k.Example))
}

func (k *Kind) checkItems(items []Item) error {
	seen := map[string]bool{"": true}
	for i, item := range items {
		if seen[item.ID] {
			return faultAt(fmt.Sprintf("/%s/%d/id", k.Items, i), "each item needs a string id of its own, and %.60q is not one", item.ID)
		}
		seen[item.ID] = true
	}
	return nil
}

// checkDecision holds a decision to its schema, and to the items that were asked about.
func (k *Kind) checkDecision(items []Item, document []byte) error {
	decision, err := decode(document)
	if err == nil {
		err = k.validate(DecisionFile, decision)
	}
	if _, noted := decision["note"].(string); err != nil && noted {
		// The inbox adds the person's note to any kind's decision, so its schema need not know of it.
		delete(decision, "note")
		if k.validate(DecisionFile, decision) == nil {
			err = nil
		}
	}
	if err == nil && (k.Items != "" || k.Sections != "") {
		err = k.checkAnswers(items, objectsOf(decision, "items"))
	}
	if err != nil {
		return fmt.Errorf("the %s decision is refused %w", k.Name, err)
	}
	return nil
}

func (k *Kind) checkAnswers(items []Item, answers []map[string]any) error {
	open := map[string]Item{}
	for _, item := range items {
		open[item.ID] = item
	}
	for i, answer := range answers {
		id := textOf(answer, "id")
		item, ok := open[id]
		if !ok {
			return faultAt(fmt.Sprintf("/items/%d/id", i), "%.60q is not an item of this review, or is answered twice", id)
		}
		delete(open, id)
		if value, given := answer["value"]; given && k.Form == Questions {
			if wanted := misfit(item, value); wanted != "" {
				return faultAt(fmt.Sprintf("/items/%d/value", i), "this question takes %s", wanted)
			}
		}
	}
	return nil
}

// The types of question. Any other takes free text.
const (
	Choice  = "choice"
	Choices = "choices"
	YesNo   = "yes-no"
)

// misfit returns what a question takes, or "" if value is that.
func misfit(question Item, value any) string {
	options := question.Options()
	foreign := func(value any) bool {
		text, ok := value.(string)
		return !ok || !slices.Contains(options, text)
	}
	switch question.Text("type") {
	case Choice:
		if foreign(value) {
			return fmt.Sprintf("one of %q", options)
		}
	case Choices:
		if values, ok := value.([]any); !ok || slices.ContainsFunc(values, foreign) {
			return fmt.Sprintf("an array of some of %q", options)
		}
	case YesNo:
		if _, ok := value.(bool); !ok {
			return "true or false"
		}
	default:
		if _, ok := value.(string); !ok {
			return "a string"
		}
	}
	return ""
}
