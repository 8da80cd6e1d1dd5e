package ledger

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// MaskWith sets what every text passes through before it is stored. current is asked once for each record.
func (l *Ledger) MaskWith(current func() func(string) string) { l.mask.Store(&current) }

// Masked returns a deep copy of value with its secrets masked. It finds the
// strings by reflection, so that a field added later cannot be forgotten.
// Named string types are wicket's own words, and stay.
func Masked[T any](l *Ledger, value T) T {
	if mask := l.mask.Load(); mask != nil {
		maskValue(reflect.ValueOf(&value).Elem(), (*mask)())
	}
	return value
}

func maskValue(v reflect.Value, mask func(string) string) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(mask(v.String()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(maskJSON(v.Bytes(), mask))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			maskValue(v.Field(i), mask)
		}
	case v.Kind() == reflect.Pointer:
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		maskValue(clone.Elem(), mask)
		v.Set(clone)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			maskValue(v.Index(i), mask)
		}
	}
}

// maskJSON masks the strings of a valid document, however they are escaped,
// and leaves the rest of it as it was written.
func maskJSON(document []byte, mask func(string) string) []byte {
	out := make([]byte, 0, len(document))
	for {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(out, document...)
		}
		end, escaped := start+1, false
		for ; document[end] != '"'; end++ {
			if document[end] == '\\' {
				end, escaped = end+1, true
			}
		}
		literal := document[start : end+1]
		text := string(literal[1 : len(literal)-1])
		if escaped {
			_ = json.Unmarshal(literal, &text)
		}
		if masked := mask(text); masked != text {
			literal, _ = json.Marshal(masked)
		}
		out = append(append(out, document[:start]...), literal...)
		document = document[end+1:]
	}
}

// clip shortens text that is already masked: half a secret would not be found.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
