package nmt

import (
	"errors"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
)

// numbers writes a corpus in which German digits become English ones, in reverse order.
func numbers(t *testing.T, pairs int, seed uint64) (files corpus.Parallel, sources, targets []string) {
	german, english := strings.Fields("eins zwei drei vier fünf sechs"), strings.Fields("one two three four five six")
	random := rand.New(rand.NewPCG(seed, 0))
	for range pairs {
		var source, target []string
		for _, digit := range random.Perm(len(german))[:1+random.IntN(4)] {
			source, target = append(source, german[digit]), slices.Insert(target, 0, english[digit])
		}
		sources, targets = append(sources, strings.Join(source, " ")), append(targets, strings.Join(target, " "))
	}
	dir := t.TempDir()
	files = corpus.Parallel{Source: filepath.Join(dir, "de"), Target: filepath.Join(dir, "en")}
	check(t, errors.Join(corpus.WriteLines(files.Source, sources), corpus.WriteLines(files.Target, targets)))
	return files, sources, targets
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toyTraining(t *testing.T, epochs int) Training {
	o := Micro()
	o.EncoderLayers, o.Width, o.FeedForward, o.Hidden = 1, 32, 72, 48
	o.BatchTokens, o.Warmup, o.Epochs, o.Dropout = 200, 30, epochs, 0.05
	train, _, _ := numbers(t, 600, 1)
	dev, _, _ := numbers(t, 10, 2)
	vocabularies, err := LearnVocabularies(t.Context(), train, o.Vocabulary, 1)
	check(t, err)
	return Training{
		Options: o, Vocabularies: vocabularies, SourceLanguage: "de", TargetLanguage: "en",
		Train: train, Dev: dev, Dir: t.TempDir(), Scratch: t.TempDir(), Threads: func() int { return 1 },
	}
}

func train(t *testing.T, training Training) *Model {
	t.Helper()
	check(t, Train(t.Context(), training))
	model, err := Open(training.Dir)
	check(t, err)
	return model
}

// weightsOf returns the values of a model's first member's tensors whose names have a prefix.
func weightsOf(m *Model, prefix string) (all []float32) {
	for _, name := range slices.Sorted(maps.Keys(m.Members[0].Tensors)) {
		if strings.HasPrefix(name, prefix) {
			all = append(all, m.Members[0].Tensors[name].Data...)
		}
	}
	return all
}

func sameWeights(a, b *Model) bool { return slices.Equal(weightsOf(a, ""), weightsOf(b, "")) }

func translate(t *testing.T, m *Model, threads, nbest int, lines ...string) [][]Hypothesis {
	t.Helper()
	return translateWith(t, m, DefaultDecodeOptions(), threads, nbest, lines...)
}

// accuracy is the percentage of new sentences that a model translates right.
func accuracy(t *testing.T, m *Model, options DecodeOptions) (right int) {
	t.Helper()
	_, sources, targets := numbers(t, 100, 3)
	for i, list := range translateWith(t, m, options, 1, 1, sources...) {
		if list[0].Text == targets[i] {
			right++
		}
	}
	return right
}

func translateWith(t *testing.T, m *Model, options DecodeOptions, threads, nbest int, lines ...string) [][]Hypothesis {
	t.Helper()
	translator, err := m.NewTranslator(options, threads)
	check(t, err)
	lists, err := translator.Translate(t.Context(), lines, nbest)
	check(t, err)
	if len(lists) != len(lines) {
		t.Fatalf("%d lists for %d lines", len(lists), len(lines))
	}
	return lists
}
