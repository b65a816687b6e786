package lattice_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tandem-mt/tandem/core/lattice"
)

func Example() {
	var b lattice.Builder
	b.Add(7, 3, []string{"the", "dog"}, -1)
	b.Add(7, 3, []string{"a", "dog"}, -9)
	b.Add(7, 5, []string{"nowhere"}, 0)
	b.Add(3, 0, nil, -0.5)
	l, _ := b.Build(7, 0)
	fmt.Println(slices.Collect(l.Paths()))
	_ = l.Prune(5, 0).WriteFST(os.Stdout)
	// Output:
	// [{[the dog] -1.5} {[a dog] -9.5}]
	// 0	3	the	1
	// 3	1	dog	0
	// 1	2	<eps>	0.5
	// 2
}

func scores(l *lattice.Lattice) map[string]float64 {
	all := map[string]float64{}
	for p := range l.Paths() {
		all[strings.Join(p.Tokens, " ")] = p.Score
	}
	return all
}

func TestBuildAndPrune(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.Permutation([]int{0, 1, 2, 3, 4, 5}).Draw(t, "names")
		var b lattice.Builder
		ways := []int{1, 0, 0, 0, 0, 0}
		for from := range 5 {
			for i, to := range rapid.SliceOfN(rapid.IntRange(from+1, 5), 0, 4).Draw(t, "heads") {
				b.Add(names[from], names[to], []string{fmt.Sprint(from, "-", i)}, float64(rapid.IntRange(-5, 2).Draw(t, "score")))
				ways[to] += ways[from]
			}
		}
		l, err := b.Build(names[0], names[4])
		if err != nil {
			t.Fatal(err)
		}
		all := scores(l)
		best, ok := l.Best()
		if len(all) != ways[4] || ok != (len(all) > 0) {
			t.Fatalf("%d paths, want %d; best: %v", len(all), ways[4], ok)
		}
		threshold, limit := float64(rapid.IntRange(0, 6).Draw(t, "threshold")), rapid.IntRange(1, 8).Draw(t, "limit")
		near := map[string]bool{}
		for path, score := range all {
			for arc := range strings.FieldsSeq(path) {
				near[arc] = near[arc] || score >= best.Score-threshold
			}
			if score > best.Score {
				t.Fatalf("%s beats %v", path, best)
			}
		}
		pruned := l.Prune(threshold, 0).Arcs()
		for _, a := range l.Arcs() {
			want, onPath := near[a.Tokens[0]]
			kept := slices.ContainsFunc(pruned, func(b lattice.Arc) bool { return b.Tokens[0] == a.Tokens[0] })
			if a.To <= a.From || !onPath || kept != want {
				t.Fatalf("%v: on a path %v, kept %v", a, onPath, kept)
			}
		}
		small := l.Prune(math.Inf(1), limit)
		if got, _ := small.Best(); !slices.Equal(got.Tokens, best.Tokens) || len(small.Arcs()) > max(limit, len(best.Tokens)) {
			t.Fatalf("a limit of %d left %v", limit, small.Arcs())
		}
	})
}

func TestWalkingMeetsEachSequenceOnceWithItsBestScore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b lattice.Builder
		for from := range 4 {
			for _, to := range rapid.SliceOfN(rapid.IntRange(from+1, 4), 0, 4).Draw(t, "heads") {
				tokens := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 2).Draw(t, "tokens")
				b.Add(from, to, tokens, float64(rapid.IntRange(-5, 2).Draw(t, "score")))
			}
		}
		l, _ := b.Build(0, 4)
		want, got := map[string]float64{}, map[string]float64{}
		for p := range l.Paths() {
			if old, ok := want[strings.Join(p.Tokens, "")]; !ok || p.Score > old {
				want[strings.Join(p.Tokens, "")] = p.Score
			}
		}
		walker, start := l.Walk()
		var visit func(text string, p lattice.Prefix)
		visit = func(text string, p lattice.Prefix) {
			longer, best := walker.Next(nil, p)
			if _, again := got[text]; again {
				t.Fatalf("%q comes twice", text)
			} else if !math.IsInf(best, -1) {
				got[text] = best
			}
			for _, next := range longer {
				visit(text+next.Token, next)
				best = max(best, next.Best)
			}
			if best != p.Best {
				t.Fatalf("%q promises %v, and leads to %v", text, p.Best, best)
			}
		}
		if visit("", start); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRefusals(t *testing.T) {
	for name, a := range map[string]lattice.Arc{"cycle": {From: 1}, "node -1": {To: -1}, "NaN": {To: 2, Score: math.NaN()}} {
		var b lattice.Builder
		b.Add(0, 1, nil, 0)
		b.Add(a.From, a.To, nil, a.Score)
		if _, err := b.Build(0, 1); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
