package argv

import "fmt"

// Phrases is a list of strings, which TOML may give as just one.
type Phrases []string

// UnmarshalTOML takes a string or a list of them.
func (p *Phrases) UnmarshalTOML(value any) error {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		text, ok := item.(string)
		if !ok {
			return fmt.Errorf("%v is not text; write a quoted string, or a list of them", item)
		}
		*p = append(*p, text)
	}
	return nil
}

// CompileEach compiles every text, and stops at the first fault.
func CompileEach[T any](texts []string, compile func(string) (T, error)) ([]T, error) {
	compiled := make([]T, len(texts))
	for i, text := range texts {
		var err error
		compiled[i], err = compile(text)
		if err != nil {
			return nil, err
		}
	}
	return compiled, nil
}
