package eval

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The expected numbers are those of numpy.random.default_rng.
func TestGeneratorFollowsNumPy(t *testing.T) {
	for seed, want := range map[uint64]uint64{0: 11749869230777074271, 12345: 4193609425186963869, 1<<40 + 7: 15307346044642009514} {
		if g := newGenerator(seed); g.uint64() != want {
			t.Errorf("seed %d does not give %d", seed, want)
		}
	}
	g := newGenerator(12345)
	for _, want := range [][]uint8{{0, 2, 1, 0, 2, 2, 0}, {0, 0, 2, 1, 2, 1, 1}, {0, 3, 0, 0, 3, 0, 1}} {
		got := make([]uint8, len(want))
		if g.resample(got); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// noisyCorpus has two systems of equal quality, a copy of the first, and a worse one.
func noisyCorpus() Corpus {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(errorRate float64) (lines []string) {
		for range 701 {
			words := strings.Fields("a b c d e f g h")
			for i := range words {
				if random.Float64() < errorRate {
					words[i] = fmt.Sprint(random.Int())
				}
			}
			lines = append(lines, strings.Join(words, " "))
		}
		return lines
	}
	baseline := text(0.2)
	return Corpus{Source: text(0.3), References: [][]string{text(0)}, Systems: [][]string{baseline, text(0.2), baseline, text(0.3)}}
}

func TestSignificance(t *testing.T) {
	corpus := noisyCorpus()
	for name, test := range map[string]func(context.Context, Sampling, ...*Table) ([]Estimate, error){"bs": Bootstrap, "ar": Randomize} {
		run := func(threads int) []Estimate {
			tables := must(Measure(t.Context(), threads, DefaultBLEU(""), corpus))
			return must(test(t.Context(), Sampling{Samples: 1500, Seed: 1, Threads: threads}, tables...))
		}
		estimates := run(1)
		if equal, same, worse := estimates[1].PValue, estimates[2].PValue, estimates[3].PValue; equal < 0.05 || same != 1 || worse != 1.0/1501 {
			t.Errorf("%s: p = %v for an equal system, %v for the same, %v for a worse", name, equal, same, worse)
		}
		if other := run(3); !reflect.DeepEqual(estimates, other) {
			t.Errorf("%s: one thread gives %v, three give %v", name, estimates, other)
		}
	}
}

func TestUnlikeTablesAreNotCompared(t *testing.T) {
	baseline := NewTable(DefaultBLEU("en"), 1, 3)
	for _, other := range []*Table{NewTable(DefaultBLEU("en"), 1, 4), NewTable(DefaultBLEU("zh"), 1, 3), NewTable(Copy{}, 1, 3)} {
		if _, err := Bootstrap(t.Context(), DefaultBootstrap(), baseline, other); err == nil {
			t.Errorf("accepted %d segments of %v", other.Len(), other.metric.Info())
		}
	}
}

func TestIdsMayBeRenewedBetweenSegments(t *testing.T) {
	lines := make([]string, 20_000) // more words than a lexicon keeps
	for i := range lines {
		lines[i] = fmt.Sprintf("%d %da", i, i)
	}
	if got := must(Score(NewMeteorLite("en"), lines, lines)).Score; got != 100 {
		t.Errorf("got %v, want 100", got)
	}
}
