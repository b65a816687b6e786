package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/eval"
)

// newProblem has sentences whose 40 translations differ in how many words are wrong. Feature 0
// counts them with a little noise, and the others are noise alone. A decoder shows only the best 5.
func newProblem(weights ...float32) Problem {
	random := rand.New(rand.NewPCG(1, 0))
	p := Problem{Weights: weights, BLEU: eval.DefaultBLEU("en"), Seed: 1}
	var all [][]Candidate
	for sentence := range 30 {
		reference := strings.Fields(fmt.Sprintf("a b c d e f g h i s%d", sentence))
		var candidates []Candidate
		for i := range 40 {
			words, wrong := slices.Clone(reference), i%8
			for j := range wrong {
				words[j] = fmt.Sprint("x", i)
			}
			values := []float32{float32(wrong) + random.Float32()/2, 8 * random.Float32(), 8 * random.Float32()}
			candidates = append(candidates, Candidate{strings.Join(words, " "), values})
		}
		p.References, all = append(p.References, []string{strings.Join(reference, " ")}), append(all, candidates)
	}
	p.Decoder = func(weights []float32) Decoder {
		return func(_ context.Context, sentence int) ([]Candidate, error) {
			return slices.SortedFunc(slices.Values(all[sentence]), func(a, b Candidate) int {
				return cmp.Compare(dot(weights, b.Values), dot(weights, a.Values))
			})[:5], nil
		}
	}
	return p
}

func run(t *testing.T, p Problem, o Options) Result {
	t.Helper()
	result, err := Run(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTuningFindsTheFeatureThatMatters(t *testing.T) {
	p := newProblem(0.2, 0.4, -0.4)
	before, after := run(t, p, Options{}), run(t, p, DefaultOptions())
	if before.BLEU > 60 || after.BLEU < 99 || after.Weights[0] > -0.8 {
		t.Errorf("from %+v to %+v", before, after)
	}
}

func TestOnlyTheSeedChangesTheWeights(t *testing.T) {
	p := newProblem(0.2, 0.4, -0.4)
	p.Threads = 1
	first := run(t, p, DefaultOptions())
	p.Threads = 3
	if again := run(t, p, DefaultOptions()); !reflect.DeepEqual(first, again) {
		t.Errorf("one thread gave %+v, three %+v", first, again)
	}
	p.Seed++
	if other := run(t, p, DefaultOptions()); slices.Equal(first.Weights, other.Weights) {
		t.Errorf("two seeds both gave %v", first.Weights)
	}
}

func TestTheBestIterationIsKept(t *testing.T) {
	p := newProblem(0.2, 0.4, -0.4)
	honest, calls := p.Decoder, 0
	var second []float32
	p.Decoder = func(weights []float32) Decoder {
		if calls++; calls == 2 {
			second = weights
			return honest([]float32{-1, 0, 0})
		}
		return honest([]float32{1, float32(calls), 0})
	}
	if result := run(t, p, DefaultOptions()); calls < 3 || result.Iteration != 1 || !slices.Equal(result.Weights, second) {
		t.Errorf("got %+v after %d decodings", result, calls)
	}
}

func TestADecodingErrorEndsTuning(t *testing.T) {
	p, broken := newProblem(1, 1, 1), errors.New("broken")
	p.Decoder = func([]float32) Decoder {
		return func(context.Context, int) ([]Candidate, error) { return nil, broken }
	}
	if _, err := Run(t.Context(), p, DefaultOptions()); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
