package lm

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// textbookKneserNey applies the definitions to maps of strings.
func textbookKneserNey(lines []string, opts Options, discounts []Discount) table {
	counts, adjusted := map[string]uint32{"<unk>": 0}, map[string]uint32{}
	for _, line := range lines {
		tokens := strings.Fields("<s> " + line + " </s>")
		for start := range tokens {
			for end := start + 1; end <= min(start+opts.Order, len(tokens)); end++ {
				counts[strings.Join(tokens[start:end], " ")]++
			}
		}
	}
	order := func(ngram string) int { return strings.Count(ngram, " ") + 1 }
	context := func(ngram string) string { return ngram[:max(strings.LastIndex(ngram, " "), 0)] }
	kept := func(ngram string) bool {
		return opts.keeps(order(ngram), counts[ngram]) || slices.Contains(markerNames(), ngram)
	}
	var vocabulary float64
	for ngram, count := range counts {
		if _, suffix, long := strings.Cut(ngram, " "); long {
			adjusted[suffix]++
		} else if kept(ngram) && ngram != "<s>" {
			vocabulary++
		}
		if ngram != "<s>" && count > 0 && (order(ngram) == opts.Order || strings.HasPrefix(ngram, "<s> ")) {
			adjusted[ngram] = count
		}
	}
	total, freed, own := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for ngram, count := range adjusted {
		if kept(ngram) {
			own[ngram] = float64(count) - discounts[order(ngram)-1][min(count, 3)-1]
		}
		total[context(ngram)] += float64(count)
		freed[context(ngram)] += float64(count) - own[ngram]
	}
	var prob func(string) float64
	prob = func(ngram string) float64 {
		lower := 1 / vocabulary
		if _, suffix, long := strings.Cut(ngram, " "); long {
			lower = prob(suffix)
		}
		return (own[ngram] + freed[context(ngram)]*lower) / total[context(ngram)]
	}
	tab := table{}
	for ngram := range counts {
		weights := [2]float64{math.Log10(prob(ngram)), 0}
		if total[ngram] > 0 {
			weights[1] = math.Log10(freed[ngram] / total[ngram])
		}
		if ngram == "<s>" {
			weights[0] = 0
		}
		if kept(ngram) {
			tab[ngram] = weights
		}
	}
	return tab
}

func TestEstimateFollowsTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := rapid.IntRange(1, 9).Draw(t, "order")
		prune := rapid.SliceOfN(rapid.IntRange(0, 3), 0, order).Draw(t, "prune")
		slices.Sort(prune)
		lines := append(zipfText(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 60).Draw(t, "sentences"),
			rapid.IntRange(1, 40).Draw(t, "words")), "w0")
		opts := optionsOf(order, prune...)
		est := estimate(t, opts, lines)
		arpa := arpaOf(t, est)
		requireSameTables(t, tableOf(arpa), textbookKneserNey(lines, opts, est.Discounts), 1e-6)

		direct := closing(t, must(Build(t.Context(), est)))
		requireNormalized(t, direct, lines[0]+" new w1")
		if !bytes.Equal(binaryOf(direct), binaryOf(modelOf(t, arpa))) {
			t.Fatalf("the model differs after a trip through ARPA")
		}
	})
}

func TestEstimateIgnoresMemoryAndThreads(t *testing.T) {
	lines := zipfText(1, 8000, 3000)
	for _, opts := range []Options{optionsOf(2), optionsOf(3), optionsOf(5, 1, 1, 2)} {
		checkOnDisk(t, opts, lines)
	}
}

func checkOnDisk(t *testing.T, opts Options, lines []string) {
	opts.Threads, opts.TempDir = 1, t.TempDir()
	inMemory := estimate(t, opts, lines)
	opts.Threads, opts.Memory = 3, 1
	onDisk := estimate(t, opts, lines)
	if inMemory.spill.end > 0 || onDisk.spill.end == 0 || len(onDisk.shards) < 2 {
		t.Fatalf("%d and %d bytes on disk in %d shards", inMemory.spill.end, onDisk.spill.end, len(onDisk.shards))
	}
	if split := slices.ContainsFunc(onDisk.shards, func(s shard) bool { return len(s.parts) > 1 }); !split && opts.Order > 2 {
		t.Fatal("no shard was split")
	}
	arpa := arpaOf(t, onDisk)
	if arpa != arpaOf(t, inMemory) {
		t.Error("the models differ")
	}
	requireSameTables(t, tableOf(arpa), textbookKneserNey(lines, opts, onDisk.Discounts), 1e-6)

	if err := onDisk.spill.close(); err != nil || len(must(os.ReadDir(opts.TempDir))) > 0 {
		t.Errorf("the temporary file remains: %v", err)
	}
	if _, err := Build(t.Context(), onDisk); err == nil && opts.Order > 2 { // bigrams end up in memory
		t.Error("a failure to read the temporary file went unnoticed")
	}
}

func TestDiscountsFallBack(t *testing.T) {
	for name, lines := range map[string][]string{
		"tiny":       {"a b"},
		"duplicated": slices.Repeat(zipfText(2, 200, 100), 4),
		"one word":   slices.Repeat([]string{"a a a a a a"}, 50),
	} {
		var log strings.Builder
		opts := optionsOf(3)
		opts.Log = slog.New(slog.NewTextHandler(&log, nil))
		if got := estimate(t, opts, lines).Discounts[2]; got != (Discount{0.5, 1, 1.5}) ||
			strings.Count(log.String(), "fallback") != 1 || !strings.Contains(log.String(), "3]") {
			t.Errorf("%s: discounts %v, log %q", name, got, log.String())
		}
	}
}

func TestTokensSpelledLikeMarkersAreWords(t *testing.T) {
	tokens := []string{"<s>", "</s>", "<unk>", `\<s>`, `\\</s>`, "<UNK>", `\end\`, "|||", "a\u00a0b"}
	plain := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i"}
	scores := func(tokens []string) []Result {
		e := must(NewEstimator(optionsOf(3)))
		defer e.Close()
		if err := errors.Join(e.Add(tokens), e.Add(tokens[1:4])); err != nil {
			t.Fatal(err)
		}
		m := modelOf(t, arpaOf(t, must(e.Estimate(t.Context()))))
		return m.ScoreSentences(nil, m.AppendSentence(nil, strings.Join(tokens, " ")), m.BeginState())
	}
	if got, want := scores(tokens), scores(plain); !slices.Equal(got, want) {
		t.Errorf("scores %v, want %v", got, want)
	}
}

func TestEstimatorErrors(t *testing.T) {
	run := func(ctx context.Context, opts Options, sentence []string) error {
		e, err := NewEstimator(opts)
		if err != nil {
			return err
		}
		defer e.Close()
		if err := e.Add(sentence); err != nil {
			return err
		}
		est, err := e.Estimate(ctx)
		if err != nil {
			return err
		}
		return WriteARPA(ctx, new(bytes.Buffer), est, 1)
	}
	noFolder := Options{Order: 3, Memory: 1, TempDir: filepath.Join(t.TempDir(), "missing")}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, err := range map[string]error{
		"from 1 to 255":           run(t.Context(), optionsOf(0), nil),
		"3 pruning thresholds":    run(t.Context(), optionsOf(2, 0, 0, 1), nil),
		"fall with the order":     run(t.Context(), optionsOf(3, 0, 2, 1), nil),
		"memory limit":            run(t.Context(), Options{Order: 3}, nil),
		"no words":                run(t.Context(), optionsOf(3), nil),
		`hold the token "a b"`:    run(t.Context(), optionsOf(3), []string{"a b"}),
		"sorting n-grams on disk": run(t.Context(), noFolder, slices.Repeat([]string{"a"}, 100000)),
		"context canceled":        run(cancelled, optionsOf(3), []string{"a"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
