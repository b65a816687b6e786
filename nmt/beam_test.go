package nmt

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// untrained is a Transformer with random weights and a tiny vocabulary.
type untrained struct {
	*transformer
	backend kernel.Backend
	net     network
}

func newUntrained(t *testing.T, vocabulary int, seed uint64, eosBias float32) untrained {
	backend, err := cpu.New("auto", func() int { return 1 })
	check(t, err)
	model := newTransformer(Architecture{EncoderLayers: 2, DecoderLayers: 2, Width: 12, FeedForward: 20, Heads: 3}, vocabulary)
	values := model.initialWeights(rand.New(rand.NewPCG(seed, 0)))
	model.outputBias.of(values)[eos] = eosBias
	w := model.constants(backend, upload(backend, values, len(values)))
	return untrained{model, backend, network{values: w, encodings: model.encodings(backend, 40)}}
}

func (u untrained) search(t *testing.T, options DecodeOptions, sources ...[]int32) [][]result {
	d, err := newDecoder(u.backend, u.transformer, u.net)
	check(t, err)
	results, err := beamSearch(t.Context(), d, sources, options)
	check(t, err)
	return results
}

// scorer returns the log-probability that the training graph gives a pair.
func (u untrained) scorer(t *testing.T) func(source, target []int32) float64 {
	loss, err := newLossGraph(u.backend, u.transformer, u.net, 0)
	check(t, err)
	return func(source, target []int32) float64 {
		var b batch
		b.add(source, target)
		nll, err := loss.run(&b)
		check(t, err)
		return -nll
	}
}

func TestCachedSearchScoresAsTeacherForcingDoes(t *testing.T) {
	model := newUntrained(t, 7, 1, 0.5)
	sources, score := [][]int32{{1, 2, 3, 4, 5}, {6}, {2, 2, 1}}, model.scorer(t)
	longest := 0
	for i, results := range model.search(t, DefaultDecodeOptions(), sources...) {
		for _, r := range results {
			tokens := r.tokens()
			if r.token != eos {
				continue
			}
			longest = max(longest, len(tokens))
			if want := score(sources[i], tokens[:len(tokens)-1]); math.Abs(r.logProb-want) > 1e-4 {
				t.Errorf("%v to %v: %f, want %f", sources[i], tokens, r.logProb, want)
			}
		}
	}
	if longest < 4 {
		t.Errorf("the longest hypothesis, of %d pieces, hardly uses the cache", longest)
	}
}

func TestAWideBeamEqualsExhaustiveSearch(t *testing.T) {
	source := []int32{1, 2}
	for seed, penalty := range []float64{0, 0.6, 1} {
		model := newUntrained(t, 3, uint64(seed), 0)
		options := DecodeOptions{Beam: MaxBeam, LengthPenalty: penalty} // at most 9 pieces and eos
		score := model.scorer(t)
		var all []float64
		for targets := [][]int32{{1}, {2}}; len(targets) > 0; targets = targets[1:] {
			target := targets[0]
			all = append(all, score(source, target)/math.Pow(float64(len(target)+1), penalty))
			if len(target)+1 < options.maxLength(len(source)) {
				targets = append(targets, append(slices.Clone(target), 1), append(slices.Clone(target), 2))
			}
		}
		slices.SortFunc(all, func(a, b float64) int { return cmp.Compare(b, a) })
		for i, r := range model.search(t, options, source)[0][:5] {
			if math.Abs(r.score-all[i]) > 1e-4 {
				t.Errorf("penalty %g: result %d scores %f, want %f", penalty, i, r.score, all[i])
			}
		}
	}
}

func TestSearchEndsWithSomethingWhateverTheModelPrefers(t *testing.T) {
	options, source := DefaultDecodeOptions(), []int32{1, 2}
	if r := newUntrained(t, 30, 1, -100).search(t, options, source)[0][0]; r.token == eos || len(r.tokens()) != options.maxLength(2) {
		t.Errorf("a model that never ends gives %v", r.tokens())
	}
	if r := newUntrained(t, 30, 1, 100).search(t, options, source)[0][0]; len(r.tokens()) < 2 {
		t.Errorf("a model that would say nothing gives %v", r.tokens())
	}
}
