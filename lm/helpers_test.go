package lm

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func closing(t tester, m *Model) *Model {
	t.Cleanup(func() { m.Close() })
	return m
}

func optionsOf(order int, prune ...int) Options {
	opts := DefaultOptions()
	opts.Order, opts.Prune = order, prune
	return opts
}

func estimate(t tester, opts Options, lines []string) *Estimate {
	e := must(NewEstimator(opts))
	t.Cleanup(func() { e.Close() })
	for _, line := range lines {
		if err := e.Add(strings.Fields(line)); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return must(e.Estimate(t.Context()))
}

func trained(t tester, order int, lines []string) *Model {
	return closing(t, must(Build(t.Context(), estimate(t, optionsOf(order), lines))))
}

func arpaOf(t tester, source NGrams) string {
	var out strings.Builder
	if err := WriteARPA(t.Context(), &out, source, 2); err != nil {
		t.Fatalf("%v", err)
	}
	return out.String()
}

func modelOf(t tester, arpa string) *Model {
	return closing(t, must(ReadARPA(t.Context(), strings.NewReader(arpa), "test.arpa")))
}

func binaryOf(m *Model) []byte {
	var file bytes.Buffer
	must(m.WriteTo(&file))
	return file.Bytes()
}

// variants returns a model in each layout, before and after a trip through a binary file.
func variants(t tester, m *Model) []*Model {
	compact := must(m.Compact(t.Context()))
	return []*Model{m, compact, must(decode(binaryOf(m))), must(decode(binaryOf(compact)))}
}

// zipfText draws sentences from a long-tailed vocabulary.
func zipfText(seed uint64, sentences, words int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	zipf := rand.NewZipf(random, 1.3, 2, uint64(words-1))
	lines := make([]string, sentences)
	for i := range lines {
		for range random.IntN(12) {
			lines[i] += fmt.Sprintf("w%d ", zipf.Uint64())
		}
	}
	return lines
}

// A table is a model as plainly as possible: the log10 probability and back-off weight of each n-gram.
type table map[string][2]float64

// tableOf reads an ARPA file with tabs between its columns.
func tableOf(arpa string) table {
	tab := table{}
	for line := range strings.Lines(arpa) {
		if columns := strings.Split(strings.TrimSpace(line)+"\t0", "\t"); len(columns) > 2 {
			tab[columns[1]] = [2]float64{must(strconv.ParseFloat(columns[0], 64)), must(strconv.ParseFloat(columns[2], 64))}
		}
	}
	return tab
}

// score is the definition of backing off.
func (tab table) score(ngram []string) float64 {
	if weights, listed := tab[strings.Join(ngram, " ")]; listed {
		return weights[0]
	}
	return tab[strings.Join(ngram[:len(ngram)-1], " ")][1] + tab.score(ngram[1:])
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

func requireSameTables(t tester, got, want table, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d n-grams, want %d", len(got), len(want))
	}
	for ngram, w := range want {
		if g, listed := got[ngram]; !listed || !near(g[0], w[0], tolerance) || !near(g[1], w[1], tolerance) {
			t.Fatalf("%q: %v (listed: %v), want %v", ngram, g, listed, w)
		}
	}
}

// requireNormalized checks the distribution after each prefix of a line.
func requireNormalized(t tester, m *Model, line string) {
	t.Helper()
	state := m.BeginState()
	for i, next := range m.AppendSentence(nil, line) {
		var sum float64
		for w := range Word(m.vocab.len()) {
			if score, _ := m.Score(state, w); w != Begin {
				sum += exp10(score)
			}
		}
		if !near(sum, 1, 1e-4) {
			t.Fatalf("after %d words of %q the probabilities sum to %v", i, line, sum)
		}
		_, state = m.Score(state, next)
	}
}
