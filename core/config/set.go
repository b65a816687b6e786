package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

// flag is one --set KEY=VALUE.
type flag struct {
	text string
	key  toml.Key
}

func (f flag) String() string { return "--set " + f.text }

// set lays one flag over the file. A fixed value replaces a sweep of its key, and the other way round.
func (s *source) set(text string) error {
	f := flag{text: text}
	name, literal, ok := strings.Cut(text, "=")
	parsed, err := decode(name + "=0")
	if !ok || err != nil || len(parsed.keys) != 1 || !utf8.ValidString(text) {
		return &Error{Where: f.String(), Err: errors.New("want KEY=VALUE, such as system.nmt.epochs=5")}
	}
	f.key = parsed.keys[0]
	value, err := parseValue(literal)
	if err == nil {
		err = s.checkItem(f.key)
	}
	if err == nil {
		value, err = overlay(s.values, f.key, 0, value, false)
	}
	if err != nil {
		return &Error{Where: f.String(), Err: err}
	}
	s.values = value.(map[string]any)
	if owner, rest := splitOwner(f.key); len(rest) > 0 && rest[0] == "sweep" {
		if len(rest) > 1 {
			remove(s.values, slices.Concat(owner, rest[1:]))
		}
	} else if len(rest) > 0 {
		remove(s.values, slices.Concat(owner, []string{"sweep"}, rest))
	}
	s.flags, s.keys = append(s.flags, f), append(s.keys, f.key)
	return nil
}

// parseValue reads a TOML value. Other text is a string, unless it is a broken list, table or string.
func parseValue(literal string) (any, error) {
	parsed, err := decode("value=" + literal)
	values := parsed.values
	if _, date := values["value"].(time.Time); err == nil && len(values) == 1 && !date {
		return values["value"], nil
	}
	isTable := strings.HasPrefix(literal, "{") && strings.Contains(literal, "=")
	if isTable || strings.IndexAny(literal, `["'`) == 0 {
		return nil, errors.New(`not a TOML value; strings inside a list or table need quotes, as in 'KEY=["a", "b"]'`)
	}
	return literal, nil
}

// splitOwner cuts a key after the table that may hold a sweep. Both parts are empty if there is none.
func splitOwner(key []string) (owner, rest []string) {
	switch {
	case key[0] == "vars":
		return key[:1], key[1:]
	case len(key) > 2 && (key[0] == string(Data) || key[0] == string(System)):
		return key[:2], key[2:]
	}
	return nil, nil
}

// checkItem refuses a key of an item that does not exist. A flag makes a new item only as a whole table.
func (s *source) checkItem(key []string) error {
	if owner, _ := splitOwner(key); len(owner) < 2 || lookup(s.values, owner) != nil {
		return nil
	}
	section, _ := s.values[key[0]].(map[string]any)
	return fmt.Errorf("there is no [%s.%s]%s", key[0], key[1], Suggest(key[1], slices.Collect(maps.Keys(section))))
}

// checkSetVars refuses a flag that sets a variable which nothing mentions: it would have no effect.
func (s *source) checkSetVars() error {
	var known []string
	for _, key := range s.keys[:len(s.keys)-len(s.flags)] {
		if key[0] == "vars" {
			known = append(known, key[len(key)-1])
		}
	}
	for _, match := range placeholder.FindAllStringSubmatch(s.text+fmt.Sprint(s.flags), -1) {
		known = append(known, match[1])
	}
	for _, f := range s.flags {
		name := f.key[len(f.key)-1]
		if f.key[0] == "vars" && !slices.Contains(known, name) && !slices.Contains([]string{"vars", "sweep", "exclude"}, name) {
			return &Error{Where: f.String(), Err: fmt.Errorf("the config neither defines nor uses {%s}%s", name, Suggest(name, known))}
		}
	}
	return nil
}
