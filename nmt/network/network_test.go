package network

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/search"
	"github.com/tandem-mt/tandem/nmt/internal/testbed"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// architectures has every choice at least once.
func architectures() []Architecture {
	transformer := func(norm, activation, tie string, start int32) Architecture {
		return Architecture{
			Kind: Transformer, EncoderLayers: 2, DecoderLayers: 2, Width: 12, FeedForward: 20, Heads: 3,
			Norm: norm, Activation: activation, Tie: tie, Start: start,
		}
	}
	rnn := func(cell, attention, tie string, layers int, feeding bool) Architecture {
		return Architecture{
			Kind: RNN, EncoderLayers: layers, DecoderLayers: layers, Width: 6, Hidden: 10,
			Cell: cell, Attention: attention, Tie: tie, InputFeeding: feeding,
		}
	}
	return []Architecture{
		transformer("pre", "relu", "all", 0), transformer("post", "swish", "none", 6), transformer("pre", "gelu", "target", 0),
		rnn("lstm", "multiplicative", "all", 2, true), rnn("gru", "additive", "none", 2, true), rnn("lstm", "additive", "target", 1, false),
	}
}

// rig is an ensemble with random weights and a tiny vocabulary.
type rig struct {
	t       *testing.T
	backend kernel.Backend
	members []*Bound
}

func newRig(t *testing.T, vocabulary int, seed uint64, eosBias float32, members ...Architecture) rig {
	backend := testbed.Fastest(t, "fp32")
	r, random := rig{t: t, backend: backend}, rand.New(rand.NewPCG(seed, 0))
	for _, a := range members {
		n, err := New(a, vocabulary, vocabulary)
		check(t, err)
		weights := n.InitialWeights(random)
		n.outputBias.of(weights)[subword.EOS] = eosBias
		r.members = append(r.members, n.Constant(backend, kernel.Upload(backend, weights, n.Size()), 40))
	}
	return r
}

func (r rig) decoder() *Decoder {
	d, err := NewDecoder(r.backend, r.members)
	check(r.t, err)
	return d
}

func (r rig) beam(options search.Options, sources ...[]int32) [][]search.Result {
	results, err := search.Beam(r.t.Context(), r.decoder(), sources, options)
	check(r.t, err)
	return results
}

// scorer returns the log-probability that teacher forcing gives a pair.
func (r rig) scorer() func(source, target []int32) float64 {
	loss, err := NewScorer(r.backend, r.members)
	check(r.t, err)
	return func(source, target []int32) float64 {
		logProbs, err := loss.Score(Batch{Sources: [][]int32{source}, Targets: [][]int32{target}})
		check(r.t, err)
		return logProbs[0]
	}
}

func TestGradientsOfWholeModels(t *testing.T) {
	short := Batch{Sources: [][]int32{{1, 2, 3}, {4}, {5, 5}}, Targets: [][]int32{{3}, {2, 1, 1, 4}, {5, 3}}, Weights: []float32{1, 0.5, 2}}
	long := Batch{Sources: [][]int32{{1, 2, 3, 4, 5, 1}}, Targets: [][]int32{{5, 4, 3, 2, 1, 1}}, Weights: []float32{1}}
	for _, a := range architectures()[1:] { // differences fail at ReLU's kink
		backend := newRig(t, 7, 1, 0).backend
		n, err := New(a, 7, 7)
		check(t, err)
		original := n.InitialWeights(rand.New(rand.NewPCG(1, 1)))
		weights, grads := kernel.Upload(backend, original, n.Size()), kernel.New(backend, kernel.Float32, 1, n.Size())
		loss, err := NewLoss(backend, n.Trainable(backend, weights, grads, 10), Objective{Dropout: Dropout{0.2, 0.1}, Smoothing: 0.1})
		check(t, err)
		run := func(batch Batch) float64 {
			outcome, err := loss.Run(Lesson{Batch: batch, NLL: []float32{1, 1, 1}}, 3)
			check(t, err)
			return outcome().Loss
		}
		fresh := run(short)
		if run(long); run(short) != fresh {
			t.Errorf("%+v: the loss depends on earlier batches", a)
		}
		backend.Zero(grads)
		run(short)
		gradient := kernel.Download(backend, grads)
		for _, p := range n.params { // along each tensor's own gradient
			norm := 0.0
			for _, g := range p.of(gradient) {
				norm = math.Hypot(norm, float64(g))
			}
			const step = 0.005
			want := 0.0
			for _, sign := range []float64{1, -1} {
				moved := slices.Clone(original)
				for i, g := range p.of(gradient) {
					p.of(moved)[i] += float32(sign * step * float64(g) / norm)
				}
				backend.WriteFloats(weights, moved)
				want += sign * run(short) / (2 * step)
			}
			if !(math.Abs(norm-want) <= 1e-3+0.01*want) {
				t.Errorf("%+v: %s has the derivative %.5f, by differences %.5f", a, p.name, norm, want)
			}
		}
	}
}

func TestSearchScoresAsTeacherForcingDoes(t *testing.T) {
	all := architectures()
	ensembles := append(slices.Collect(slices.Chunk(all, 1)), []Architecture{all[0], all[3], all[4]})
	sources, options := [][]int32{{1, 2, 3, 4, 5}, {6}, {2, 2, 1}}, search.Options{Size: 30, LengthPenalty: 2, MaxLengthRatio: 3}
	for _, members := range ensembles {
		r := newRig(t, 7, 1, 0.2, members...)
		score, longest := r.scorer(), 0
		for i, results := range r.beam(options, sources...) {
			if alone := r.beam(options, sources[i])[0]; !reflect.DeepEqual(alone, results) {
				t.Errorf("%+v: sentence %d has other results alone than in a batch", members, i)
			}
			for _, result := range results {
				if !result.Finished() {
					continue
				}
				target := result.Tokens[:len(result.Tokens)-1]
				longest = max(longest, len(target))
				if want := score(sources[i], target); math.Abs(result.LogProb-want) > 1e-4 || slices.Contains(target, members[0].Start) {
					t.Errorf("%+v: %v to %v has %f, want %f", members, sources[i], target, result.LogProb, want)
				}
			}
		}
		if longest < 3 {
			t.Errorf("%+v: the longest hypothesis, of %d pieces, hardly uses the cache", members, longest)
		}
	}
}

func TestAnEnsembleHasTheMeanLogits(t *testing.T) {
	r := newRig(t, 7, 1, 0, architectures()[0], architectures()[3])
	logits := func(members []*Bound) []float32 {
		values, err := Logits(r.backend, members, []int32{1, 2}, []int32{3})
		check(t, err)
		return values
	}
	first, second := logits(r.members[:1]), logits(r.members[1:])
	for i, got := range logits(r.members) {
		if want := (first[i] + second[i]) / 2; got != want || first[i] == second[i] {
			t.Errorf("logit %d is %f, from %f and %f", i, got, first[i], second[i])
		}
	}
}

func TestAWideBeamEqualsExhaustiveSearch(t *testing.T) {
	source := []int32{1, 2}
	for seed, penalty := range []float64{0, 0.6, 1} {
		r := newRig(t, 3, uint64(seed), 0, architectures()[0])
		options, score := search.Options{Size: 1000, LengthPenalty: penalty}, r.scorer() // at most 9 pieces and the end
		var all []float64
		for targets := [][]int32{{1}, {2}}; len(targets) > 0; targets = targets[1:] {
			target := targets[0]
			all = append(all, score(source, target)/math.Pow(float64(len(target)+1), penalty))
			if len(target)+1 < options.MaxLength(len(source)) {
				targets = append(targets, append(slices.Clone(target), 1), append(slices.Clone(target), 2))
			}
		}
		slices.SortFunc(all, func(a, b float64) int { return cmp.Compare(b, a) })
		for i, result := range r.beam(options, source)[0][:5] {
			if math.Abs(result.Score-all[i]) > 1e-4 {
				t.Errorf("penalty %g: result %d scores %f, want %f", penalty, i, result.Score, all[i])
			}
		}
	}
}

func TestSearchEndsWithSomethingWhateverTheModelPrefers(t *testing.T) {
	options, source, a := search.Options{Size: 5, LengthPenalty: 1, MaxLengthRatio: 3}, []int32{1, 2}, architectures()[0]
	if r := newRig(t, 30, 1, -100, a).beam(options, source)[0][0]; r.Finished() || len(r.Tokens) != options.MaxLength(2) {
		t.Errorf("a model that never ends gives %v", r.Tokens)
	}
	if r := newRig(t, 30, 1, 100, a).beam(options, source)[0][0]; len(r.Tokens) < 2 {
		t.Errorf("a model that would say nothing gives %v", r.Tokens)
	}
}

func TestSamplesFollowTheTopOfTheDistribution(t *testing.T) {
	const samples, k, temperature = 4000, 3, 2
	r, source := newRig(t, 9, 1, 3, architectures()[0]), []int32{1, 2}
	logits, err := Logits(r.backend, r.members, source, nil)
	check(t, err)
	top := []int32{1, 2, 3, 4, 5, 6, 7, 8} // the first piece is never the end
	slices.SortFunc(top, func(a, b int32) int { return cmp.Compare(logits[b], logits[a]) })
	sample := func(n int, seed uint64, sources ...[]int32) [][]search.Result {
		results, err := search.Sample(t.Context(), r.decoder(), sources, search.Options{Size: n}, search.Sampling{TopK: k, Temperature: temperature, Seed: seed})
		check(t, err)
		return results
	}
	counts, total := map[int32]float64{}, 0.0
	for _, result := range sample(samples, 1, source)[0] {
		counts[result.Tokens[0]]++
	}
	for _, token := range top[:k] {
		total += math.Exp(float64(logits[token]) / temperature)
	}
	for _, token := range top[:k] {
		if want := math.Exp(float64(logits[token])/temperature) / total; math.Abs(counts[token]/samples-want) > 0.03 || len(counts) != k {
			t.Errorf("piece %d should have the share %.3f: %v", token, want, counts)
		}
	}
	alone := sample(9, 1, source)[0]
	if !reflect.DeepEqual(alone, sample(9, 1, []int32{5}, source)[1]) || reflect.DeepEqual(alone, sample(9, 2, source)[0]) {
		t.Error("samples depend on the batch, or not on the seed")
	}
}

func TestShortlistsRestrictEachSentence(t *testing.T) {
	d := newRig(t, 20, 1, 0, architectures()[0]).decoder()
	d.Shortlist = func(source []int32) []int32 { return append([]int32{subword.EOS}, source...) }
	sources := [][]int32{{3, 7, 9}, {11, 12}}
	results, err := search.Beam(t.Context(), d, sources, search.Options{Size: 4, LengthPenalty: 1})
	check(t, err)
	for i, list := range results {
		for _, result := range list {
			if slices.ContainsFunc(result.Tokens, func(token int32) bool { return !slices.Contains(d.Shortlist(sources[i]), token) }) {
				t.Errorf("%v gives %v", sources[i], result.Tokens)
			}
		}
	}
}

func TestHooksGetWholeSentences(t *testing.T) {
	l := &chunks{vocabulary: 7, hooks: []*hook{{}}, gold: packEnded([][]int32{make([]int32, 4), make([]int32, 2), make([]int32, 19), make([]int32, 4), make([]int32, 3)})}
	var ends []int
	for at := 0; at < len(l.gold.tokens); ends = append(ends, at) {
		at = l.ChunkEnd(at, 8)
	}
	if want := []int{8, 28, 37}; !slices.Equal(ends, want) {
		t.Errorf("chunks end at %v, want %v", ends, want)
	}
}
