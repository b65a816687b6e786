package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/BurntSushi/toml"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Expanded returns a value as a table: a name is short for { kind = NAME }. Anything else gives nil.
func Expanded(value any) map[string]any {
	if name, ok := value.(string); ok {
		return map[string]any{protocol.KindKey: name}
	}
	table, _ := value.(map[string]any)
	return table
}

// entryName returns the part of a dotted key that picks an entry of a list: its kind,
// or its position from 1 if another entry has the same kind.
func entryName(list []any, i int) string {
	if kind, _ := Expanded(list[i])[protocol.KindKey].(string); varName.MatchString(kind) && entryIndex(list, kind) == i {
		return kind
	}
	return strconv.Itoa(i + 1)
}

// entryIndex returns the entry of a list that a kind or a position picks, or -1.
func entryIndex(list []any, name string) int {
	is := func(entry any) bool { return Expanded(entry)[protocol.KindKey] == any(name) }
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(list) {
		return n - 1
	} else if i := slices.IndexFunc(list, is); i >= 0 && !slices.ContainsFunc(list[i+1:], is) {
		return i
	}
	return -1
}

// lookup returns the value under key, or nil.
func lookup(value any, key []string) any {
	for _, name := range key {
		switch outer := value.(type) {
		case map[string]any:
			value = outer[name]
		case []any:
			i := entryIndex(outer, name)
			if i < 0 {
				return nil
			}
			value = outer[i]
		default:
			return nil
		}
	}
	return value
}

// overlay returns outer with value under key, from depth on. With merge, a table is laid over a
// table that is there, and does not replace it. The arguments stay as they are.
func overlay(outer any, key []string, depth int, value any, merge bool) (_ any, err error) {
	asTable := func(value any) map[string]any {
		if depth > 0 && (key[depth-1] == "loss" || key[depth-1] == "filter") {
			return Expanded(value)
		}
		table, _ := value.(map[string]any)
		return table
	}
	if depth == len(key) {
		entries := asTable(value)
		if !merge || entries == nil || !Subtable.Accepts(outer) {
			return value, nil
		}
		for name, entry := range entries {
			if outer, err = overlay(outer, append(slices.Clip(key), name), depth, entry, merge); err != nil {
				return nil, err
			}
		}
		return outer, nil
	}
	if list, ok := outer.([]any); ok && len(list) > 0 && Expanded(list[0]) != nil {
		i := entryIndex(list, key[depth])
		if i < 0 {
			return nil, fmt.Errorf("%s is a list; name an entry by its kind or its position from 1, as in %s.%s.%s",
				toml.Key(key[:depth]), key[depth-1], entryName(list, 0), key[len(key)-1])
		}
		list = slices.Clone(list)
		if depth+1 < len(key) {
			list[i] = Expanded(list[i])
		}
		list[i], err = overlay(list[i], key, depth+1, value, merge)
		return list, err
	}
	inner := asTable(outer)
	if inner == nil && outer != nil {
		return nil, fmt.Errorf("%s is %s, not a table", toml.Key(key[:depth]), protocol.Format(outer))
	}
	table := make(map[string]any, len(inner)+1)
	maps.Copy(table, inner)
	table[key[depth]], err = overlay(inner[key[depth]], key, depth+1, value, merge)
	return table, err
}

// remove deletes key, and the tables that this empties.
func remove(outer any, key []string) {
	inner := lookup(outer, key[:1])
	if len(key) > 1 {
		remove(inner, key[1:])
	}
	if table, ok := outer.(map[string]any); ok {
		if rest, isTable := inner.(map[string]any); len(key) == 1 || isTable && len(rest) == 0 {
			delete(table, key[0])
		}
	}
}
