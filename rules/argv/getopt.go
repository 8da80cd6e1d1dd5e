package argv

import "iter"

// Getopt reads the words of a program whose only flags with a value are those in valued, which spaces separate.
func Getopt(words []string, valued string) *Arguments {
	a := &Arguments{Raw: words, Style: styleBare, valued: " " + valued + " "}
	a.Parse(0)
	return a
}

// Texts returns the operands before and after "--".
func (a *Arguments) Texts() (before, after []string) {
	for _, o := range a.Operands {
		if a.Dashes >= 0 && o.Index > a.Dashes {
			after = append(after, o.Text)
		} else {
			before = append(before, o.Text)
		}
	}
	return before, after
}

// All yields each flag's name as written, and its value.
func (a *Arguments) All() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, f := range a.Flags {
			if !yield(f.name, f.value) {
				return
			}
		}
	}
}
