package hybrid

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/network"
	"github.com/tandem-mt/tandem/smt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shouting joins a neural model with random weights, which prefers what is short, to lattices that hold
// the source in capitals and, a little less likely, "no". That of "None." has no path, and that of "Long." none short enough.
func shouting(t *testing.T) *Translator {
	counter := subword.NewCounter()
	counter.Add("no")
	v, err := subword.Learn(t.Context(), "bpe", counter, subword.MinSize, 1)
	check(t, err)
	a := nmt.Micro().Architecture
	a.Width, a.FeedForward = 8, 8
	n, err := network.New(a, v.Size(), v.Size())
	check(t, err)
	model := &nmt.Model{
		Vocabularies: nmt.Vocabularies{Source: v, Target: v}, SourceLanguage: "en", SingleSentences: true, Tags: []string{"<tag>"},
		Members: []nmt.Member{{Network: n, Tensors: n.Split(n.InitialWeights(rand.New(rand.NewPCG(1, 1))))}},
	}
	translator, err := defaultOptions().translator(&Model{NMT: model, Weights: DefaultWeights()}, 5, 2, slices.Clone,
		func(_ context.Context, lines []string) (graphs []smt.Graph, _ error) {
			for _, line := range lines {
				var b lattice.Builder
				switch line {
				case "None.":
				case "Long.":
					b.Add(0, 1, []string{strings.Repeat("a", 1000)}, 0)
				default:
					b.Add(0, 1, []string{strings.ToUpper(line)}, 0)
					b.Add(0, 1, []string{"no"}, -1)
				}
				l, err := b.Build(0, 1)
				check(t, err)
				graphs = append(graphs, smt.Graph{Lattice: l, Best: smt.Hypothesis{Text: "fallback"}})
			}
			return graphs, nil
		})
	check(t, err)
	translator.alone = func(_ context.Context, lines []string) (lists [][]smt.Hypothesis, _ error) {
		for _, line := range lines {
			lists = append(lists, []smt.Hypothesis{{Text: line}})
		}
		return lists, nil
	}
	return translator
}

func TestLinesAreSpacedAsThePhraseBasedModelSpacesThem(t *testing.T) {
	translator := shouting(t)
	translator.weights = nmt.PathFeatures{Lattice: 1}
	long := "See http://example.org/" + strings.Repeat("x", 600) + " now."
	for line, want := range map[string]string{
		long:                         long,
		"<tag> Ab. " + long + " Cd.": "AB. " + long + " CD.",
		"北京。他来了！好。":                  "北京。他来了！好。",
	} {
		lists, err := translator.Translate(t.Context(), []string{line}, 1)
		check(t, err)
		if got := lists[0][0]; got.Text != want || got.Fallback != strings.Contains(line, long) {
			t.Errorf("%+v, want %q", got, want)
		}
	}
}

func TestLinesAreSplitJoinedAndFallBack(t *testing.T) {
	translator := shouting(t)
	translator.weights = nmt.PathFeatures{Lattice: 1}
	many := strings.Repeat("A b c d e f g h i j k l m n o p q r s t u v w x y z a b c d e f g h i j k l m! ", heldBytes/70)
	lists, err := translator.Translate(t.Context(), []string{"<tag> Ab. Cd.", " ", "None.", "Ab. Long.", many}, 3)
	check(t, err)
	for i, want := range []string{"AB. CD.|AB. no|no CD.", "", "fallback", "AB. fallback|no fallback"} {
		var texts []string
		for _, h := range lists[i] {
			texts = append(texts, h.Text)
		}
		if got := strings.Join(texts, "|"); got != want || lists[i][0].Fallback != strings.Contains(want, "fallback") {
			t.Errorf("line %d: %+v, want %q", i, lists[i], want)
		}
	}
	if lists[4][0].Text != strings.ToUpper(strings.TrimSpace(many)) || len(lists[4]) != 3 {
		t.Errorf("a long line has %d translations, the first of %d bytes", len(lists[4]), len(lists[4][0].Text))
	}
}

func TestTuningLearnsToDistrustAUselessNeuralModel(t *testing.T) {
	dir, translator := t.TempDir(), shouting(t)
	dev := corpus.Parallel{Source: filepath.Join(dir, "source"), Target: filepath.Join(dir, "target")}
	const source = "a b c d\ne f g h i\n\nj k l m\n"
	check(t, os.WriteFile(dev.Source, []byte(source), 0o666))
	check(t, os.WriteFile(dev.Target, []byte(strings.ToUpper(source)), 0o666))
	translate := func() string {
		lists, err := translator.Translate(t.Context(), []string{"j k l m"}, 1)
		check(t, err)
		return lists[0][0].Text
	}
	before := translate()
	weights, err := Tuning{Iterations: 2, Sentences: 3, Dev: dev, TargetLanguage: "en"}.Run(t.Context(), translator)
	check(t, err)
	if translator.weights = weights; before != "no" || translate() != "J K L M" {
		t.Errorf("%q before, and %q with %+v", before, translate(), weights)
	}
}

func TestOptimiseFindsTheMixtureThatNeitherModelIs(t *testing.T) {
	bleu := eval.DefaultBLEU("en")
	right, wrong := bleu.Prepare("a b c d").Stats("a b c d"), bleu.Prepare("a b c d").Stats("e f g h")
	pools := [][]candidate{
		{{nmt.PathFeatures{Neural: -20}, right}, {nmt.PathFeatures{Lattice: -1}, wrong}},
		{{nmt.PathFeatures{Lattice: -1}, right}, {nmt.PathFeatures{Neural: -100}, wrong}},
		{{nmt.PathFeatures{Length: -1}, right}, {nmt.PathFeatures{}, wrong}},
	}
	if w := optimise(pools, bleu); w.Lattice <= 20 || w.Lattice >= 100 || w.Length >= 0 {
		t.Errorf("%+v", w)
	}
}

func FuzzSettings(f *testing.F) {
	for content, want := range map[string]string{
		`{"format": 1, "weights": {"neural": 1, "lattice": 2, "length": -1}}`: "",
		`{"format": 2, "other": 1}`:                  "upgrade",
		`{"format": 1}`:                              "missing",
		`{"format": 1, "weights": {"lattice": -1}}`:  "negative",
		`{"format": 1, "weights": {"length": 1e99}}`: "beyond",
		`{"format": 1, "weight": {}}`:                "unknown field",
	} {
		if _, err := parseSettings([]byte(content)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			f.Errorf("%s: want %q, got %v", content, want, err)
		}
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if w, err := parseSettings(content); err == nil && (w.Lattice < 0 || w == nmt.PathFeatures{}) {
			t.Errorf("%+v passed", w)
		}
	})
}
