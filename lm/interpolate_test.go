package lm

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// twoDomains returns texts that share only some of their words.
func twoDomains(seed uint64, first, second int) (a, b []string) {
	a, b = zipfText(seed, first, 60), zipfText(seed+1, second, 60)
	for i := range b {
		b[i] = strings.NewReplacer("w1", "x1", "w0", "w4", "w4", "w0").Replace(b[i])
	}
	return a, b
}

func TestInterpolate(t *testing.T) {
	a, b := twoDomains(1, 300, 200)
	models := []*Model{trained(t, 3, a), must(trained(t, 4, b).Compact(t.Context()))}
	mix := closing(t, must(Interpolate(t.Context(), models, []float64{3, 1})))
	got, tables := tableOf(arpaOf(t, mix)), []table{tableOf(arpaOf(t, models[0])), tableOf(arpaOf(t, models[1]))}

	union := map[string]bool{}
	for _, tab := range tables {
		for ngram := range tab {
			union[ngram] = true
		}
	}
	if len(got) != len(union) {
		t.Errorf("%d n-grams, want %d", len(got), len(union))
	}
	for ngram := range union {
		var p float64
		tokens := strings.Fields(ngram)
		for i, weight := range []float64{0.75, 0.25} {
			if _, known := tables[i][tokens[len(tokens)-1]]; known {
				p += weight * math.Pow(10, tables[i].score(tokens))
			}
		}
		if !near(got[ngram][0], math.Log10(p), 1e-5) {
			t.Fatalf("%q: %v, want %v", ngram, got[ngram][0], math.Log10(p))
		}
	}
	for _, line := range slices.Concat(a[:10], b[:10], []string{"w1 x1 new w0"}) {
		requireNormalized(t, mix, line)
	}
}

func TestFitWeightsFindsTheShareOfEachDomain(t *testing.T) {
	a, b := twoDomains(1, 3000, 3000)
	models := []*Model{trained(t, 2, a), trained(t, 2, b)}
	devA, devB := twoDomains(7, 800, 200)
	weights, total, err := FitWeights(t.Context(), models, slices.Concat(devA, devB, []string{"new"}))
	if err != nil || !near(weights[0], 0.8, 0.03) || !near(weights[0]+weights[1], 1, 1e-9) || !(total.Perplexity() < 60) {
		t.Errorf("weights %v, perplexity %v, error %v", weights, total.Perplexity(), err)
	}
	if _, _, err := FitWeights(t.Context(), models, []string{""}); err == nil {
		t.Error("fitted weights to no words")
	}
}

func TestBadWeightsAreRefused(t *testing.T) {
	for _, weights := range [][]float64{nil, {1}, {1, 0}, {1, -1}, {1, math.NaN()}, {math.Inf(1), 1}} {
		if CheckWeights(weights, 2) == nil {
			t.Errorf("accepted %v", weights)
		}
	}
}
