package protocol

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Values holds options by their dotted keys. It marshals to canonical JSON, in which a float never
// looks like a whole number, and so comes back with the same types.
type Values map[string]any

// MarshalJSON writes the float 1 as 1.0.
func (v Values) MarshalJSON() ([]byte, error) {
	if v == nil {
		return []byte("null"), nil
	}
	marked := make(map[string]any, len(v))
	for key, value := range v {
		marked[key] = mapScalars(value, func(scalar any) any {
			if x, ok := scalar.(float64); ok {
				return json.Number(Format(x))
			}
			return scalar
		})
	}
	return json.Marshal(marked)
}

// UnmarshalJSON reads a number as an int64 if it has neither point nor exponent.
func (v *Values) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	*v = nil
	err := decoder.Decode((*map[string]any)(v))
	for key, value := range *v {
		(*v)[key] = mapScalars(value, func(scalar any) any {
			number, ok := scalar.(json.Number)
			switch {
			case !ok || err != nil:
			case strings.ContainsAny(number.String(), ".eE"):
				scalar, err = number.Float64()
			default:
				scalar, err = number.Int64()
			}
			return scalar
		})
	}
	return err
}

// mapScalars applies f to a value, or to each item of a list.
func mapScalars(value any, f func(any) any) any {
	items, isList := value.([]any)
	if !isList {
		return f(value)
	}
	mapped := make([]any, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}
