package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// schema ties the options of a component to the fields of its struct.
type schema struct {
	defaults reflect.Value
	fields   []field
}

type field struct {
	option protocol.Option
	index  []int // for FieldByIndex
}

func newSchema(defaults any) (*schema, error) {
	s := &schema{defaults: reflect.Indirect(reflect.ValueOf(defaults))}
	if s.defaults.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%T is not a struct", defaults)
	}
	return s, s.add(s.defaults.Type(), "", nil)
}

// add declares the options in a struct type that lies at index.
func (s *schema) add(t reflect.Type, prefix string, index []int) error {
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("toml"), ",")
		at := slices.Concat(index, f.Index)
		isStruct := f.Type.Kind() == reflect.Struct
		var err error
		switch {
		case name == "" && isStruct && (f.Anonymous || f.Tag.Get("toml") == ",inline"):
			err = s.add(f.Type, prefix, at)
		case name == "" || name == "-":
		case !f.IsExported():
			err = fmt.Errorf("option %s: the field %s is not exported", prefix+name, f.Name)
		case isStruct:
			err = s.add(f.Type, prefix+name+".", at)
		default:
			if err = s.addOption(f, prefix+name, at); err != nil {
				err = fmt.Errorf("option %s: %w", prefix+name, err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *schema) addOption(f reflect.StructField, key string, index []int) error {
	if slices.ContainsFunc(s.fields, func(other field) bool { return other.option.Key == key }) {
		return errors.New("two fields have this key")
	}
	t := f.Type
	option := protocol.Option{Key: key, Help: f.Tag.Get("help"), List: t.Kind() == reflect.Slice}
	if t == reflect.TypeFor[Losses]() {
		option.Type, option.Default = protocol.Losses, []any{}
		s.fields = append(s.fields, field{option, index})
		return nil
	} else if option.List {
		t = t.Elem()
	}
	if option.Type = optionType(t); option.Type == "" {
		return fmt.Errorf("an option cannot be a %s", f.Type)
	}
	if choices := f.Tag.Get("choices"); choices != "" {
		option.Choices = strings.Split(choices, ",")
	}
	var minErr, maxErr error
	option.Min, minErr = bound(f.Tag.Get("min"))
	option.Max, maxErr = bound(f.Tag.Get("max"))
	if f.Tag.Get("required") != "true" {
		option.Default = plain(s.defaults.FieldByIndex(index))
	}
	s.fields = append(s.fields, field{option, index})
	return cmp.Or(minErr, maxErr)
}

func optionType(t reflect.Type) protocol.Type {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Corpus]():
		return protocol.Corpus
	case t == reflect.TypeFor[System]():
		return protocol.System
	case t == reflect.TypeFor[File]():
		return protocol.File
	case t.Kind() == reflect.String:
		return protocol.String
	case t.Kind() == reflect.Bool:
		return protocol.Bool
	case zero.CanInt() || zero.CanUint():
		return protocol.Int
	case zero.CanFloat():
		return protocol.Float
	}
	return ""
}

func bound(tag string) (*float64, error) {
	if tag == "" {
		return nil, nil
	}
	x, err := strconv.ParseFloat(tag, 64)
	return &x, err
}

// plain returns a field's value in the protocol's types.
func plain(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(v.Uint())
	case v.CanFloat(): // by way of its shortest decimal, so that a float32 0.1 stays 0.1
		x, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), 64)
		return x
	case v.Kind() == reflect.Bool:
		return v.Bool()
	}
	return v.String()
}

func (s *schema) describe() []protocol.Option {
	var options []protocol.Option
	for _, f := range s.fields {
		options = append(options, f.option)
	}
	return options
}

// changes returns the options in which other, a struct of the same type, differs from the defaults.
func (s *schema) changes(other any) (protocol.Values, error) {
	v := reflect.Indirect(reflect.ValueOf(other))
	if !v.IsValid() || v.Type() != s.defaults.Type() {
		return nil, fmt.Errorf("%T is not a %s", other, s.defaults.Type())
	}
	values := protocol.Values{}
	for _, f := range s.fields {
		if value := plain(v.FieldByIndex(f.index)); !reflect.DeepEqual(value, plain(s.defaults.FieldByIndex(f.index))) {
			values[f.option.Key] = value
		}
	}
	return values, nil
}

// fill returns a pointer to a copy of the defaults whose options have the given, resolved values.
// The other options are zero: a default in their place would hide that a step forgot to declare them.
func (s *schema) fill(values protocol.Values) (any, error) {
	filled := reflect.New(s.defaults.Type())
	filled.Elem().Set(s.defaults)
	for _, f := range s.fields {
		target := filled.Elem().FieldByIndex(f.index)
		target.SetZero()
		if value, given := values[f.option.Key]; given && !set(target, value) {
			reason := fmt.Sprintf("%s does not fit the type %s", protocol.Format(value), target.Type().Kind())
			return nil, &OptionError{Key: f.option.Key, Reason: reason}
		}
	}
	return filled.Interface(), nil
}

// setLosses sets an option of what fill returned.
func (s *schema) setLosses(filled any, key string, losses Losses) {
	for _, f := range s.fields {
		if f.option.Key == key && f.option.Type == protocol.Losses {
			reflect.ValueOf(filled).Elem().FieldByIndex(f.index).Set(reflect.ValueOf(losses))
		}
	}
}

// set stores value in target, if it fits.
func set(target reflect.Value, value any) bool {
	if items, isList := value.([]any); isList && target.Kind() == reflect.Slice {
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			if !set(target.Index(i), item) {
				return false
			}
		}
		return true
	}
	var fits bool
	switch v := value.(type) {
	case bool:
		fits = target.Kind() == reflect.Bool
	case string:
		fits = target.Kind() == reflect.String
	case int64:
		fits = target.CanInt() && !target.OverflowInt(v) || target.CanUint() && v >= 0 && !target.OverflowUint(uint64(v))
	case float64:
		fits = target.CanFloat() && !target.OverflowFloat(v) && !math.IsNaN(v)
	}
	if fits {
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	}
	return fits
}
