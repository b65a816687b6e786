package decoder_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/phrase"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 0.002 }

type pair struct {
	source, target     string
	scores, reordering []float32
	links              []phrase.Link
}

func newTable(t testing.TB, layout phrase.Layout, pairs []pair) *phrase.Table {
	encode := func(vocab *text.Vocab, line string) (ids []int32) {
		for _, word := range text.Fields(line) {
			ids = append(ids, vocab.Add(word))
		}
		return ids
	}
	source, target := text.NewVocab(), text.NewVocab()
	entries, ids := map[string][]phrase.Entry{}, map[string][]int32{}
	for _, p := range pairs {
		ids[p.source] = encode(source, p.source)
		entries[p.source] = append(entries[p.source], phrase.Entry{Target: encode(target, p.target), Scores: p.scores, Reordering: p.reordering, Links: p.links})
	}
	path := filepath.Join(t.TempDir(), "table")
	file, err := os.Create(path)
	check(t, err)
	w := phrase.NewWriter(file, layout, source, target)
	for _, f := range slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return slices.Compare(ids[a], ids[b]) }) {
		check(t, w.Add(ids[f], entries[f]))
	}
	check(t, errors.Join(w.Close(), file.Close()))
	table, err := phrase.Open(path)
	check(t, err)
	t.Cleanup(func() { table.Close() })
	return table
}

// A toy is a random model with a word-based reordering model, small enough to search exhaustively.
type toy struct {
	pairs   []pair
	table   *phrase.Table
	model   *lm.Model
	weights []float32 // translation, word and phrase penalty, distortion, language model, reordering
	random  *rand.Rand
}

func (m *toy) words(alphabet string, n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = string(alphabet[m.random.IntN(len(alphabet))])
	}
	return words
}

func (m *toy) floats(n int, scale float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = scale * m.random.Float32()
	}
	return values
}

func newToy(t *testing.T, seed uint64) *toy {
	m := &toy{random: rand.New(rand.NewPCG(seed, 0))}
	for range 9 {
		f, e := m.words("abc", 1+m.random.IntN(2)), m.words("wxyz", 1+m.random.IntN(2))
		m.pairs = append(m.pairs, pair{strings.Join(f, " "), strings.Join(e, " "), m.floats(1, -3), m.floats(6, -2), nil})
	}
	m.table = newTable(t, phrase.Layout{Scores: 1, Reordering: []phrase.Reordering{phrase.WordMSD}}, m.pairs)
	options := lm.DefaultOptions()
	options.Order = 3
	estimator, err := lm.NewEstimator(options)
	check(t, err)
	defer estimator.Close()
	for range 20 {
		check(t, estimator.Add(m.words("wxyzd", 5)))
	}
	estimate, err := estimator.Estimate(t.Context())
	check(t, err)
	m.model, err = lm.Build(t.Context(), estimate)
	check(t, err)
	t.Cleanup(func() { m.model.Close() })
	m.weights = m.floats(11, 1)
	return m
}

func (m *toy) decoder() *decoder.Decoder {
	features := []decoder.Feature{
		decoder.Translation{Scores: 1}, decoder.WordPenalty{}, decoder.PhrasePenalty{}, decoder.Distortion{},
		decoder.NewLanguageModel("lm", m.model, m.table.Target).Feature(),
	}
	return decoder.New(m.table, append(features, decoder.Reorderings(m.table.Layout)...), m.weights)
}

// exhaust returns the best score of every translation, by trying every derivation.
func (m *toy) exhaust(words []string, limit int) map[string]float32 {
	w, best := m.weights, map[string]float32{}
	var walk func(covered []bool, last decoder.Span, next []float32, output string, score float32)
	walk = func(covered []bool, last decoder.Span, next []float32, output string, score float32) {
		gap := slices.Index(covered, false)
		if gap < 0 {
			state := m.model.BeginState()
			for _, word := range m.model.AppendSentence(nil, output) {
				var p float32
				p, state = m.model.Score(state, word)
				score += w[4] * p * math.Ln10
			}
			if old, ok := best[output]; !ok || score > old {
				best[output] = score
			}
			return
		}
		for start := range words {
			jump := max(start-last.End, last.End-start)
			for end := start + 1; end <= len(words) && !covered[end-1] && jump <= limit && (start == gap || end-gap <= limit); end++ {
				f := strings.Join(words[start:end], " ")
				options := slices.DeleteFunc(slices.Clone(m.pairs), func(p pair) bool { return p.source != f })
				if len(options) == 0 && end == start+1 {
					options = []pair{{f, f, []float32{-100 / w[0]}, make([]float32, 6), nil}}
				}
				orientation := 2
				if start == last.End {
					orientation = 0
				} else if end == last.Start {
					orientation = 1
				}
				after := slices.Concat(covered[:start], slices.Repeat([]bool{true}, end-start), covered[end:])
				for _, p := range options {
					step := w[0]*p.scores[0] - w[1]*float32(text.CountFields(p.target)) + w[2] - w[3]*float32(jump) +
						w[5+orientation]*p.reordering[orientation] + w[8+orientation]*next[orientation]
					walk(after, decoder.Span{Start: start, End: end}, p.reordering[3:], strings.TrimSpace(output+" "+p.target), score+step)
				}
			}
		}
	}
	walk(make([]bool, len(words)), decoder.Span{}, make([]float32, 3), "", 0)
	return best
}

func TestWideSearchEqualsExhaustiveSearch(t *testing.T) {
	for seed := range uint64(40) {
		m := newToy(t, seed)
		words, limit := m.words("aabbccde", 1+m.random.IntN(5)), m.random.IntN(6)
		all := m.exhaust(words, limit)
		want := slices.SortedFunc(maps.Values(all), func(a, b float32) int { return cmp.Compare(b, a) })
		list, err := m.decoder().Decode(t.Context(), words, decoder.Search{Beam: decoder.MaxBeam, Plain: seed%2 == 1, DistortionLimit: limit, TableLimit: 20, NBest: 50})
		check(t, err)
		if len(list) != min(len(want), 50) {
			t.Fatalf("seed %d: got %d of %d translations", seed, len(list), len(want))
		}
		for i, d := range list {
			output := strings.Join(d.Words, " ")
			score, ok := all[output]
			if !ok || !near(d.Score, score) || !near(d.Score, want[i]) {
				t.Fatalf("seed %d: number %d is %q with %g; its best is %g, and that place has %g", seed, i, output, d.Score, score, want[i])
			}
			delete(all, output) // so that a repeat fails
			for j, value := range d.Values {
				score -= m.weights[j] * value
			}
			if !near(score, -100*float32(d.Copied)) {
				t.Fatalf("seed %d: the values of %q leave %g unexplained", seed, output, score)
			}
		}
	}
}

func TestResultsDoNotDependOnEarlierSentences(t *testing.T) {
	m := newToy(t, 1)
	used := m.decoder()
	for i := range 60 {
		words := m.words("aabbccd", m.random.IntN(30))
		search := decoder.Search{Beam: 1 + i%7, StackSize: i % 4, Plain: i%5 == 0, DistortionLimit: i % (decoder.MaxDistortion + 1), TableLimit: 1 + i/20, NBest: 1 + i%3}
		got, err := used.Decode(t.Context(), words, search)
		check(t, err)
		want, err := m.decoder().Decode(t.Context(), words, search)
		check(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%v with %+v:\ngot  %v\nwant %v", words, search, got, want)
		}
	}
}

func TestLongestSentenceIsCoveredOnceAtTheWidestDistortion(t *testing.T) {
	m := newToy(t, 2)
	m.weights[3] = -1 // reward jumps
	words := m.words("abcd", decoder.MaxWords)
	search := decoder.Search{Beam: 3, DistortionLimit: decoder.MaxDistortion, TableLimit: 5, NBest: 2}
	list, err := m.decoder().Decode(t.Context(), words, search)
	check(t, err)
	end := 0
	for _, span := range slices.SortedFunc(slices.Values(list[0].Spans), func(a, b decoder.Span) int { return a.Start - b.Start }) {
		if span.Start != end {
			t.Fatalf("span %v follows word %d", span, end)
		}
		end = span.End
	}
	if end != len(words) {
		t.Errorf("covered %d words", end)
	}
	if _, err := m.decoder().Decode(t.Context(), append(words, "a"), search); !strings.Contains(fmt.Sprint(err), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestSearchDoesNotAllocate(t *testing.T) {
	m := newToy(t, 3)
	d, words := m.decoder(), slices.Repeat(text.Fields(m.pairs[0].source), 20)
	allocations := func(beam int) float64 {
		return testing.AllocsPerRun(3, func() {
			_, err := d.Decode(t.Context(), words, decoder.Search{Beam: beam, DistortionLimit: 6, TableLimit: 20, NBest: 1})
			check(t, err)
		})
	}
	if wide, narrow := allocations(500), allocations(1); wide > narrow+2 {
		t.Errorf("%g allocations with a wide beam, %g with a narrow one", wide, narrow)
	}
}

func TestDecodeStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newToy(t, 4).decoder().Decode(ctx, []string{"a"}, decoder.Search{Beam: 1, TableLimit: 1, NBest: 1})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTableLimitKeepsTheBestTranslations(t *testing.T) {
	var pairs []pair
	for i := range 100 {
		rank := i * 37 % 100
		pairs = append(pairs, pair{source: "a", target: fmt.Sprint(rank), scores: []float32{-float32(rank)}})
	}
	d := decoder.New(newTable(t, phrase.Layout{Scores: 1}, pairs), []decoder.Feature{decoder.Translation{Scores: 1}}, []float32{1})
	for _, limit := range []int{3, 1, 5} {
		list, err := d.Decode(t.Context(), []string{"a"}, decoder.Search{Beam: 100, TableLimit: limit, NBest: 100})
		check(t, err)
		var got []string
		for _, derivation := range list {
			got = append(got, derivation.Words...)
		}
		if want := text.Fields("0 1 2 3 4")[:limit]; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestNothingIsReorderedAcrossAWall(t *testing.T) {
	table := newTable(t, phrase.Layout{}, []pair{{source: "b | c", target: "z"}})
	d := decoder.New(table, []decoder.Feature{decoder.WordPenalty{}, decoder.PhrasePenalty{}}, []float32{0, 0})
	search := decoder.Search{Beam: 1000, DistortionLimit: 6, TableLimit: 1, NBest: 100, Wall: func(word string) bool { return word == "|" }}
	list, err := d.Decode(t.Context(), text.Fields("a b | c d"), search)
	check(t, err)
	var got []string
	for _, derivation := range list {
		got = append(got, strings.Join(derivation.Words, ""))
	}
	slices.Sort(got)
	if want := text.Fields("ab|cd ab|dc azd ba|cd ba|dc"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
