package builtin

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/synthetic"
	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/smt"
)

// sample returns the first pairs of a synthetic set.
func sample(t *testing.T, set string, size int) sdk.Input {
	pairs, err := synthetic.Generate(set)
	must(t, err)
	var source, target []string
	for _, pair := range pairs[:size] {
		source, target = append(source, pair.Source), append(target, pair.Target)
	}
	return sdk.Input{Source: textFile(t, source...), Target: textFile(t, target...), Languages: germanEnglish}
}

func TestSMTStepsEqualTheLibrary(t *testing.T) {
	train, dev := sample(t, "train", 300), sample(t, "dev", 20)
	dir := runSteps(t, protocol.Engine, "smt", protocol.Values{"lm.order": 3, "tune.iterations": 2, "tune.beam": 20, "seed": 7},
		map[string]sdk.Input{sdk.Train: train, sdk.Dev: dev})
	translator, err := sdk.NewService(Components()...).Translate(t.Context(),
		protocol.TranslateRequest{Engine: "smt", Model: dir, NBest: 3, Options: protocol.Values{"decode.beam": 10}})
	must(t, err)
	defer translator.Close()
	lines := readLines(t, "", dev.Source)
	got, err := translator.Translate(t.Context(), lines)
	must(t, err)

	options, search := smt.DefaultOptions(), smt.DefaultDecodeOptions()
	options.LM.Order, options.Tune.Iterations, options.Tune.Beam, options.Seed, search.Beam, search.NBest = 3, 2, 20, 7, 10, 3
	dir = t.TempDir()
	must(t, smt.Train(t.Context(), dir, smt.Data{Languages: smt.Languages(germanEnglish), Train: sides(train), Dev: sides(dev)}, options, smt.Run{}))
	model, err := smt.Open(dir)
	must(t, err)
	defer model.Close()
	want, err := model.Translate(t.Context(), lines, search)
	must(t, err)
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], func(g sdk.Hypothesis, w smt.Hypothesis) bool {
			return g.Text == w.Text && g.Score == w.Score && g.Features[1].Values[0] == float64(w.Features[1])
		}) {
			t.Errorf("got %v, want %v", got[i], want[i])
		}
	}
}

func TestSMTOptionReachesOneStep(t *testing.T) {
	steps := func(options protocol.Values) []protocol.Step {
		planned, err := plan(t, protocol.Engine, "smt", options, sdk.Train, sdk.Dev)
		must(t, err)
		return append(planned.Steps, planned.Decode)
	}
	defaults := steps(nil)
	for key, want := range map[string]string{"lm.order": "lm", "table.max_length": "table", "seed": "tune", "decode.beam": "decode"} {
		for i, step := range steps(protocol.Values{key: 2}) {
			if changed := !reflect.DeepEqual(step, defaults[i]); changed != (step.Name == want) {
				t.Errorf("setting %s: step %s changed is %v", key, step.Name, changed)
			}
		}
	}
}

func TestSMTStepsShareASmallMachine(t *testing.T) {
	setup := sdk.Setup{Inputs: []string{sdk.Train, sdk.Dev, "monolingual.0", "monolingual.1", "monolingual.2"}}
	for _, mix := range []string{"features", smt.Interpolate} {
		engine := smtEngine{Options: smt.DefaultOptions()}
		engine.Mix = mix
		steps, err := engine.Plan(setup)
		must(t, err)
		for _, step := range steps {
			if mib := step.Resources.Memory >> 20; mib == 0 || mib > 1536 {
				t.Errorf("%s asks for %d MiB before any data is seen, but two steps should fit in 4 GiB", step.Name, mib)
			}
		}
	}
}

func TestSMTRefusesBeforeTraining(t *testing.T) {
	for key, options := range map[string]protocol.Values{"lm": {"lm.prune": []any{0, 2, 1}}, "align": {"align.source_stem": "klingon"}} {
		_, err := plan(t, protocol.Engine, "smt", options, sdk.Train)
		if fault, ok := errors.AsType[*sdk.OptionError](err); !ok || fault.Key != key {
			t.Errorf("%v: got %v", options, err)
		}
	}
}
