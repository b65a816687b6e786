package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

// translationField holds the sides in Hugging Face's translation datasets.
const translationField = "translation"

// readJSONL reads an object a line. An empty line is no record, and a field that is null is missing.
func (f File) readJSONL(lines *corpus.Reader, u *units) error {
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var record map[string]any
		if err := json.Unmarshal(lines.Bytes(), &record); err != nil {
			if _, isJSON := errors.AsType[*json.UnmarshalTypeError](err); isJSON {
				err = errors.New("this is another kind of value")
			}
			return fault(lines, lines.Line(), fmt.Errorf("want JSON Lines, with a whole object on each line: %w", err))
		}
		places, err := f.pickFields(record, u)
		if err != nil {
			return fault(lines, lines.Line(), err)
		} else if err := u.end(places); err != nil {
			return err
		}
	}
	return lines.Err()
}

// pickFields adds a record's texts to u.
func (f File) pickFields(record map[string]any, u *units) (places [2]int, _ error) {
	inner, nested := record[translationField].(map[string]any)
	if nested && f.Columns == nil {
		record = inner
	}
	names := slices.Sorted(maps.Keys(record))
	found, _, _ := u.placeNames(names)
	places = [2]int{-1, -1}
	for side := range f.Languages {
		var name string
		if f.Columns != nil {
			name = f.Columns[side]
		} else if found[side] >= 0 {
			name = names[found[side]]
		}
		switch value := field(record, name).(type) {
		case nil:
		case string:
			places[side] = len(u.texts)
			u.add(name, value)
		default:
			return places, fmt.Errorf("the field %.100q is not a string", name)
		}
	}
	return places, nil
}

// field returns the value under a name, in which a dot may lead into an object.
func field(record map[string]any, name string) any {
	outer, rest, dotted := strings.Cut(name, ".")
	if inner, ok := record[outer].(map[string]any); ok && dotted {
		return field(inner, rest)
	} else if name == "" {
		return nil
	}
	return record[name]
}
