package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Table is a table of a config that can say where its keys were written. Values are string, int64,
// float64, bool, []any and map[string]any. Methods take dotted keys, and the getters return the
// zero value for a key that is absent or of another type, so Check comes first.
type Table struct {
	Values map[string]any
	source *source
	origin func(key []string) toml.Key // from a key of this table to the key in the file
}

func parts(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, ".")
}

// Errorf returns an *Error about key, or about the whole table if key is empty.
func (t Table) Errorf(key, format string, args ...any) error {
	return t.errorAt(parts(key), fmt.Errorf(format, args...))
}

func (t Table) errorAt(key []string, err error) error {
	full := t.origin(key)
	return &Error{Where: t.source.where(full), Key: full.String(), Err: err}
}

// Get returns the value of key, or nil.
func (t Table) Get(key string) any { return lookup(t.Values, parts(key)) }

// Has reports whether key is set.
func (t Table) Has(key string) bool { return t.Get(key) != nil }

// Text returns the string under key.
func (t Table) Text(key string) string {
	s, _ := t.Get(key).(string)
	return s
}

// Int returns the whole number under key.
func (t Table) Int(key string) int64 {
	n, _ := t.Get(key).(int64)
	return n
}

// Number returns the number under key, whole or not.
func (t Table) Number(key string) (_ float64, ok bool) {
	if whole, ok := t.Get(key).(int64); ok {
		return float64(whole), true
	}
	x, ok := t.Get(key).(float64)
	return x, ok
}

// List returns the list under key. Any other value is a list of one.
func (t Table) List(key string) []any { return asList(t.Get(key)) }

func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// Texts returns the strings in List(key).
func (t Table) Texts(key string) []string {
	var texts []string
	for _, value := range t.List(key) {
		if s, ok := value.(string); ok {
			texts = append(texts, s)
		}
	}
	return texts
}

// Sub returns the table under key.
func (t Table) Sub(key string) Table { return t.sub(parts(key)...) }

func (t Table) sub(path ...string) Table {
	values, _ := lookup(t.Values, path).(map[string]any)
	return Table{values, t.source, func(key []string) toml.Key { return t.origin(slices.Concat(path, key)) }}
}

// Entry is a table that names a component by its kind.
type Entry struct {
	Table
	Key string // in the table around it: "loss", or "loss.smrt" within a list
}

// Entries returns the tables that key gives: one, or a list of them, in which a name is short for { kind = NAME }.
func (t Table) Entries(key string) ([]Entry, error) {
	list, isList := t.Get(key).([]any)
	var entries []Entry
	for i, value := range t.List(key) {
		path := key
		if isList {
			path += "." + entryName(list, i)
		}
		if entries = append(entries, Entry{t.Sub(path).With(Expanded(value)), path}); entries[i].Values == nil {
			return nil, t.Errorf(path, "want a name, or a table with a kind, not %s", protocol.Format(value))
		}
	}
	return entries, nil
}

// With returns a table that holds other values but stands at the same place, such as an entry of a list.
func (t Table) With(values map[string]any) Table { return Table{values, t.source, t.origin} }

// Without returns a copy of the table that lacks the given keys.
func (t Table) Without(keys ...string) Table {
	values := maps.Clone(t.Values)
	for _, key := range keys {
		delete(values, key)
	}
	return t.With(values)
}

// Keys returns the table's own keys, sorted.
func (t Table) Keys() []string { return slices.Sorted(maps.Keys(t.Values)) }

// Type is a set of values that a key accepts.
type Type struct {
	Want    string // completes "want …"
	Accepts func(value any) bool
}

// The types of most keys.
var (
	Any      = Type{"a value", func(any) bool { return true }}
	Text     = Type{"a string that is not empty", func(v any) bool { s, _ := v.(string); return s != "" }}
	Texts    = Type{"a string or a list of strings, none of them empty", func(v any) bool { return all(asList(v), Text.Accepts) }}
	Natural  = Type{"a whole number, 0 or more", func(v any) bool { n, ok := v.(int64); return ok && n >= 0 }}
	Subtable = Type{"a table", func(v any) bool { _, ok := v.(map[string]any); return ok }}
)

func all[T any](list []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(list, func(v T) bool { return !ok(v) })
}

// Schema gives the type of each key that a table may have.
type Schema map[string]Type

// Check refuses unknown keys and values of the wrong type.
func (t Table) Check(schema Schema) error {
	for _, key := range t.Keys() {
		if kind, known := schema[key]; !known {
			return t.errorAt([]string{key}, fmt.Errorf("unknown key%s", Suggest(key, slices.Collect(maps.Keys(schema)))))
		} else if !kind.Accepts(t.Values[key]) {
			return t.errorAt([]string{key}, fmt.Errorf("want %s, not %s", kind.Want, protocol.Format(t.Values[key])))
		}
	}
	return nil
}

// Suggest is [protocol.Suggest].
func Suggest(word string, known []string) string { return protocol.Suggest(word, known) }

// Format writes a value as it appears in a variant's name and in place of {name}.
// A float keeps its point, and a list is joined by plus signs.
func Format(value any) string {
	var entries []string
	switch value := value.(type) {
	case string:
		return value
	case []any:
		for _, entry := range value {
			entries = append(entries, Format(entry))
		}
		return strings.Join(entries, "+")
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, key+" "+Format(value[key]))
		}
		return "(" + strings.Join(entries, " ") + ")"
	}
	return protocol.Format(value)
}

// same compares values as people do: 1 is 1.0.
func same(a, b any) bool {
	if n, ok := a.(int64); ok {
		return b == any(n) || b == any(float64(n))
	}
	switch a := a.(type) {
	case float64:
		n, whole := b.(int64)
		return b == any(a) || whole && float64(n) == a
	case []any:
		list, ok := b.([]any)
		return ok && slices.EqualFunc(a, list, same)
	case map[string]any:
		table, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, table, same)
	}
	return a == b
}

// Flat returns the values in the table and its subtables, by dotted key. An empty table is a value.
func (t Table) Flat() map[string]any { return flatten(t.Values) }

func flatten(table map[string]any) map[string]any {
	flat := map[string]any{}
	for key, value := range table {
		inner, _ := value.(map[string]any)
		if len(inner) == 0 {
			flat[key] = value
		}
		for rest, value := range flatten(inner) {
			flat[key+"."+rest] = value
		}
	}
	return flat
}
