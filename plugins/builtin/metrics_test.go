package builtin

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

var (
	sources    = []string{"Ein Hund läuft über die Wiese.", "Zwei Kinder spielen am Strand.", "Eine Frau liest ein Buch."}
	references = []string{"A dog runs across the meadow.", "Two children play on the beach.", "A woman is reading a book."}
	outputs    = []string{"A dog runs across the field.", "Two children play on the beach.", "Eine Frau liest ein Buch."}
)

// scoreOf scores outputs on a test set that is the three lines above, twenty times over.
func scoreOf(t *testing.T, metric string, options protocol.Values, baseline []string) sdk.Score {
	t.Helper()
	file := func(lines []string) string { return textFile(t, slices.Repeat(lines, 20)...) }
	inputs := map[string]sdk.Input{
		protocol.Test:   {Source: file(sources), Target: file(references)},
		protocol.Output: {Path: file(outputs)},
	}
	if baseline != nil {
		inputs[protocol.Baseline] = sdk.Input{Path: file(baseline)}
	}
	score, err := protocol.ReadScore(runSteps(t, protocol.Metric, metric, options, inputs))
	must(t, err)
	return score
}

func TestMetrics(t *testing.T) {
	for _, test := range []struct {
		metric    string
		options   protocol.Values
		want      float64 // the first three are sacreBLEU 2.6.0's
		signature string
	}{
		{"bleu", nil, 56.9348, "case:mixed|eff:no|tok:13a|smooth:exp|"},
		{"chrf", protocol.Values{"word_order": 2}, 62.7322, "case:mixed|eff:yes|nc:6|nw:2|space:no|"},
		{"ter", nil, 38.8889, "case:lc|tok:tercom|"},
		{"copy", nil, 100.0 / 3, "nrefs:1"},
		{"near-copy", nil, 100.0 / 3, "nrefs:1"},
		{"length-ratio", nil, 20.0 / 21, "nrefs:1"},
	} {
		got := scoreOf(t, test.metric, test.options, nil)
		if math.Abs(got.Score-test.want) > 1e-4 || !strings.Contains(got.Signature, test.signature) {
			t.Errorf("%s: got %v, signed %s; want %v", test.metric, got.Score, got.Signature, test.want)
		}
		if got.CI[0] >= got.Score || got.CI[1] <= got.Score || got.PValue != nil || got.LowerIsBetter && test.metric == "bleu" {
			t.Errorf("%s: got %+v with the interval %v", test.metric, got, *got.CI)
		}
	}
}

func TestBaseline(t *testing.T) {
	alone, same, better := scoreOf(t, "bleu", nil, nil), scoreOf(t, "bleu", nil, outputs), scoreOf(t, "bleu", nil, references)
	if *same.PValue != 1 || *better.PValue > 0.01 {
		t.Errorf("p is %v against itself and %v against the reference", *same.PValue, *better.PValue)
	}
	if better.Score != alone.Score || *better.CI != *alone.CI {
		t.Errorf("the baseline changed %v to %v", alone, better)
	}
}

func TestChrFWithoutOrdersIsRefusedWhenPlanned(t *testing.T) {
	if _, err := plan(t, protocol.Metric, "chrf", protocol.Values{"char_order": 0}); err == nil {
		t.Error("no error")
	}
}

func TestOOVJudgesTheBaselineByItsOwnCorpus(t *testing.T) {
	file := func(lines []string) string { return textFile(t, slices.Repeat(lines, 20)...) }
	score, err := protocol.ReadScore(runSteps(t, protocol.Metric, "oov-tokens", nil, map[string]sdk.Input{
		protocol.Test: {Source: file(sources), Target: file(references)}, protocol.Output: {Path: file(outputs)}, protocol.Baseline: {Path: file(outputs)},
		protocol.Train: {Source: file(sources[:2])}, protocol.BaselineTrain: {Source: file(sources)},
	}))
	must(t, err)
	if want := 400.0 / 19; math.Abs(score.Score-want) > 1e-9 || *score.PValue > 0.01 { // eine, frau, liest and buch
		t.Errorf("got %v with p = %v, want %v", score.Score, *score.PValue, want)
	}
}

func TestOnlyMetricsThatNeedItReadTheTrainingCorpus(t *testing.T) {
	for metric, want := range map[string]bool{"bleu": false, "wrong-language": false, "oov-types": true, "word-accuracy": true} {
		planned, err := plan(t, protocol.Metric, metric, nil, protocol.Train)
		if must(t, err); slices.Contains(planned.Steps[0].Inputs, protocol.Train) != want {
			t.Errorf("%s reads %v", metric, planned.Steps[0].Inputs)
		}
		if _, err := plan(t, protocol.Metric, metric, protocol.Values{"by_length": true, "lengths": []any{5, 5}}, protocol.Train); err == nil {
			t.Errorf("%s takes lengths that do not rise", metric)
		}
		if _, err := plan(t, protocol.Metric, metric, protocol.Values{"lengths": []any{5, 9}}, protocol.Train); err == nil {
			t.Errorf("%s takes lengths that it does not use", metric)
		}
	}
}

func TestTheBestLengthRatioIsTheNearestToOne(t *testing.T) {
	if score := scoreOf(t, "length-ratio", nil, nil); !score.Beats(1.2) || !score.Beats(0.9) || score.Beats(1.01) {
		t.Errorf("got %+v", score)
	}
}

// copyScore tests a system that copies all but a few of 60 lines against one that copies them all.
func copyScore(t *testing.T, translated int) sdk.Score {
	t.Helper()
	source, reference := slices.Repeat(sources, 20), slices.Repeat(references, 20)
	score, err := protocol.ReadScore(runSteps(t, protocol.Metric, "copy", nil, map[string]sdk.Input{
		protocol.Test:     {Source: textFile(t, source...), Target: textFile(t, reference...)},
		protocol.Output:   {Path: textFile(t, slices.Concat(reference[:translated], source[translated:])...)},
		protocol.Baseline: {Path: textFile(t, source...)},
	}))
	must(t, err)
	return score
}

func TestTheIntervalOfASkewedScoreEndsAtPossibleValues(t *testing.T) {
	if ci := *copyScore(t, 1).CI; ci != [2]float64{95, 100} {
		t.Errorf("got %v", ci)
	}
}

func TestAFewDifferingLinesAreNotSignificant(t *testing.T) {
	for lines, significant := range map[int]bool{0: false, 4: false, 5: false, 6: true} {
		if p := *copyScore(t, lines).PValue; p < 0.05 != significant {
			t.Errorf("%d lines: p = %v", lines, p)
		}
	}
}
