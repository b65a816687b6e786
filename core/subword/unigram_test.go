package subword

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var stems = strings.Fields("Haus Garten Straße Wasser Brücke Licht Berg Stadt Wald Feuer Kopf Milch Zug Obst Jagd Pilz Vogel Tür")

// sample returns lines of compounds, each of four stems.
func sample(n int) []string {
	random, lines := rand.New(rand.NewPCG(1, 1)), make([]string, n)
	pick := func() string { return stems[random.IntN(len(stems))] }
	for i := range lines {
		for range 5 {
			lines[i] += pick() + pick() + pick() + pick() + " "
		}
	}
	return lines
}

func TestUnigramFindsMorphemes(t *testing.T) {
	model := learnKind(t, Unigram, MinSize+2+2*len(stems), sample(1000)...) // 2 for ß and ü
	for _, line := range sample(20) {
		for _, piece := range pieces(model, line) {
			if piece = strings.TrimPrefix(piece, "▁"); piece != "" && !slices.Contains(stems, piece) {
				t.Fatalf("%q has the piece %q", line, piece)
			}
		}
	}
}

func TestUnigramIgnoresThreadsAndOrder(t *testing.T) {
	lines, backward := sample(1000), NewCounter()
	for _, line := range slices.Backward(lines) {
		backward.Add(line)
	}
	model, err := LearnUnigram(t.Context(), backward, 500, 3)
	if err != nil || model.Size() != 500 || !slices.Equal(model.fileLines(), learnKind(t, Unigram, 500, lines...).fileLines()) {
		t.Errorf("the models differ: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := LearnUnigram(ctx, backward, 500, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("went on with %v", err)
	}
}

// segmentations lists every way to spell s in keys.
func segmentations(keys []string, s string) (all [][]int) {
	if s == "" {
		return [][]int{nil}
	}
	for id, key := range keys {
		if rest, ok := strings.CutPrefix(s, key); ok {
			for _, tail := range segmentations(keys, rest) {
				all = append(all, append(tail, id))
			}
		}
	}
	return all
}

func TestLatticeMatchesEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := append([]string{"a", "ä"}, rapid.SliceOfDistinct(rapid.StringMatching("[aä]{2,3}"), rapid.ID).Draw(t, "keys")...)
		p := rapid.SliceOfN(rapid.Float64Range(0.01, 1), len(keys), len(keys)).Draw(t, "p")
		word := rapid.StringMatching("[aä]{1,9}").Draw(t, "word")
		want, total, best := make([]float64, len(keys)), 0.0, 0.0
		for _, ids := range segmentations(keys, word) {
			product := 1.0
			for _, id := range ids {
				product *= p[id]
			}
			for _, id := range ids {
				want[id] += product
			}
			total, best = total+product, max(best, product)
		}
		l, v := &unigramLearner{threads: 1}, viterbi{pieces: newTrie(keys)}
		for id, key := range keys {
			l.pieces, v.scores = append(l.pieces, substring{text: key}), append(v.scores, float32(math.Log(p[id])))
		}
		if path := v.search(nil, word, 0); math.Abs(float64(path[len(path)-1].score)-math.Log(best)) > 1e-4 {
			t.Fatalf("found %v, want the score %g", path, math.Log(best))
		}
		if err := l.buildLattices(t.Context(), []substring{{word, 3}}); err != nil {
			t.Fatal(err)
		}
		counts := make([]int64, len(keys))
		l.blocks[0].expect(p, counts)
		for id, count := range counts {
			if got := float64(count) / countUnit; math.Abs(got-3*want[id]/total) > 1e-4 {
				t.Fatalf("%q is expected %g times, want %g", keys[id], got, 3*want[id]/total)
			}
		}
	})
}
