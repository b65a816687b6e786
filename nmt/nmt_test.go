package nmt

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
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
	o.Architecture = Architecture{EncoderLayers: 1, DecoderLayers: 2, Width: 32, FeedForward: 72, Heads: 4}
	o.BatchTokens, o.Warmup, o.Epochs, o.Dropout = 200, 30, epochs, 0.05
	train, _, _ := numbers(t, 600, 1)
	dev, _, _ := numbers(t, 10, 2)
	vocabulary, err := LearnVocabulary(t.Context(), train, o.Vocabulary)
	check(t, err)
	return Training{
		Options: o, Vocabulary: vocabulary, SourceLanguage: "de", TargetLanguage: "en",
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

func translate(t *testing.T, m *Model, threads, nbest int, lines ...string) [][]Hypothesis {
	t.Helper()
	translator, err := m.NewTranslator(DefaultDecodeOptions(), threads)
	check(t, err)
	lists, err := translator.Translate(t.Context(), lines, nbest)
	check(t, err)
	if len(lists) != len(lines) {
		t.Fatalf("%d lists for %d lines", len(lists), len(lines))
	}
	return lists
}

func TestATrainedModel(t *testing.T) {
	model := train(t, toyTraining(t, 40))
	_, sources, targets := numbers(t, 101, 3)
	together := translate(t, model, 3, 3, sources...)

	t.Run("translates", func(t *testing.T) {
		right := 0
		for i, list := range together {
			if list[0].Text == targets[i] {
				right++
			}
		}
		if right < 90 {
			t.Errorf("%d of %d sentences are right", right, len(sources))
		}
	})
	t.Run("ignores the batch and the threads", func(t *testing.T) {
		for i, source := range sources[:8] {
			if alone := translate(t, model, 1, 3, source)[0]; !reflect.DeepEqual(alone, together[i]) {
				t.Errorf("%q gives %v alone and %v in a batch", source, alone, together[i])
			}
		}
	})
	t.Run("keeps blank lines and ignores spacing and composition", func(t *testing.T) {
		lists := translate(t, model, 1, 1, "", "eins fünf", " \t", "  eins \t fu\u0308nf ")
		if lists[0][0].Text != "" || lists[2][0].Text != "" || lists[1][0].Text == "" || lists[3][0] != lists[1][0] {
			t.Error(lists)
		}
	})
	t.Run("translates all of a long line", func(t *testing.T) {
		const sentences = 150
		got := translate(t, model, 2, 1, strings.Repeat("drei vier! Eins zwei? ", sentences/2), strings.Repeat("ß", 500))
		if words := len(strings.Fields(got[0][0].Text)); words < sentences || got[1][0].Text == "" {
			t.Errorf("%d words for %d sentences, and %q", words, sentences, got[1][0].Text)
		}
	})
	t.Run("lists distinct hypotheses in order", func(t *testing.T) {
		list, seen := translate(t, model, 1, 12, "eins zwei drei")[0], map[string]bool{}
		for i, h := range list {
			if seen[h.Text] || i > 0 && h.Score > list[i-1].Score {
				t.Errorf("entry %d of %v", i, list)
			}
			seen[h.Text] = true
		}
		if len(list) <= DefaultDecodeOptions().Beam || len(list) > 12 {
			t.Errorf("%d hypotheses", len(list))
		}
	})
}

func TestTrainingIgnoresThreadsButNotTheSeed(t *testing.T) {
	weights := func(seed int64, threads func() int) []float32 {
		training := toyTraining(t, 1)
		// Large enough for products to be divided among threads.
		training.Options.Width, training.Options.FeedForward, training.Options.BatchTokens = 64, 200, 700
		training.Options.Seed, training.Threads, training.Dev = seed, threads, corpus.Parallel{}
		return train(t, training).weights
	}
	one, calls := weights(1, func() int { return 1 }), 0
	if changing := weights(1, func() int { calls++; return 2 + calls/7%4 }); !slices.Equal(one, changing) {
		t.Error("a changing number of threads gives other weights")
	}
	if slices.Equal(one, weights(2, nil)) {
		t.Error("another seed gives the same weights")
	}
}

func TestAnInterruptedTrainingResumesToTheSameModel(t *testing.T) {
	whole, broken := toyTraining(t, 3), toyTraining(t, 3)
	want := train(t, whole)
	var updates []int64
	for _, stop := range []int64{5, 11, 17} { // within the first epoch, at its end, and in the second
		ctx, cancel := context.WithCancel(t.Context())
		broken.Progress = func(_ string, done, _ int64) {
			if updates = append(updates, done); done == stop {
				cancel()
			}
		}
		if err := Train(ctx, broken); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		cancel()
	}
	if len(updates) != 17 {
		t.Errorf("work was repeated: %v", updates)
	}

	changed := broken
	changed.Options.Dropout = 0.5
	if err := Train(t.Context(), changed); err == nil || !strings.Contains(err.Error(), "another training") {
		t.Errorf("resuming with other options: %v", err)
	}
	if !slices.Equal(train(t, broken).weights, want.weights) {
		t.Error("the weights differ")
	}
	wantCurve, _ := os.ReadFile(filepath.Join(whole.Dir, curveFile))
	if got, err := os.ReadFile(filepath.Join(broken.Dir, curveFile)); err != nil || string(got) != string(wantCurve) {
		t.Errorf("the learning curve is\n%s\nwant\n%s", got, wantCurve)
	}
}

func TestTrainingStopsEarlyAndKeepsTheBestModel(t *testing.T) {
	// The dev set wants pieces that training never has, so its loss rises from the start.
	training := toyTraining(t, 50)
	check(t, corpus.WriteLines(training.Dev.Target, slices.Repeat([]string{"#$%&*+<=>@[]^_{}~"}, 10)))
	training.Options.Patience, training.Options.Validate = 2, "loss"
	stopped := train(t, training)
	curve, err := corpus.ReadLines(filepath.Join(training.Dir, curveFile))
	check(t, err)
	if len(curve) != 1+3 {
		t.Fatalf("want a header and 3 epochs: %q", curve)
	}
	if !slices.Equal(stopped.weights, train(t, toyTraining(t, 1)).weights) {
		t.Error("the model is not that of the first epoch")
	}
}

func TestTrainingFailsClearly(t *testing.T) {
	for want, spoil := range map[string]func(*Training){
		"not finite at update": func(tr *Training) { tr.Options.LearningRate = math.MaxFloat32 },
		"have no pair":         func(tr *Training) { check(t, corpus.WriteLines(tr.Train.Target, make([]string, 600))) },
		"multiple of the 5":    func(tr *Training) { tr.Options.Heads = 5 },
	} {
		training := toyTraining(t, 1)
		spoil(&training)
		if err := Train(t.Context(), training); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestADamagedModelIsRefused(t *testing.T) {
	training := toyTraining(t, 1)
	train(t, training)
	path := filepath.Join(training.Dir, descriptionFile)
	original, err := os.ReadFile(path)
	check(t, err)
	for want, edit := range map[string][2]string{
		"upgrade":       {`"format": 1`, `"novelty": 1, "format": 2`},
		"unknown field": {`"heads"`, `"hats"`},
		"out of range":  {`"heads": 4`, `"heads": 0`},
		"has the shape": {`"width": 32`, `"width": 64`},
		"is missing":    {`"decoder_layers": 2`, `"decoder_layers": 3`},
		"is unknown":    {`"decoder_layers": 2`, `"decoder_layers": 1`},
	} {
		check(t, os.WriteFile(path, []byte(strings.Replace(string(original), edit[0], edit[1], 1)), 0o666))
		if _, err := Open(training.Dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBatchesCoverTheCorpusWithinTheirLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	d := new(dataset)
	for i := range 500 {
		d.pairs = append(d.pairs, record{int64(i), 1 + random.Int32N(90), 1 + random.Int32N(30)})
	}
	for _, limit := range []int{1, 25, 1000, 100000} {
		seen := map[record]bool{}
		batches := d.plan(limit, random)
		for _, pairs := range batches {
			source, target := 0, 0
			for _, p := range pairs {
				seen[p], source, target = true, source+int(p.source)+1, target+int(p.target)+1
			}
			if len(pairs) > 1 && (target > limit || source > 2*limit) {
				t.Errorf("limit %d: a batch of %d and %d pieces", limit, source, target)
			}
		}
		if len(seen) != len(d.pairs) || len(slices.Concat(batches...)) != len(d.pairs) {
			t.Errorf("limit %d: pairs were lost or repeated", limit)
		}
	}
}
