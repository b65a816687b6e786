package decoder_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/osm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// linkedPairs returns a pair with random links for every source phrase of up to three words of "abc".
func (m *toy) linkedPairs() map[string]osm.Pair {
	pairs := map[string]osm.Pair{}
	for range 200 {
		p := osm.Pair{Source: m.words("abc", 1+m.random.IntN(3)), Target: m.words("xyz", 1+m.random.IntN(3))}
		for _, cell := range m.random.Perm(len(p.Source) * len(p.Target))[:1+m.random.IntN(len(p.Source))] {
			p.Links = append(p.Links, phrase.Link{Source: uint16(cell / len(p.Target)), Target: uint16(cell % len(p.Target))})
		}
		pairs[strings.Join(p.Source, " ")] = p
	}
	return pairs
}

// operationValues follows a derivation with one cursor over the whole sentence, and remembers nothing.
func operationValues(model *lm.Model, pairs map[string]osm.Pair, words []string, spans []decoder.Span) []float32 {
	var g osm.Generator
	var sum float32
	cursor, state := osm.Cursor{Covered: make([]bool, len(words))}, model.BeginState()
	for _, span := range spans {
		lexical := []osm.Operation{{Kind: osm.Copy}}
		if p, ok := pairs[strings.Join(words[span.Start:span.End], " ")]; ok {
			lexical = g.Lexical(p)
		}
		for _, o := range cursor.Follow(nil, lexical, span.Start) {
			var score float32
			score, state = model.Score(state, model.WordBytes(g.AppendName(nil, o)))
			sum += score
		}
	}
	return []float32{sum, float32(cursor.GapWidth), float32(cursor.Gaps), float32(cursor.OpenGaps), float32(cursor.Deletions)}
}

func TestOperationSequenceValues(t *testing.T) {
	m := newToy(t, 5)
	pairs := m.linkedPairs()
	var entries []pair
	for _, f := range slices.Sorted(maps.Keys(pairs)) {
		entries = append(entries, pair{source: f, target: strings.Join(pairs[f].Target, " "), links: pairs[f].Links})
	}
	model, err := osm.Train(t.Context(), func(yield func(osm.Pair, error) bool) {
		for _, e := range entries {
			if !yield(pairs[e.source], nil) {
				return
			}
		}
	}, lm.DefaultOptions())
	check(t, err)
	defer model.Close()
	table, weights := newTable(t, phrase.Layout{}, entries), []float32{1, 0.3, 1.5, 0.2, -0.1} // these reward jumps
	d := decoder.New(table, []decoder.Feature{decoder.Operations("osm", model, table, true)}, weights)
	var jumps float32
	for i := range 30 {
		words := m.words("aabbccd", 1+3*i)
		list, err := d.Decode(t.Context(), words, decoder.Search{Beam: 30, DistortionLimit: i * 7 % 49, TableLimit: 5, NBest: 5})
		check(t, err)
		for _, got := range list {
			want, total := operationValues(model, pairs, words, got.Spans), -100*float32(got.Copied)
			for j, value := range want {
				total += weights[j] * value
			}
			if jumps += want[2]; !slices.EqualFunc(got.Values, want, near) || math.Abs(float64(got.Score-total)) > 0.01 {
				t.Fatalf("%v by %v has %v and %g, want %v and %g", words, got.Spans, got.Values, got.Score, want, total)
			}
		}
	}
	if jumps < 500 {
		t.Errorf("the derivations have only %g gaps", jumps)
	}
}

func TestSparseFeatures(t *testing.T) {
	features := []decoder.Feature{
		decoder.PhraseLength{Max: 3}, decoder.CountBins{Limits: []uint32{1, 2, 6}}, decoder.Domains{Names: []string{"dom_news", "dom_law", "dom_web"}},
	}
	terms := decoder.Terms(features)
	for _, c := range []struct {
		source, target int
		count          uint32
		domains        uint64
		want           string
	}{
		{1, 2, 1, 0b101, "pl_s1 pl_t2 pl_1,2 cb_1 dom_news dom_web"},
		{3, 1, 6, 0b010, "pl_t1 pl_s3 pl_3,1 cb_3_6 dom_law"},
		{2, 9, 7, 0, "pl_s2 pl_t3 pl_2,3 cb_max"},
		{1, 1, 0, 0, "pl_s1 pl_t1 pl_1,1"}, // a copied word
	} {
		var fired []string
		for i, term := range terms {
			weights := make([]float32, len(terms))
			weights[i] = 1
			entry := phrase.Entry{Target: make([]int32, c.target), Count: c.count, Domains: c.domains}
			if decoder.Rater(features, weights)(make([]int32, c.source), &entry) == 1 && term.Sparse {
				fired = append(fired, term.Name)
			}
		}
		if got := strings.Join(fired, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestStackSizeLimitsBothSearches(t *testing.T) {
	table := newTable(t, phrase.Layout{Scores: 1}, []pair{
		{source: "a", target: "x", scores: []float32{-1}}, {source: "b", target: "y", scores: []float32{-1}},
	})
	d := decoder.New(table, []decoder.Feature{decoder.Translation{Scores: 1}, decoder.Distortion{}}, []float32{1, 1})
	for _, plain := range []bool{false, true} {
		for size := 1; size <= 2; size++ {
			list, err := d.Decode(t.Context(), []string{"a", "b"}, decoder.Search{Beam: 100, StackSize: size, Plain: plain, DistortionLimit: 6, TableLimit: 5, NBest: 9})
			check(t, err)
			if len(list) != size || fmt.Sprint(list[0].Words) != "[x y]" {
				t.Errorf("plain %t, size %d: got %v", plain, size, list)
			}
		}
	}
}

func TestLatticeHoldsTheTranslationsWithinItsThreshold(t *testing.T) {
	for seed := range uint64(30) {
		m := newToy(t, seed)
		words, threshold := m.words("aabbccd", m.random.IntN(5)), 4*m.random.Float32()
		var b lattice.Builder
		best, end, err := m.decoder().Lattice(t.Context(), words, decoder.Search{Beam: decoder.MaxBeam, DistortionLimit: 3, TableLimit: 20, NBest: 1}, threshold, &b, 7)
		check(t, err)
		l, err := b.Build(7, end)
		check(t, err)
		if len(words) == 0 {
			continue
		}
		all, found := m.exhaust(words, 3), map[string]float32{}
		for path := range l.Paths() {
			output := strings.Join(path.Tokens, " ")
			if old, ok := found[output]; !ok || float32(path.Score) > old {
				found[output] = float32(path.Score)
			}
			if score, ok := all[output]; !ok || float32(path.Score) > score+0.002 {
				t.Fatalf("seed %d: %v is no translation", seed, path)
			}
		}
		for output, score := range all {
			if score > best.Score-threshold+0.002 && !near(found[output], score) {
				t.Errorf("seed %d: %q scores %g, but %g in the lattice", seed, output, score, found[output])
			}
		}
		forward, backward := l.Forward(), l.Backward()
		for _, a := range l.Arcs() {
			if float32(forward[a.From]+a.Score+backward[a.To]) < best.Score-threshold-0.002 {
				t.Errorf("seed %d: the arc %v is beyond the threshold", seed, a)
			}
		}
	}
}

// sentenceBLEU counts n-grams as strings.
func sentenceBLEU(words, reference []string) float64 {
	logSum := min(0, 4*(1-float64(len(reference))/float64(len(words))))
	for n := 1; n <= 4; n++ {
		left, matches, smoothing := map[string]int{}, 0, min(n-1, 1)
		for i := n; i <= len(reference); i++ {
			left[fmt.Sprint(reference[i-n:i])]++
		}
		for i := n; i <= len(words); i++ {
			if left[fmt.Sprint(words[i-n:i])]--; left[fmt.Sprint(words[i-n:i])] >= 0 {
				matches++
			}
		}
		logSum += math.Log(float64(matches+smoothing) / float64(max(len(words)-n+1, 0)+smoothing))
	}
	return math.Exp(logSum / 4)
}

func TestRiskOrdersByExpectedBLEU(t *testing.T) {
	m := newToy(t, 6)
	var list []decoder.Derivation
	for i := range 60 {
		list = append(list, decoder.Derivation{Words: m.words("vwxyz", 1+m.random.IntN(12)), Score: -float32(i) / 30})
	}
	decoder.SortByRisk(list, 2)
	last := math.Inf(1)
	for _, d := range list {
		var gain float64
		for _, other := range list {
			gain += math.Exp(2*float64(other.Score)) * sentenceBLEU(d.Words, other.Words)
		}
		if gain > last+1e-6 {
			t.Fatalf("%v, with %g, follows one with %g", d.Words, gain, last)
		}
		last = gain
	}

	list = []decoder.Derivation{{Words: text.Fields("p q r s")}, {Words: text.Fields("a b c d"), Score: -0.1}, {Words: text.Fields("a b c e"), Score: -0.2}, {}}
	if decoder.SortByRisk(list, 1); list[0].Score != -0.1 {
		t.Errorf("the consensus lost to %v", list[0])
	}
}
