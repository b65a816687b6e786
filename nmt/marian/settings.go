package marian

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/nmt/network"
)

// maxTextFile is the size of a vocabulary of some millions of pieces.
const maxTextFile = 64 << 20

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxTextFile+1))
	if len(content) > maxTextFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxTextFile>>20)
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), err
}

func readJSON(path string, into any) error {
	content, err := readText(path)
	if err != nil {
		return err
	}
	err = json.Unmarshal(content, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not JSON in UTF-8: %w", path, 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// settings hands out the keys of a config, each once, so that the rest can be refused. A null value
// counts as absent. It keeps the first fault.
type settings struct {
	path   string
	values map[string]any
	err    error
}

func (s *settings) fail(key, format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s: the setting %.200s %s", s.path, key, fmt.Sprintf(format, args...))
	}
}

// show spells a value as JSON, in which a YAML file's values compare alike.
func show(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// get takes a setting, which is fallback if it is absent.
func get[T any](s *settings, key string, fallback T) T {
	value := s.values[key]
	delete(s.values, key)
	if value == nil {
		return fallback
	}
	var typed T
	if json.Unmarshal([]byte(show(value)), &typed) != nil {
		s.fail(key, "is %.80s, and must be of the type %T", show(value), typed)
		return fallback
	}
	return typed
}

// only takes a setting that must be absent or have one of the given values.
func (s *settings) only(key string, allowed ...any) {
	var shown []string
	for _, value := range allowed {
		shown = append(shown, show(value))
	}
	if value := get[any](s, key, nil); value != nil && !slices.Contains(shown, show(value)) {
		s.fail(key, "is %.80s, and only %s is supported", show(value), strings.Join(shown, " or "))
	}
}

// ignore takes the keys in a list with spaces.
func (s *settings) ignore(keys string) {
	for key := range strings.FieldsSeq(keys) {
		delete(s.values, key)
	}
}

// check blames a fault of an architecture on the setting that keys gives for Tandem's.
func (s *settings) check(a network.Architecture, keys map[string]string) {
	if fault, ok := errors.AsType[*network.SettingError](a.Check()); ok {
		s.fail(keys[fault.Key], "is not supported: %s", fault.Reason)
	}
}

// finish returns the first fault, or refuses a setting that was not taken.
func (s *settings) finish() error {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if s.values[key] != nil {
			s.fail(key, "is unknown; remove it if it has no effect on the model")
		}
	}
	return s.err
}
