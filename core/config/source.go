package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a config file.
const (
	maxBytes = 1 << 20
	maxDepth = 32 // of brackets, and of the parts of a dotted key
)

// Error is a mistake in a config or in a --set flag.
type Error struct {
	Where string // "FILE:LINE", "FILE" or "--set KEY=VALUE"
	Key   string // the full dotted key; empty if no one key is at fault
	Err   error
}

func (e *Error) Error() string {
	if e.Key == "" {
		return fmt.Sprintf("%s: %v", e.Where, e.Err)
	}
	return fmt.Sprintf("%s: %s: %v", e.Where, e.Key, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// source is a parsed file with the flags laid over it. It knows where each key was written.
type source struct {
	path   string
	text   string
	values map[string]any
	keys   []toml.Key // in order of appearance, the flags last
	flags  []flag
}

func readFile(path string) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	return string(text), err
}

func parseSource(path, text string) (*source, error) {
	s := &source{path: path, text: text}
	var err error
	s.values, s.keys, err = decode(text)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, &Error{Where: fmt.Sprintf("%s:%d", path, syntax.Position.Line), Err: errors.New(syntax.Message)}
	} else if err != nil {
		return nil, &Error{Where: path, Err: err}
	}
	return s, nil
}

// inert matches TOML's strings and comments.
var inert = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// decode parses TOML. It checks the nesting first, because the parser's time is quadratic in it.
func decode(text string) (map[string]any, []toml.Key, error) {
	if len(text) > maxBytes {
		return nil, nil, fmt.Errorf("a config may have at most %d bytes", maxBytes)
	}
	onlyBreaks := func(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) }
	line, depth, dots := 1, 0, 0
	for _, c := range []byte(inert.ReplaceAllStringFunc(text, onlyBreaks)) {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case '=', ',':
			dots = 0
		case '\n':
			line, dots = line+1, 0
		}
		if depth > maxDepth || dots >= maxDepth {
			message := fmt.Sprintf("nested more than %d deep", maxDepth)
			return nil, nil, toml.ParseError{Message: message, Position: toml.Position{Line: line}}
		}
	}
	values := map[string]any{}
	meta, err := toml.Decode(text, &values)
	if err != nil {
		return nil, nil, err
	}
	plainLists(values)
	return values, meta.Keys(), nil
}

// plainLists turns every [[array.of.tables]] into the type that other lists have.
func plainLists(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, entry := range value {
			value[key] = plainLists(entry)
		}
	case []any:
		for _, entry := range value {
			plainLists(entry)
		}
	case []map[string]any:
		list := make([]any, len(value))
		for i, entry := range value {
			list[i] = plainLists(entry)
		}
		return list
	}
	return value
}

// where returns the flag or the line that set key, or else the closest table around it.
func (s *source) where(key toml.Key) string {
	for n := len(key); n > 0; n-- {
		for _, f := range slices.Backward(s.flags) {
			if hasPrefix(key[:n], f.key) {
				return f.String()
			}
		}
		i := slices.IndexFunc(s.keys, func(k toml.Key) bool { return hasPrefix(k, key[:n]) })
		if inFile := len(s.keys) - len(s.flags); i >= inFile {
			return s.flags[i-inFile].String()
		} else if i >= 0 {
			return fmt.Sprintf("%s:%d", s.path, s.line(s.keys[i]))
		}
	}
	return s.path
}

// refusal is a value that cannot be decoded.
type refusal struct{}

func (*refusal) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// line finds a key of the file. The library tells a position only in an error, so line provokes one.
func (s *source) line(key toml.Key) int {
	var table map[string]toml.Primitive
	meta, _ := toml.Decode(s.text, &table) // it has been parsed before
	line := 1
	for _, name := range key {
		value, ok := table[name]
		if !ok {
			break // inside a list, whose own line stands for its entries
		}
		if at, ok := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, &refusal{})); ok && at.Position.Line > 0 {
			line = at.Position.Line
		}
		table = nil
		_ = meta.PrimitiveDecode(value, &table) // anything but a table leaves it empty
	}
	return line
}

// order gives the rank in the file of every key and every table.
func (s *source) order() map[string]int {
	rank := map[string]int{}
	for i, key := range slices.Backward(s.keys) {
		for n := range key {
			rank[strings.Join(key[:n+1], ".")] = i
		}
	}
	return rank
}

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}
