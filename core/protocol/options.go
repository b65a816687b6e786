package protocol

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Keys with a fixed meaning.
const (
	// PresetKey chooses among a component's presets.
	PresetKey = "preset"
	// SeedKey is declared by a component that draws random numbers. The host gives an engine or a noise
	// the seed of its item, or else the config's. A metric keeps its own.
	SeedKey = "seed"
	// DecodePrefix starts the keys of an engine's options that matter to translating alone.
	DecodePrefix = "decode."
)

// Type is the type of an option's value.
type Type string

// The types of option, and the Go types of their values.
const (
	Bool   Type = "bool"   // bool
	Int    Type = "int"    // int64
	Float  Type = "float"  // float64, finite
	String Type = "string" // string
	Corpus Type = "corpus" // string: a reference to a corpus of the config
	System Type = "system" // string: a reference to a system of the config, or to a model folder
	File   Type = "file"   // string: a reference to a text file, by its path
	Losses Type = "losses" // none: an engine's losses travel beside its other options, as [LossUse] tells
)

// IsReference reports whether values of this type name other items or files. The host turns them into [Option.Inputs].
func (t Type) IsReference() bool { return t == Corpus || t == System || t == File }

// Option declares one setting of a component.
type Option struct {
	Key      string // dotted, relative to the component's table in the config: "decode.beam"
	Type     Type
	List     bool // the value is a []any of Type
	Default  any  // nil if the option must be given
	Help     string
	Choices  []string // if any, the strings allowed
	Min, Max *float64 // if not nil, the inclusive bounds of a number
}

// Inputs returns the names of the inputs that a resolved value of the option stands for: the key of a
// reference that is not empty, or Item(key, i) for each reference of a list.
func (o Option) Inputs(value any) (names []string) {
	if !o.Type.IsReference() {
		return nil
	}
	if name, _ := value.(string); name != "" {
		return []string{o.Key}
	}
	items, _ := value.([]any)
	for i := range items {
		names = append(names, Item(o.Key, i))
	}
	return names
}

// References yields each of [Option.Inputs] with the name or the path that it stands for.
func (o Option) References(value any) iter.Seq2[string, string] {
	return func(yield func(input, name string) bool) {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for i, input := range o.Inputs(value) {
			if !yield(input, fmt.Sprint(items[i])) {
				return
			}
		}
	}
}

// OptionError is a fault in a config that lies with one key of a component, or with the whole if Key is empty.
type OptionError struct{ Key, Reason string }

func (e *OptionError) Error() string { return strings.TrimPrefix(e.Key+": "+e.Reason, ": ") }

// Option finds an option by its key.
func (c Component) Option(key string) (Option, bool) {
	i := slices.IndexFunc(c.Options, func(o Option) bool { return o.Key == key })
	if i < 0 {
		return Option{}, false
	}
	return c.Options[i], true
}

// Decoder returns an engine with its decode.* options alone, which are all that a [TranslateRequest] takes.
func (c Component) Decoder() Component {
	c.Options = slices.DeleteFunc(slices.Clone(c.Options), func(o Option) bool { return !strings.HasPrefix(o.Key, DecodePrefix) })
	c.Presets = nil
	return c
}

// Resolve checks the given options, as a TOML parser delivers them, and returns the value of every
// option: the given one, else the preset's, else the default. Options of type [Losses] are left out.
// The error is an [*OptionError].
func (c Component) Resolve(given Values) (Values, error) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if _, known := c.Option(key); !known {
			return nil, c.unknownKey(key)
		}
	}
	values := make(Values, len(c.Options))
	for _, option := range c.Options {
		values[option.Key] = option.Default
	}
	maps.Copy(values, given)
	if preset, ok := values[PresetKey].(string); ok {
		maps.Copy(values, c.Presets[preset])
		maps.Copy(values, given)
	}
	for _, option := range c.Options {
		if option.Type == Losses {
			delete(values, option.Key)
			continue
		}
		value, err := option.check(values[option.Key])
		if err != nil {
			return nil, &OptionError{option.Key, err.Error()}
		}
		values[option.Key] = value
	}
	return values, nil
}

func (c Component) unknownKey(key string) error {
	if len(c.Options) == 0 {
		return &OptionError{key, fmt.Sprintf("unknown key: %s %s has no options", c.Kind, c.Name)}
	}
	keys := make([]string, len(c.Options))
	for i, option := range c.Options {
		keys[i] = option.Key
	}
	return &OptionError{key, fmt.Sprintf("unknown key of %s %s%s", c.Kind, c.Name, Suggest(key, keys))}
}

// Suggest returns a clause, starting with a semicolon, that names the known word that was most likely
// meant, or "" if none is near. The last part of a dotted key counts as a near miss of the whole, so
// "beam" finds "decode.beam".
func Suggest(word string, known []string) string {
	const longest = 200 // bounds the time that an absurd word takes
	word = word[:min(len(word), longest)]
	best, least := "", math.MaxInt
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		last := candidate[strings.LastIndexByte(candidate, '.')+1:]
		distance := min(levenshtein.ComputeDistance(word, candidate), 1+levenshtein.ComputeDistance(word, last))
		near := distance <= max(2, len(word)/3) || strings.Contains(candidate, word) || strings.HasPrefix(word, candidate)
		if near && distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; the nearest is %q", best)
}

// check returns value in the option's Go type. One value stands for a list of one.
func (o Option) check(value any) (any, error) {
	if value == nil {
		return nil, fmt.Errorf("is required (%s)", o.Help)
	}
	if !o.List {
		return o.checkScalar(value)
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	checked := make([]any, len(items))
	for i, item := range items {
		if o.Type.IsReference() && item == "" {
			return nil, fmt.Errorf("want %s, got an empty string", o.Type.phrase())
		}
		var err error
		if checked[i], err = o.checkScalar(item); err != nil {
			return nil, err
		}
	}
	return checked, nil
}

func (o Option) checkScalar(value any) (any, error) {
	switch v := value.(type) {
	case bool:
		if o.Type == Bool {
			return v, nil
		}
	case int:
		return o.checkScalar(int64(v))
	case int64:
		if o.Type == Int {
			return v, o.checkRange(float64(v))
		}
		if o.Type == Float {
			return o.checkScalar(float64(v))
		}
	case float64:
		if o.Type == Float && !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v, o.checkRange(v)
		}
	case string:
		if o.Type != String && !o.Type.IsReference() {
			break
		}
		if len(o.Choices) > 0 && !slices.Contains(o.Choices, v) {
			return nil, fmt.Errorf("want one of %s, got %q", strings.Join(o.Choices, ", "), v)
		}
		return v, nil
	}
	return nil, fmt.Errorf("want %s, got %s", o.Type.phrase(), Format(value))
}

func (o Option) checkRange(x float64) error {
	if o.Min != nil && x < *o.Min || o.Max != nil && x > *o.Max {
		return fmt.Errorf("want %s, got %s", o.Range(), formatBound(x))
	}
	return nil
}

// Range puts the option's bounds into words, such as "1 to 100". It is empty if there are none.
func (o Option) Range() string {
	switch {
	case o.Min != nil && o.Max != nil:
		return formatBound(*o.Min) + " to " + formatBound(*o.Max)
	case o.Min != nil:
		return "at least " + formatBound(*o.Min)
	case o.Max != nil:
		return "at most " + formatBound(*o.Max)
	}
	return ""
}

func formatBound(x float64) string { return strconv.FormatFloat(x, 'g', 15, 64) }

func (t Type) phrase() string {
	switch t {
	case Bool:
		return "true or false"
	case Int:
		return "a whole number"
	case Float:
		return "a finite number"
	case Corpus, System:
		return "the name of a " + string(t)
	case File:
		return "the path of a file"
	}
	return "a " + string(t)
}

// Format writes a value as a config would have it.
func Format(value any) string {
	switch v := value.(type) {
	case string:
		return strconv.Quote(v)
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1e15 {
			return strconv.FormatFloat(v, 'f', 1, 64)
		}
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Format(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		return "a table"
	}
	return fmt.Sprint(value)
}
