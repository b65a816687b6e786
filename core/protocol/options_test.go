package protocol

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
)

func testEngine() Component {
	return Component{Kind: Engine, Name: "toy", Options: []Option{
		{Key: PresetKey, Type: String, Default: "small", Choices: []string{"small", "large"}},
		{Key: "width", Type: Int, Default: int64(8), Min: new(1.0), Max: new(1024.0)},
		{Key: "dropout", Type: Float, Default: 0.1, Min: new(0.0)},
		{Key: "prune", Type: Int, List: true, Default: []any{}},
		{Key: "tied", Type: Bool, Default: true},
		{Key: "init", Type: System, Default: ""},
		{Key: "decode.beam", Type: Int, Default: int64(5)},
	}, Presets: map[string]Values{"small": {"width": int64(16)}, "large": {"width": int64(512), "dropout": 0.3}}}
}

func TestResolve(t *testing.T) {
	for name, test := range map[string]struct{ given, want Values }{
		"default preset":      {nil, Values{"width": int64(16), "dropout": 0.1, "prune": []any{}}},
		"key beats preset":    {Values{"preset": "large", "width": int64(64)}, Values{"width": int64(64), "dropout": 0.3}},
		"integer for a float": {Values{"dropout": int64(0)}, Values{"dropout": 0.0}},
		"one value as a list": {Values{"prune": 1}, Values{"prune": []any{int64(1)}}},
		"bounds are included": {Values{"width": 1024}, Values{"width": int64(1024)}},
	} {
		got, err := testEngine().Resolve(test.given)
		if err != nil || len(got) != len(testEngine().Options) {
			t.Fatalf("%s: %v, %v", name, got, err)
		}
		for key, want := range test.want {
			if !reflect.DeepEqual(got[key], want) {
				t.Errorf("%s: %s = %#v, want %#v", name, key, got[key], want)
			}
		}
		if again, err := testEngine().Resolve(got); err != nil || !reflect.DeepEqual(again, got) {
			t.Errorf("%s: resolving twice gives %v, %v", name, again, err)
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	for _, test := range []struct {
		key    string
		value  any
		reason string
	}{
		{"widht", 1, `the nearest is "width"`},
		{"beam", 1, `the nearest is "decode.beam"`},
		{"width", 0, "want 1 to 1024, got 0"},
		{"width", 2.0, "want a whole number, got 2.0"},
		{"width", "8", `want a whole number, got "8"`},
		{"width", []any{int64(8)}, "got [8]"},
		{"width", map[string]any{}, "got a table"},
		{"width", nil, "is required"},
		{"dropout", -0.5, "want at least 0, got -0.5"},
		{"dropout", math.NaN(), "want a finite number"},
		{"dropout", math.Inf(1), "want a finite number"},
		{"preset", "huge", "want one of small, large"},
		{"prune", []any{int64(0), "x"}, `got "x"`},
		{"tied", "yes", "want true or false"},
		{"init", true, "want the name of a system"},
	} {
		_, err := testEngine().Resolve(Values{test.key: test.value})
		if fault, ok := errors.AsType[*OptionError](err); !ok || fault.Key != test.key || !strings.Contains(fault.Reason, test.reason) {
			t.Errorf("%s = %v: got %v, want %q", test.key, test.value, err, test.reason)
		}
	}
}

func TestDecoder(t *testing.T) {
	got, err := testEngine().Decoder().Resolve(nil)
	if want := (Values{"decode.beam": int64(5)}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
