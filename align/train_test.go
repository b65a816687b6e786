package align

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

// cipher returns pairs that translate word for word, with one swap of neighbours and one target word
// that has no source.
func cipher(n int, seed uint64) (pairs []corpus.Pair, gold []Gold) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range n {
		words := random.Perm(60)[:3+random.IntN(12)]
		swap, extra := random.IntN(len(words)-1), random.IntN(len(words))
		var source, target []string
		var links Links
		for k, word := range words {
			source = append(source, fmt.Sprint("S", word))
			if k == extra {
				target = append(target, "um")
			}
			if k == swap || k == swap+1 {
				k = 2*swap + 1 - k
			}
			links = append(links, Link{int32(k), int32(len(target))})
			target = append(target, fmt.Sprint("t", words[k]))
		}
		pairs = append(pairs, corpus.Pair{Source: strings.Join(source, " "), Target: strings.Join(target, " ")})
		gold = append(gold, Gold{links.sorted(), links})
	}
	return pairs, gold
}

func into(all *[]Alignment) func(Alignment) error {
	return func(a Alignment) error {
		*all = append(*all, a)
		return nil
	}
}

func mustTrain(t testing.TB, pairs []corpus.Pair, options Options, run Run) (m *Model, all []Alignment) {
	t.Helper()
	m, err := Train(t.Context(), Pairs(pairs), options, run, into(&all))
	if err != nil || len(all) != len(pairs) {
		t.Fatalf("%d alignments of %d pairs, error %v", len(all), len(pairs), err)
	}
	return m, all
}

func errorRate(all []Alignment, gold []Gold) float64 {
	var e Evaluation
	for k, a := range all {
		e.Add(a.Links, gold[k])
	}
	return e.ErrorRate()
}

func eachModel(t *testing.T, test func(*testing.T, Options)) {
	for _, name := range choices("Model") {
		options := DefaultOptions()
		options.Model = name
		t.Run(name, func(t *testing.T) { test(t, options) })
	}
}

func TestLearnsACipherAndAppliesItToNewPairs(t *testing.T) {
	eachModel(t, func(t *testing.T, options Options) {
		pairs, gold := cipher(600, 1)
		m, all := mustTrain(t, pairs, options, Run{})
		near(t, "error rate", errorRate(all, gold), 0, 0.01)

		pairs, gold = cipher(100, 2)
		all = nil
		if err := m.Align(t.Context(), Pairs(pairs), Run{}, into(&all)); err != nil {
			t.Fatal(err)
		}
		near(t, "error rate on new pairs", errorRate(all, gold), 0, 0.01)

		aligner := m.NewAligner(Intersect)
		align := func(target string) Alignment {
			return aligner.Align([]string{"S1", "s2", "S3"}, strings.Fields(target))
		}
		good, wrong, unseen := align("t1 T2 t3"), align("t1 t7 t8"), align("x y z")
		if !(good.Forward > wrong.Forward && wrong.Forward > unseen.Forward && good.Reverse > wrong.Reverse && wrong.Reverse > unseen.Reverse) ||
			good.Links.String() != "0-0 1-1 2-2" {
			t.Errorf("good %v, wrong %v, unseen %v", good, wrong, unseen)
		}
		for reversed, want := range map[bool][2]string{false: {"s0", "t0"}, true: {"t0", "s0"}} {
			entries := slices.DeleteFunc(m.Lexicon(reversed, 0.5), func(e Entry) bool { return e.Given == "" })
			if len(entries) != 60 || [2]string{entries[0].Given, entries[0].Word} != want {
				t.Errorf("lexicon %v, want 60 entries from %v", entries, want)
			}
		}
	})
}

func TestThreadsChangeNothingInMemoryOrOnDisk(t *testing.T) {
	eachModel(t, func(t *testing.T, options Options) {
		pairs, gold := cipher(2000, 3)
		for _, chunk := range []int{chunkTokens, 15000} {
			var models [2]bytes.Buffer
			var all [2][]Alignment
			for k, threads := range []int{1, 5} {
				run := Run{Threads: threads, TempDir: t.TempDir()}
				files := func() int { entries, _ := os.ReadDir(run.TempDir); return len(entries) }
				m, err := train(t.Context(), Pairs(pairs), options, run, func(a Alignment) error {
					if len(all[k]) == 0 && runtime.GOOS != "windows" && files() > 0 {
						t.Error("a killed process would leave the corpus behind")
					}
					return into(&all[k])(a)
				}, chunk)
				if err != nil || files() > 0 {
					t.Fatalf("error %v, %d files left", err, files())
				}
				if _, err := m.WriteTo(&models[k]); err != nil {
					t.Fatal(err)
				}
			}
			if !reflect.DeepEqual(all[0], all[1]) || !bytes.Equal(models[0].Bytes(), models[1].Bytes()) {
				t.Errorf("chunks of %d: results depend on the number of threads", chunk)
			}
			near(t, "alignments", float64(len(all[0])), float64(len(pairs)), 0)
			near(t, "error rate", errorRate(all[0], gold), 0, 0.01)
		}
		noFolder := Run{TempDir: filepath.Join(t.TempDir(), "missing")}
		if _, err := train(t.Context(), Pairs(pairs), options, noFolder, nil, 15000); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("small chunks did not need the disk: %v", err)
		}
	})
}

func TestEmptyAndLongPairs(t *testing.T) {
	eachModel(t, func(t *testing.T, options Options) {
		options.MaxLength = 20
		pairs, _ := cipher(300, 4)
		var long corpus.Pair
		var diagonal Links
		for k := range int32(50) {
			long.Source, long.Target = fmt.Sprint(long.Source, " S", k), fmt.Sprint(long.Target, " t", k)
			diagonal = append(diagonal, Link{k, k})
		}
		pairs[2].Source, pairs[5], pairs[6], pairs[7] = " ", corpus.Pair{}, long, corpus.Pair{Source: "only-here", Target: long.Target}
		var log strings.Builder
		_, all := mustTrain(t, pairs, options, Run{Log: slog.New(slog.NewTextHandler(&log, nil))})
		if len(all[2].Links)+len(all[5].Links) > 0 || all[5].Forward != math.Log(minTokenProb) {
			t.Errorf("empty pairs gave %v and %v", all[2], all[5])
		}
		if !slices.Equal(all[6].Links, diagonal) || math.IsNaN(all[7].Forward+all[7].Reverse) {
			t.Errorf("long pairs gave %v and %v", all[6], all[7])
		}
		for _, want := range []string{`no links" pairs=2 first_line=3`, `not trained on" pairs=2 first_line=7`} {
			if !strings.Contains(log.String(), want) {
				t.Errorf("the log lacks %s:\n%s", want, &log)
			}
		}
		for _, unusable := range [][]corpus.Pair{nil, pairs[5:8]} {
			if _, err := Train(t.Context(), Pairs(unusable), options, Run{}, nil); !errors.Is(err, ErrNoPairs) {
				t.Errorf("got %v, want ErrNoPairs", err)
			}
		}
	})
}

func TestWordsAreReduced(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"häusern houses": func(*Options) {},
		"Häusern Houses": func(o *Options) { o.KeepCase = true },
		"häu hou":        func(o *Options) { o.Prefix = 3 },
		"haus hous":      func(o *Options) { o.SourceStem, o.TargetStem = "de", "en" },
	} {
		options := DefaultOptions()
		change(&options)
		m, _ := mustTrain(t, []corpus.Pair{{Source: "Häusern", Target: "Houses"}}, options, Run{})
		entries := m.Lexicon(false, 0)
		if last := entries[len(entries)-1]; last.Given+" "+last.Word != want {
			t.Errorf("got %v, want %s", last, want)
		}
	}
}

func TestCancellingStopsTraining(t *testing.T) {
	pairs, _ := cipher(600, 5)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := Run{Progress: func(_ string, done, _ int64) {
		if done > 1000 {
			cancel()
		}
	}}
	if _, err := Train(ctx, Pairs(pairs), DefaultOptions(), run, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func sharedGold(t *testing.T, path string) (gold []Gold) {
	for _, line := range sharedLines(t, path) {
		g, err := ParseGold(line)
		if err != nil {
			t.Fatal(err)
		}
		gold = append(gold, g)
	}
	return gold
}

func TestFastAgreesWithFastAlign(t *testing.T) {
	options := DefaultOptions()
	options.Model, options.KeepCase = Fast, true
	for _, options.Symmetrize = range []Heuristic{Forward, Reverse} {
		var all []Alignment
		pairs := ReadJoined(fixture.Shared(t, "reference/smt/align/pairs.de-en.gz"), nil)
		if _, err := Train(t.Context(), pairs, options, Run{}, into(&all)); err != nil {
			t.Fatal(err)
		}
		gold := sharedGold(t, "reference/smt/align/"+string(options.Symmetrize)+".align.gz")
		near(t, "share of links that differ", errorRate(all, gold), 0, 0.03)
	}
}

func TestErrorRateOnASliceOfHansards(t *testing.T) {
	const folder, slice = "data/align/hansards/", 10000
	side := func(lang string) []string {
		train := sharedLines(t, folder+"train."+lang+".gz")
		return append(sharedLines(t, folder+"dev."+lang+".gz"), train[len(train)-slice:]...)
	}
	french, english, gold := side("fr"), side("en"), sharedGold(t, folder+"dev.align.gz")
	pairs := make([]corpus.Pair, len(french))
	for k := range pairs {
		pairs[k] = corpus.Pair{Source: french[k], Target: english[k]}
	}
	eachModel(t, func(t *testing.T, options Options) {
		_, all := mustTrain(t, pairs, options, Run{})
		near(t, "error rate", errorRate(all[:len(gold)], gold), 0, map[string]float64{HMM: 0.11, Fast: 0.205}[options.Model])
	})
}
