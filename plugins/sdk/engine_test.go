package sdk

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func textFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "text")
	must(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

type seeded struct {
	Seed uint8 `toml:"seed"`
}

// toy is an engine whose behaviour each test supplies.
type toy struct {
	seeded
	LM struct {
		Order int   `toml:"order" min:"1" help:"longest n-gram"`
		Prune []int `toml:"prune"`
	} `toml:"lm"`
	Rate   float32 `toml:"lm_rate"`
	Init   System  `toml:"init"`
	Decode struct {
		Beam int `toml:"beam"`
	} `toml:"decode"`

	steps     []Step
	train     func(toy, *Job)
	translate func([]string) [][]Hypothesis
}

func newToy() (t toy) {
	t.Seed, t.LM.Order, t.Rate, t.Decode.Beam = 1, 5, 0.1, 4
	return t
}

func (t toy) Plan(Setup) ([]Step, error)                      { return t.steps, nil }
func (t toy) Open(context.Context, Model) (Translator, error) { return t, nil }

func (t toy) Train(_ context.Context, job *Job) error {
	t.train(t, job)
	return nil
}

func (t toy) Translate(_ context.Context, lines []string) ([][]Hypothesis, error) {
	return t.translate(lines), nil
}

func (t toy) service() protocol.Service {
	large := t
	large.LM.Order = 7
	return NewService(NewEngine("toy", "", t, Preset{"large", large}, Preset{"small", t}))
}

func (t toy) plan(options protocol.Values) (protocol.Plan, error) {
	return t.service().Plan(context.Background(),
		protocol.PlanRequest{Kind: protocol.Engine, Component: "toy", Options: options, Inputs: []string{Train}})
}

func TestDescribe(t *testing.T) {
	components, err := newToy().service().Describe(t.Context())
	must(t, err)
	options := components[0].Options
	equal(t, []any{options[0].Default, options[0].Choices}, []any{"small", []string{"large", "small"}})
	equal(t, components[0].Presets, map[string]protocol.Values{"large": {"lm.order": int64(7)}, "small": {}})
	equal(t, options[1:], []protocol.Option{
		{Key: "seed", Type: protocol.Int, Default: int64(1)},
		{Key: "lm.order", Type: protocol.Int, Default: int64(5), Min: new(1.0), Help: "longest n-gram"},
		{Key: "lm.prune", Type: protocol.Int, List: true, Default: []any{}},
		{Key: "lm_rate", Type: protocol.Float, Default: 0.1},
		{Key: "init", Type: protocol.System, Default: ""},
		{Key: "decode.beam", Type: protocol.Int, Default: int64(4)},
	})
}

func TestFaultyOptionsStruct(t *testing.T) {
	for want, engine := range map[string]Engine{
		"option m: an option cannot be a map": struct {
			toy
			M map[string]int `toml:"m"`
		}{},
		"option seed: two fields": struct {
			toy
			Again int `toml:"seed"`
		}{},
		`parsing "one"`: struct {
			toy
			N int `toml:"n" min:"one"`
		}{},
		"is not a struct": nil,
	} {
		_, err := NewService(NewEngine("bad", "", engine)).Describe(t.Context())
		wantError(t, err, want)
	}
}

func TestStepsGetOnlyTheirOptions(t *testing.T) {
	engine := newToy()
	engine.steps = []Step{
		{Name: "lm", Options: []string{"lm"}, Inputs: []string{Train}},
		{Name: "model", Options: []string{AllOptions}, Inputs: []string{"lm", "init"}},
	}
	var seen toy
	engine.train = func(options toy, _ *Job) { seen = options }
	plan, err := engine.plan(protocol.Values{"preset": "large", "lm.prune": []any{0, 1}, "init": "parent", "decode.beam": 9})
	must(t, err)
	prune := []any{int64(0), int64(1)}
	equal(t, plan.Steps[0].Options, protocol.Values{"lm.order": int64(7), "lm.prune": prune})
	equal(t, plan.Steps[1].Options, protocol.Values{"lm.order": int64(7), "lm.prune": prune, "lm_rate": 0.1, "seed": int64(1)})
	equal(t, plan.Decode.Options, protocol.Values{"decode.beam": int64(9)})

	task := protocol.Task{Kind: protocol.Engine, Component: "toy", Operation: "lm", Options: plan.Steps[0].Options}
	must(t, engine.service().Run(t.Context(), task, protocol.Monitor{}))
	equal(t, fmt.Sprint(seen.LM, seen.Seed, seen.Rate, seen.Decode), "{7 [0 1]} 0 0 {0}")
}

func TestFaultyPlans(t *testing.T) {
	for want, steps := range map[string][]Step{
		"no steps":                            nil,
		"empty or taken":                      {{Name: "a"}, {Name: "a"}},
		`input "b" is neither`:                {{Name: "a", Inputs: []string{"b"}}, {Name: "b"}},
		`input "init" is neither`:             {{Name: "a", Inputs: []string{"init"}}},
		`"decode.beam" is no training option`: {{Name: "a", Options: []string{"decode.beam"}}},
		"dev: is required":                    {{Name: "a", Inputs: []string{Dev}}},
	} {
		engine := newToy()
		engine.steps = steps
		_, err := engine.plan(nil)
		wantError(t, err, want)
	}
	for _, seed := range []int{-1, 256} {
		_, err := newToy().plan(protocol.Values{"seed": seed})
		if fault, ok := errors.AsType[*OptionError](err); !ok || fault.Key != "seed" {
			t.Errorf("seed %d: got %v", seed, err)
		}
	}
}

func TestThreadShareChangesWhileRunning(t *testing.T) {
	shares := make(chan int)
	engine := newToy()
	engine.train = func(_ toy, job *Job) {
		equal(t, []int{job.Threads(), runtime.GOMAXPROCS(0), job.MaxThreads()}, []int{1, 1, 5})
		for _, share := range []int{3, 9} {
			shares <- share
			shares <- share // taken only once the first has been applied
			equal(t, []int{job.Threads(), runtime.GOMAXPROCS(0)}, []int{min(share, 5), min(share, 5)})
		}
	}
	task := protocol.Task{Kind: protocol.Engine, Component: "toy", Threads: 1, MaxThreads: 5}
	must(t, engine.service().Run(t.Context(), task, protocol.Monitor{Threads: shares}))
}

// decodeText runs the decode step and returns its output.
func decodeText(t *testing.T, text string, translate func([]string) [][]Hypothesis) (string, error) {
	engine := newToy()
	engine.translate = translate
	task := protocol.Task{Kind: protocol.Engine, Component: "toy", Operation: decodeStep, Dir: t.TempDir(),
		Inputs: map[string]Input{protocol.Test: {Source: textFile(t, text)}}}
	if err := engine.service().Run(t.Context(), task, protocol.Monitor{}); err != nil {
		return "", err
	}
	output, err := os.ReadFile(filepath.Join(task.Dir, protocol.OutputFile))
	return string(output), err
}

func TestDecodeKeepsLinesInStep(t *testing.T) {
	bracket := func(lines []string) (lists [][]Hypothesis) {
		for _, line := range lines {
			lists = append(lists, []Hypothesis{{Text: "<" + strings.NewReplacer("!", "\n", "?", "\xff").Replace(line) + ">"}, {Text: "second"}})
		}
		return lists
	}
	long := strings.Repeat("x", 100_000)
	for text, want := range map[string]string{
		"":                    "",
		"\n \t\n":             "\n\n",
		"a\n\nb\u2028c\nd!e?": "<a>\n\n<b\u2028c>\n<d e\uFFFD>\n",
		long + "\n":           "<" + long + ">\n",
		strings.Repeat("a\n\n", protocol.UsualBatch): strings.Repeat("<a>\n\n", protocol.UsualBatch),
	} {
		if got, err := decodeText(t, text, bracket); err != nil || got != want {
			t.Errorf("%.40q: got %.40q, %v", text, got, err)
		}
	}
}

func TestDecodeRefusesFaultyEngines(t *testing.T) {
	for want, lists := range map[string][][]Hypothesis{
		"engine toy returned 1 translations of 2 lines": {{{}}},
		`no translation for "b"`:                        {{{}}, {}},
		"NaN":                                           {{{}}, {{Score: math.NaN()}}},
	} {
		_, err := decodeText(t, "a\nb\n", func([]string) [][]Hypothesis { return lists })
		wantError(t, err, want)
	}
}
