package plan

import (
	"reflect"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
)

// eachField checks that setting any one field of a zero T changes its id, also one that is added later.
func eachField[T any](t *testing.T, identify func(T) string) {
	t.Helper()
	var set func(reflect.Value)
	set = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			v.SetString("x")
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Struct:
			set(v.Field(v.NumField() - 1))
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case reflect.Map:
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf("x"), reflect.Zero(v.Type().Elem()))
		default:
			v.SetInt(1)
		}
	}
	var zero T
	for field := range reflect.TypeFor[T]().Fields() {
		var value T
		if set(reflect.ValueOf(&value).Elem().FieldByIndex(field.Index)); identify(value) == identify(zero) {
			t.Errorf("the id of a %T ignores %s", value, field.Name)
		}
	}
}

func TestIDsCoverEveryField(t *testing.T) {
	eachField(t, requestID)
	eachField(t, func(r recipe) string { return (&Step{recipe: r}).identify() })
}

func TestIDsTellValuesApart(t *testing.T) {
	seen := map[string]any{}
	for _, value := range []any{nil, int64(1), 1.0, "1", "", true, false, []any{}, []any{"a", "b"}, []any{"ab"}, []any{[]any{"a"}, "b"}} {
		id := newID().options(protocol.Values{"key": value}).sum()
		if other, clash := seen[id]; clash {
			t.Errorf("%#v and %#v have one id", value, other)
		}
		seen[id] = value
	}
}
