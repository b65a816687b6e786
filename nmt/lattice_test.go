package nmt

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/nmt/network"
)

// awkward are tokens whose case, spacing or pieces depend on their neighbours.
var awkward = strings.Fields(`the The dog said he 's " " “ ” ' ( ) . , ? $ 5 % – / 北 京 。 iPhone`)

func segmentsOf(tokens []string) []string {
	tokens = text.Detruecase(tokens)
	line, segments := text.NewTokenizer("en").Detokenize(tokens), make([]string, len(tokens))
	for i, token := range tokens {
		end := strings.Index(line, token) + len(token)
		segments[i], line = line[:end], line[end:]
	}
	return segments
}

// awkwardVocabularies have pieces that span tokens. The last has an unknown piece, as imported ones do.
func awkwardVocabularies(t *testing.T) (all []*subword.Model) {
	counter := subword.NewCounter()
	for range 9 {
		counter.Add(`"The dog's (the dog)," he said. He said "the dog." $5 (5%)? 北京。京北 北京北`)
	}
	for _, kind := range []string{"bpe", "unigram"} {
		m, err := subword.Learn(t.Context(), kind, counter, 300, 1)
		check(t, err)
		all = append(all, m)
	}
	imported, err := all[0].Renumber([]string{"</s>", "<unk>", "▁The", "▁the", "▁dog", ".", `."`, `▁"`}, "<unk>")
	check(t, err)
	return append(all, imported)
}

func randomModel(t *testing.T, vocabulary *subword.Model, kind string, seed uint64) *Model {
	a := Micro().Architecture
	a.Kind, a.EncoderLayers, a.DecoderLayers, a.Width, a.FeedForward, a.Hidden = kind, 1, 1, 8, 8, 8
	n, err := network.New(a, vocabulary.Size(), vocabulary.Size())
	check(t, err)
	weights := n.InitialWeights(rand.New(rand.NewPCG(seed, 0)))
	return &Model{Vocabularies: Vocabularies{vocabulary, vocabulary}, SourceLanguage: "de", LongestSource: 8, Members: []Member{{n, n.Split(weights)}}}
}

func drawLattice(t *rapid.T) *lattice.Lattice {
	var b lattice.Builder
	for from := range 4 {
		for _, to := range rapid.SliceOfN(rapid.IntRange(from+1, 4), 1, 3).Draw(t, "heads") {
			b.Add(from, to, rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 3).Draw(t, "tokens"), rapid.Float64Range(-3, 0).Draw(t, "score"))
		}
	}
	l, _ := b.Build(0, 4)
	return l
}

func TestLatticeSearchScoresPathsAsForcedDecodingDoes(t *testing.T) {
	v := awkwardVocabularies(t)
	ensemble, err := WeightedEnsemble([]*Model{randomModel(t, v[2], network.RNN, 1), randomModel(t, v[2], network.Transformer, 2)}, []float64{1, 3})
	check(t, err)
	for _, model := range []*Model{randomModel(t, v[0], network.Transformer, 1), randomModel(t, v[1], network.RNN, 1), ensemble} {
		options := DefaultDecodeOptions()
		options.Beam = 2
		searcher, err := model.NewLatticeSearcher(options, segmentsOf, 2)
		check(t, err)
		scorer, err := model.NewScorer(options, 1)
		check(t, err)
		rapid.Check(t, func(r *rapid.T) {
			weights := rapid.SampledFrom([]PathFeatures{{Neural: 1}, {Neural: 1, Lattice: 3, Length: 5}}).Draw(r, "weights")
			sources := slices.Concat(searcher.Split("der Hund"), searcher.Split("the dog said"))
			sources[0].Lattice, sources[1].Lattice = drawLattice(r), drawLattice(r)
			paths := slices.Collect(sources[0].Lattice.Paths())
			var pairs []corpus.Pair
			for _, p := range paths {
				pairs = append(pairs, corpus.Pair{Source: "der Hund", Target: strings.Join(segmentsOf(p.Tokens), "")})
			}
			scores, err := scorer.Score(t.Context(), pairs)
			check(t, err)
			want, best := map[string]float64{}, math.Inf(-1)
			for i, p := range paths {
				score := PathFeatures{Neural: scores[i].LogProb, Lattice: p.Score, Length: float64(scores[i].Length)}.Dot(weights)
				if old, ok := want[pairs[i].Target]; !ok || score > old {
					want[pairs[i].Target], best = score, max(best, score)
				}
			}

			wide, err := searcher.Search(t.Context(), sources, weights, 100)
			check(t, err)
			if len(wide[0]) != len(want) || math.Abs(wide[0][0].Score-best) > 1e-3 {
				r.Fatalf("a wide beam finds %v, and there are %v", wide[0], want)
			}
			for _, p := range wide[0] {
				if score, ok := want[p.Text]; !ok || math.Abs(p.Score-score) > 1e-3 {
					r.Fatalf("%+v, want %v", p, score)
				}
			}

			narrow, err := searcher.Search(t.Context(), sources, weights, 1)
			check(t, err)
			alone, err := searcher.Search(t.Context(), sources[:1], weights, 1)
			check(t, err)
			if len(narrow[0]) == 0 || !reflect.DeepEqual(narrow[0], alone[0]) {
				r.Fatalf("%v in a batch, %v alone", narrow[0], alone[0])
			}
			for _, p := range narrow[0] {
				at := slices.IndexFunc(pairs, func(pair corpus.Pair) bool { return pair.Target == p.Text })
				if at < 0 || math.Abs(p.Neural-scores[at].LogProb) > 1e-3 {
					r.Fatalf("%+v is no path, or has another log-probability", p)
				}
			}
		})
	}
}

func TestEnsemblesWeighLogitsAndInterpolationParameters(t *testing.T) {
	v := awkwardVocabularies(t)
	a, b, rnn := randomModel(t, v[0], network.Transformer, 1), randomModel(t, v[0], network.Transformer, 2), randomModel(t, v[0], network.RNN, 3)
	near := func(name string, got, first, second []float32) {
		for i := range first {
			if want := 0.25*first[i] + 0.75*second[i]; math.Abs(float64(got[i]-want)) > 1e-4 {
				t.Fatalf("%s %d is %v, want %v", name, i, got[i], want)
			}
		}
	}
	logits := func(m *Model) []float32 {
		values, err := m.Logits([]int32{5, 6}, []int32{7})
		check(t, err)
		return values
	}
	inner, err := Ensemble(b, rnn)
	check(t, err)
	outer, err := Combine("ensemble", []*Model{a, inner, b}, []float64{1, 3, 0})
	check(t, err)
	dir := t.TempDir()
	check(t, outer.Save(dir))
	outer, err = Open(dir)
	check(t, err)
	near("logit", logits(outer), logits(a), logits(inner))
	mixed, err := Combine("interpolate", []*Model{a, b}, []float64{2, 6})
	check(t, err)
	near("parameter", weightsOf(mixed, ""), weightsOf(a, ""), weightsOf(b, ""))
	if len(outer.Members) != 3 || len(mixed.Members) != 1 {
		t.Errorf("%d and %d members", len(outer.Members), len(mixed.Members))
	}

	for want, c := range map[string]struct {
		other   *Model
		weights []float64
	}{
		"another architecture": {rnn, nil}, "other vocabularies": {randomModel(t, v[2], network.Transformer, 1), nil},
		"1 weights for 2": {b, []float64{1}}, "at least 0": {b, []float64{2, -1}}, "one above 0": {b, []float64{0, 0}}, "finite": {b, []float64{1, math.NaN()}},
	} {
		if _, err := Interpolate([]*Model{a, c.other}, c.weights); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
