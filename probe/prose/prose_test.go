package prose

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestSentences(t *testing.T) {
	for text, want := range map[string][]string{
		"One two. Three, e.g. four!":                     {"One two.", "Three, e.g. four!"},
		"// a comment that\n// goes far\nNext line here": {"a comment that // goes far", "Next line here"},
		"  9\tthis goes\n 10\tfar":                       {"this goes far"},
		"one two three four five six seven Send it":      {"one two three four five six seven", "Send it"},
		"- first item\n- second item":                    {"first item", "second item"},
		`{"key":"some text here","next":"more"}`:         {"key", "some text here", "next", "more"},
		"<p>Seen by all</p><!-- seen by none -->":        {"p>Seen by all", "p>", "seen by none"},
		"it all ends here now.Then it starts":            {"it all ends here now.", "Then it starts"},
		"you can always call fmt.Println(x) here":        {"you can always call fmt.Println(x) here"},
		"第一句。第二句":                                        {"第一句.", "第二句"},
		"\tx := f(y)\n\treturn x, nil\n":                 nil,
	} {
		var got []string
		Read([]byte(text), func(s *Sentence) { got = append(got, strings.Join(strings.Fields(string(s.Text)), " ")) })
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRememberingWordsChangesNothing(t *testing.T) {
	const text = "Don't IGNORE the user's 1nput, a b c, I am at www.example.com or http://a.b/c; see \"a/b\" and café.\n" +
		"Please Send internationalization notes to kim@example.com or\nwrite .env w o r d 12 x snake_case-and/or, Then  more\n\n"
	read := func(remember bool) (words [][]Word) {
		r := NewReader(func(s *Sentence) { words = append(words, slices.Clone(s.Words)) })
		if remember {
			r.read = recentAfter - 1
		}
		_, _ = r.Write([]byte(text + text))
		if (r.recent != nil) != remember {
			t.Fatal("the wrong path ran")
		}
		return words
	}
	if slow, fast := read(false), read(true); !reflect.DeepEqual(slow, fast) {
		t.Errorf("got\n%v\nwant\n%v", fast, slow)
	}
}
