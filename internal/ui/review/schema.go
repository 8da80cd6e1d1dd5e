package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Fault is what is wrong with a payload or a decision, and where.
type Fault struct {
	Path    string // a JSON pointer, such as /items/3/title
	Problem string
}

func (f *Fault) Error() string { return "at " + cmp.Or(f.Path, "the top level") + ": " + f.Problem }

func faultAt(path, format string, args ...any) error {
	return &Fault{path, fmt.Sprintf(format, args...)}
}

// decode reads a JSON object, and places a syntax error by line and column.
func decode(document []byte) (map[string]any, error) {
	var value any
	err := json.Unmarshal(document, &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := document[:syntax.Offset]
		line, column := bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')-1
		return nil, fmt.Errorf("at line %d, column %d: not JSON: %w", line, column, err)
	}
	object, ok := value.(map[string]any)
	if err == nil && !ok {
		err = faultAt("", "it must be a JSON object")
	}
	return object, err
}

// validate checks a document against one of the kind's schemas.
func (k *Kind) validate(file string, document map[string]any) error {
	var root jsonschema.Schema
	var resolved *jsonschema.Resolved
	text, err := k.read(file)
	if err == nil {
		err = json.Unmarshal(text, &root)
	}
	if err == nil {
		resolved, err = root.Resolve(nil)
	}
	if err != nil {
		return fmt.Errorf("because its %s cannot be used: %w", file, err)
	}
	if err := resolved.Validate(document); err != nil {
		finder := faultFinder{&root, map[*jsonschema.Schema]*jsonschema.Resolved{}}
		return finder.narrow("", &root, document, err)
	}
	return nil
}

// The validator names the part of the schema that failed, but not the part of
// the document. A faultFinder finds that by trying each part in turn.
type faultFinder struct {
	root  *jsonschema.Schema
	parts map[*jsonschema.Schema]*jsonschema.Resolved
}

func (f faultFinder) narrow(path string, schema *jsonschema.Schema, value any, cause error) error {
	if name, ok := strings.CutPrefix(schema.Ref, "#/$defs/"); ok {
		schema = cmp.Or(f.root.Defs[name], schema)
	} else if name, ok := strings.CutPrefix(schema.Ref, "#/definitions/"); ok {
		schema = cmp.Or(f.root.Definitions[name], schema)
	}
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			if err := f.try(schema.Items, element); err != nil {
				return f.narrow(path+"/"+strconv.Itoa(i), schema.Items, element, err)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if err := f.try(schema.Properties[key], value[key]); err != nil {
				return f.narrow(path+"/"+key, schema.Properties[key], value[key], err)
			}
		}
		for _, key := range schema.Required {
			if _, present := value[key]; !present {
				return faultAt(path+"/"+key, "required, but missing")
			}
		}
	}
	return &Fault{path, problemOf(cause)}
}

func (f faultFinder) try(part *jsonschema.Schema, value any) error {
	resolved, known := f.parts[part]
	if !known && part != nil {
		alone := &jsonschema.Schema{Schema: f.root.Schema, Defs: f.root.Defs, Definitions: f.root.Definitions, AllOf: []*jsonschema.Schema{part.CloneSchemas()}}
		resolved, _ = alone.CloneSchemas().Resolve(nil)
		f.parts[part] = resolved
	}
	if resolved == nil {
		return nil
	}
	return resolved.Validate(value)
}

// problemOf is the validator's own words, without the middle of a long value that they quote.
func problemOf(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	const kept = 100
	text := strings.Replace(err.Error(), "<invalid reflect.Value>", "null", 1)
	if len(text) > 2*kept {
		text = strings.ToValidUTF8(text[:kept]+"…"+text[len(text)-kept:], "")
	}
	return text
}
