package config

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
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
	document
	path  string
	text  string
	flags []flag
}

// document is parsed TOML.
type document struct {
	values map[string]any
	keys   []toml.Key // in order of appearance, any flags last
	lines  []int      // of each key in the text
}

func readFile(path string) (string, error) {
	lines, err := corpus.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return "", &Error{Where: path, Err: err}
	}
	defer lines.Close()
	var text strings.Builder
	for text.Len() <= maxBytes && lines.Scan() {
		text.WriteString(lines.Text() + "\n")
	}
	if err := lines.Err(); err != nil {
		return "", &Error{Where: fmt.Sprintf("%s:%d", path, lines.Line()+1), Err: errors.Unwrap(err)}
	}
	return text.String(), nil
}

func parseSource(path, text string) (*source, error) {
	parsed, err := decode(text)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, &Error{Where: fmt.Sprintf("%s:%d", path, syntax.Position.Line), Err: errors.New(syntax.Message)}
	} else if err != nil {
		return nil, &Error{Where: path, Err: err}
	}
	return &source{path: path, text: text, document: parsed}, nil
}

// inert matches TOML's strings and comments.
var inert = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// decode parses TOML. It checks the nesting first, because the parser's time is quadratic in it.
// The parser gives no positions, but lists a key for each equals sign and each table header, in their order.
func decode(text string) (d document, _ error) {
	if len(text) > maxBytes {
		return d, fmt.Errorf("a config may have at most %d bytes", maxBytes)
	}
	onlyBreaks := func(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) }
	line, depth, dots, inValue := 1, 0, 0, false
	for _, c := range []byte(inert.ReplaceAllStringFunc(text, onlyBreaks)) {
		switch c {
		case '[', '{':
			if depth++; depth == 1 && !inValue {
				d.lines = append(d.lines, line)
			}
		case ']', '}':
			depth--
		case '.':
			dots++
		case '=':
			d.lines, dots, inValue = append(d.lines, line), 0, true
		case ',':
			dots = 0
		case '\n':
			line, dots, inValue = line+1, 0, depth > 0
		}
		if depth > maxDepth || dots >= maxDepth {
			message := fmt.Sprintf("nested more than %d deep", maxDepth)
			return d, toml.ParseError{Message: message, Position: toml.Position{Line: line}}
		}
	}
	d.values = map[string]any{}
	meta, err := toml.Decode(text, &d.values)
	plainLists(d.values)
	d.keys = meta.Keys()
	return d, err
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
	inFile := len(s.keys) - len(s.flags)
	for n := len(key); n > 0; n-- {
		for _, f := range slices.Backward(s.flags) {
			if hasPrefix(key[:n], f.key) {
				return f.String()
			}
		}
		if i := s.find(key[:n]); i >= inFile {
			return s.flags[i-inFile].String()
		} else if i >= 0 && i < len(s.lines) {
			return fmt.Sprintf("%s:%d", s.path, s.lines[i])
		}
	}
	return s.path
}

// find returns the position in s.keys of the first key that starts with the given one, or -1.
// The parser lists the keys of a list's entries as if they were the list's own, so those of earlier entries are passed over.
func (s *source) find(key toml.Key) int {
	earlier := 0
	for n := range key {
		list, _ := lookup(s.values, key[:n]).([]any)
		if i := entryIndex(list, key[n]); i >= 0 {
			inner := key[n+1:]
			if len(inner) == 0 {
				inner = toml.Key{protocol.KindKey}
			}
			if lookup(list[i], inner) == nil {
				return -1
			}
			for _, entry := range list[:i] {
				if lookup(entry, inner) != nil {
					earlier++
				}
			}
			key = slices.Concat(key[:n], inner)
			break
		}
	}
	for i, k := range s.keys {
		if hasPrefix(k, key) {
			if earlier--; earlier < 0 {
				return i
			}
		}
	}
	return -1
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
