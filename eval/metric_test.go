package eval

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func allMetrics() []Metric {
	return []Metric{
		DefaultBLEU("en"), DefaultBLEU("zh"), must(NewBLEU(BLEUOptions{Tokenize: "intl", SmoothMethod: "add-k", EffectiveOrder: true, Lowercase: true})),
		must(NewChrF(DefaultChrFOptions())), must(NewChrF(ChrFOptions{WordOrder: 2, EpsSmoothing: true})),
		NewTER(TEROptions{}), NewTER(TEROptions{Normalized: true, NoPunct: true, AsianSupport: true}),
		NewMeteorLite("en"), Copy{}, NearCopy{}, NewLengthRatio("en"),
	}
}

func countOne(metric Metric, source, hypothesis string, references ...string) []float64 {
	counter, stats := metric.NewCounter(), make([]float64, metric.Info().Size)
	counter.Prepare(Segment{source, references})
	counter.Count(stats, hypothesis)
	return stats
}

func TestStatistics(t *testing.T) {
	ter, meteor := NewTER(TEROptions{}), NewMeteorLite("en")
	for _, c := range []struct {
		name               string
		metric             Metric
		source, hypothesis string
		references         []string
		want               []float64
	}{
		{"clips by the richest reference", DefaultBLEU(""), "", "a a a b", []string{"a b c d e", "a a c"}, []float64{4, 3, 3, 2, 0, 0, 4, 3, 2, 1}},
		{"takes the best reference", must(NewChrF(ChrFOptions{CharOrder: 2, Beta: 2})), "", "a b a", []string{"x", "abb"}, []float64{3, 3, 2, 2, 2, 1}},
		{"shifts a phrase", ter, "", "c d e a b x", []string{"A B c d e f"}, []float64{2, 6}},
		{"averages lengths", ter, "", "a b", []string{"", "a b c"}, []float64{1, 1.5}},
		{"ignores case, spaces and quotes", Copy{}, "« Straße », l’an", "``STRASSE'',l'an", []string{"street"}, []float64{1, 1}},
		{"heeds punctuation", Copy{}, "Ja!", "Ja.", []string{"Yes!"}, []float64{0, 1}},
		{"leaves out copied references", Copy{}, "Berlin", "Berlin", []string{"the capital", "berlin"}, []float64{0, 0}},
		{"finds a near copy", NearCopy{}, "das ist ein Haus.", "das ist a Haus.", []string{"that is a house."}, []float64{1, 1}},
		{"wants it nearer than all references", NearCopy{}, "a b c", "a b x", []string{"x y z", "a b y"}, []float64{0, 1}},
		{"counts tokens", NewLengthRatio("en"), "", "Yes, no.", []string{"Yes"}, []float64{4, 1}},
		{"matches stems", meteor, "", "Cats walked home", []string{"the cat walks home"}, []float64{3, 4, 3, 1}},
		{"links long runs first", meteor, "", "the dog bit the old man", []string{"the old man bit the dog"}, []float64{6, 6, 6, 3}},
		{"has no chunks if perfect", meteor, "", "a b a b", []string{"x", "A b a b"}, []float64{4, 4, 4, 0}},
		{"matches exactly without a stemmer", NewMeteorLite("sw"), "", "cats", []string{"cat"}, []float64{1, 1, 0, 0}},
	} {
		if got := countOne(c.metric, c.source, c.hypothesis, c.references...); !slices.Equal(got, c.want) {
			t.Errorf("%s %s: got %v, want %v", c.metric.Info().Name, c.name, got, c.want)
		}
	}
}

func TestMeteorLiteScore(t *testing.T) {
	precision, recall := 6.0/8, 6.0/10
	want := 100 * 10 * precision * recall / (recall + 9*precision) * (1 - 0.5/8)
	if got := NewMeteorLite("en").Score([]float64{8, 10, 6, 3}); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTokenizers(t *testing.T) {
	for _, c := range []struct{ name, line, want string }{
		{"13a", "It's 3.5-4,000 (a-b), &amp;lt; end.", "It's 3.5 - 4,000 ( a-b ) , < end ."},
		{"13a", "a..1 a...1 <skipped>5.", "a . .1 a . . . 1 5 ."},
		{"intl", "«Да», 1,5€ in 2020.", "« Да » , 1,5 € in 2020."},
		{"zh", " -他说“ok”5.", "- 他 说 “ ok ” 5."},
		{"char", "a\u00a0é中", "a é 中"},
		{"none", "a,\u001cb\u200bc", "a, b\u200bc"},
	} {
		if got := strings.Join(must(tokenizerNamed(c.name)).split(nil, c.line), " "); got != c.want {
			t.Errorf("%s of %q: got %q, want %q", c.name, c.line, got, c.want)
		}
	}
	if got, want := lower("ΟΔΟΣ. Σ ΑΣ'Α İ"), "οδος. σ ασ'α i\u0307"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClippedCountsMatchTheirDefinition(t *testing.T) {
	var set ngrams
	occurrences := func(text, ngram []int32) (count int) {
		for i := range max(len(text)-len(ngram)+1, 0) {
			count += choose(slices.Equal(text[i:i+len(ngram)], ngram), 1, 0)
		}
		return count
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.Int32Range(0, 2), 0, 30)
		hypothesis, a, b := text.Draw(t, "hypothesis"), text.Draw(t, "a"), text.Draw(t, "b")
		var got, want [5]float64
		set.reset(len(got), len(a)+len(b))
		set.add(a)
		set.add(b)
		set.match(got[:], hypothesis)
		for n := range want {
			for end := n + 1; end <= len(hypothesis); end++ {
				ngram := hypothesis[end-n-1 : end]
				want[n] += choose(occurrences(hypothesis[:end], ngram) <= max(occurrences(a, ngram), occurrences(b, ngram)), 1.0, 0)
			}
		}
		if got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestCostOfAChangeEqualsTheDistanceAfterIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func(label string, most int) []int32 {
			n := rapid.IntRange(1, most).Draw(t, label+" length")
			return rapid.SliceOfN(rapid.Int32Range(0, 5), n, n).Draw(t, label)
		}
		hypothesis, reference := text("hypothesis", 120), text("reference", 200)
		var changing, fresh editor
		changing.reset(hypothesis, reference)
		for range 3 {
			from := rapid.IntRange(0, len(hypothesis)-1).Draw(t, "from")
			words := text("words", len(hypothesis)-from)
			got := changing.costWith(from, words)
			changing.replace(from, words)
			copy(hypothesis[from:], words)
			fresh.reset(hypothesis, reference)
			if want := fresh.align(); got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
		}
	})
}

// FuzzMetrics checks that any text has a finite score, whatever a counter saw before.
func FuzzMetrics(f *testing.F) {
	f.Add("", "", "")
	f.Add("a", "a", "")
	f.Add("", "", "a")
	f.Add("John's 3.5-4 中。", "ΟΔΟΣ &amp; \xff's", "john's. 中")
	metrics := allMetrics()
	f.Fuzz(func(t *testing.T, source, hypothesis, reference string) {
		for _, metric := range metrics {
			want := countOne(metric, source, hypothesis, reference)
			if score := metric.Score(want); math.IsNaN(score) || math.IsInf(score, 0) || score < 0 {
				t.Errorf("%s = %v", metric.Info().Name, score)
			}
			used, got := metric.NewCounter(), make([]float64, len(want))
			used.Prepare(Segment{reference, []string{hypothesis, source}})
			used.Count(got, source)
			used.Prepare(Segment{source, []string{reference}})
			used.Count(got, reference)
			if used.Count(got, hypothesis); !slices.Equal(got, want) {
				t.Errorf("%s: a used counter gives %v, a new one %v", metric.Info().Name, got, want)
			}
		}
	})
}

func TestBLEUDoesNotAllocateForAHypothesis(t *testing.T) {
	bleu := DefaultBLEU("")
	counter := bleu.Prepare("the cat sat on the mat.")
	if allocations := testing.AllocsPerRun(10, func() {
		stats := counter.Stats("the cat, sat.")
		bleu.Score(stats[:])
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestMisshapenCorporaAreRefused(t *testing.T) {
	one, two := [][]string{{"a"}}, [][]string{{"a", "b"}}
	for want, corpus := range map[string]Corpus{
		"no reference lines":                           {References: [][]string{{}}},
		"system 1 has 2 lines but the reference has 1": {References: one, Systems: two},
		"reference 2 has 2 lines":                      {References: slices.Concat(one, two)},
		"the source has 2 lines":                       {References: one, Source: two[0]},
		"copy needs the source":                        {References: one, Systems: one},
		"line 1 is longer than the limit":              {References: one, Source: []string{strings.Repeat("a", MaxSegmentBytes+1)}},
	} {
		if _, err := Measure(t.Context(), 1, Copy{}, corpus); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
