package nmt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
)

func TestRecurrentModelsLearn(t *testing.T) {
	for name, change := range map[string]func(*Options){
		"lstm with Adam": func(*Options) {},
		"gru with gradient descent and separate unigram vocabularies": func(o *Options) {
			o.Cell, o.Attention, o.Tie, o.Vocabulary.Kind, o.Vocabulary.Joint = "gru", "additive", "target", "unigram", false
			o.Optimizer, o.LearningRate, o.Schedule, o.Decay, o.Clip, o.BatchSentences = "sgd", 1, "plateau", 0.9, 1, 20
		},
	} {
		training := toyTraining(t, 20)
		training.Options.Kind, training.Options.DecoderLayers = "rnn", 1
		change(&training.Options)
		var err error
		training.Vocabularies, err = LearnVocabularies(t.Context(), training.Train, training.Options.Vocabulary, 1)
		check(t, err)
		if right := accuracy(t, train(t, training), DefaultDecodeOptions()); right < 80 {
			t.Errorf("%s: %d%% of the sentences are right", name, right)
		}
	}
}

func TestTrainingIgnoresThreadsButNotTheSeed(t *testing.T) {
	for _, kind := range []string{"transformer", "rnn"} {
		model := func(seed int64, threads func() int) *Model {
			training := toyTraining(t, 1)
			o := &training.Options // large enough for products to be divided among threads
			o.Kind, o.Width, o.FeedForward, o.Hidden, o.BatchTokens, o.Attention, o.Clip = kind, 64, 200, 130, 700, "additive", 0.1
			o.Seed, training.Threads, training.Dev = seed, threads, corpus.Parallel{}
			return train(t, training)
		}
		one, calls := model(1, func() int { return 1 }), 0
		if !sameWeights(one, model(1, func() int { calls++; return 2 + calls/7%4 })) {
			t.Errorf("%s: a changing number of threads gives other weights", kind)
		}
		if sameWeights(one, model(2, nil)) {
			t.Errorf("%s: another seed gives the same weights", kind)
		}
	}
}

// oneUpdate takes a step of gradient descent on a whole corpus.
func oneUpdate(t *testing.T, change func(*Training)) []float32 {
	training := toyTraining(t, 1)
	o := &training.Options
	o.Optimizer, o.LearningRate, o.Warmup, o.Dropout, o.BatchTokens, o.Precision = "sgd", 1, 1, 0, 10000, "fp32"
	change(&training)
	return weightsOf(train(t, training), "")
}

func nearlyEqual(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-5 })
}

func TestAccumulationAndWeightsGiveTheRightGradient(t *testing.T) {
	plain := oneUpdate(t, func(*Training) {})
	if !nearlyEqual(plain, oneUpdate(t, func(tr *Training) { tr.Options.Accumulate = 7 })) {
		t.Error("a batch in parts gives another update")
	}
	doubled := oneUpdate(t, func(tr *Training) { tr.Weights = slices.Repeat([]float32{2}, 600) })
	if nearlyEqual(plain, doubled) || !nearlyEqual(doubled, oneUpdate(t, func(tr *Training) { tr.Options.LearningRate = 2 })) {
		t.Error("weights of 2 do not double the update")
	}
	firstHalf := oneUpdate(t, func(tr *Training) { tr.Train, _, _ = numbers(t, 300, 1) })
	if !nearlyEqual(firstHalf, oneUpdate(t, func(tr *Training) { tr.Weights = append(slices.Repeat([]float32{1}, 300), make([]float32, 300)...) })) {
		t.Error("pairs of weight 0 are not left out")
	}
}

func TestReadWeights(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff1\r\n 0.5\r\n\r\n \n": "[1 0.5] <nil>", "1\n\n2\n": ":2: the weight is missing",
		"1\n0,5\n": `:2: the weight "0,5"`, "-1": `:1: the weight "-1"`, "NaN": `:1: the weight "NaN"`,
	} {
		path := filepath.Join(t.TempDir(), "weights")
		check(t, os.WriteFile(path, []byte(content), 0o666))
		if got := fmt.Sprintln(ReadWeights(path)); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", content, got, want)
		}
	}
}

func TestTheBestCheckpointsAreAveragedOrEnsembled(t *testing.T) {
	combined := func(how string) *Model {
		training := toyTraining(t, 3)
		training.Options.Keep, training.Options.Combine, training.Options.Validate = 2, how, "loss"
		return train(t, training)
	}
	second, third := train(t, toyTraining(t, 2)), combined("ensemble")
	if len(third.Members) != 2 || !sameWeights(&Model{Members: third.Members[1:]}, second) {
		t.Error("the ensemble is not of epochs 3 and 2")
	}
	if !nearlyEqual(weightsOf(combined("average"), ""), mean([][]float32{weightsOf(second, ""), weightsOf(third, "")})) {
		t.Error("the average is not of epochs 3 and 2")
	}
}

func TestSchedules(t *testing.T) {
	for schedule, want := range map[string][]float64{"inverse-sqrt": {1, 2, 1}, "constant": {1, 2, 2}, "plateau": {1, 2, 0.5}} {
		o := Options{LearningRate: 2, Warmup: 100, Schedule: schedule, Decay: 0.5}
		plateaus := curve{{DevLoss: 3}, {DevLoss: 2}, {DevLoss: 2.5}, {DevLoss: 2.2}, {DevLoss: 1}}.plateaus()
		if got := []float64{o.rate(50, 0), o.rate(100, 0), o.rate(400, plateaus)}; !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", schedule, got, want)
		}
	}
}

func TestTextAppendedLastReachesSubwordsAndTheFirstBatch(t *testing.T) {
	training := toyTraining(t, 1)
	const noise = "xylophon"
	_, sources, targets := numbers(t, 3000, 1)
	appended := slices.Repeat([]string{noise}, 1000)
	check(t, errors.Join(corpus.WriteLines(training.Train.Source, append(sources, appended...)), corpus.WriteLines(training.Train.Target, append(targets, appended...))))
	var err error
	training.Vocabularies, err = LearnVocabularies(t.Context(), training.Train, training.Options.Vocabulary, 1)
	check(t, err)
	ids := training.Vocabularies.newEncoder().source(noise)
	data, err := training.encodeCorpus(t.Context(), training.Train, nil, nil)
	check(t, err)
	first, err := data.load(data.shuffled(rand.New(rand.NewPCG(1, 1)))[:200])
	check(t, errors.Join(err, data.close()))
	noisy := slices.DeleteFunc(first.Sources, func(source []int32) bool { return !slices.Equal(source, ids) })
	if len(ids) != 1 || len(noisy) < 30 || len(noisy) > 70 {
		t.Errorf("the word has %d pieces, and is in %d of the first 200 pairs", len(ids), len(noisy))
	}
}

func TestPresetsAreValidAndTrainWhenNarrowed(t *testing.T) {
	for _, o := range []Options{Micro(), Tiny(), Base(), Flores(), RNNTiny(), RNNAdapt(), RNNNoise()} {
		check(t, o.Check())
		training := toyTraining(t, 1)
		training.Train, _, _ = numbers(t, 20, 1)
		o.Width, o.FeedForward, o.Hidden, o.Epochs = 16, 16, 16, 1
		vocabularies, err := LearnVocabularies(t.Context(), training.Train, o.Vocabulary, 1)
		check(t, err)
		training.Options, training.Vocabularies = o, vocabularies
		if best := translate(t, train(t, training), 1, 1, "eins")[0][0]; best.Text == "" || !finite(best.Score) {
			t.Errorf("%+v gives %+v", o, best)
		}
	}
}

func TestAnInterruptedTrainingResumesToTheSameModel(t *testing.T) {
	for _, kind := range []string{"transformer", "rnn"} {
		t.Run(kind, func(t *testing.T) { testResuming(t, kind) })
	}
}

func testResuming(t *testing.T, kind string) {
	whole, broken := toyTraining(t, 3), toyTraining(t, 2)
	whole.Options.Kind, whole.Options.Keep, broken.Options.Kind, broken.Options.Keep = kind, 3, kind, 3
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

	broken.Options.Epochs = 3 // which has no bearing on the updates so far
	changed := broken
	changed.Options.Dropout = 0.5
	if err := Train(t.Context(), changed); err == nil || !strings.Contains(err.Error(), `dropout was "0.05" and is "0.5"`) {
		t.Errorf("resuming with other options: %v", err)
	}
	changed.Options, changed.Progress = broken.Options, nil
	changed.Train, _, _ = numbers(t, 600, 5)
	if err := Train(t.Context(), changed); err == nil || !strings.Contains(err.Error(), "train was") {
		t.Errorf("resuming with another corpus: %v", err)
	}
	if !sameWeights(train(t, broken), want) {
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
	training.Options.Patience, training.Options.PatienceUpdates, training.Options.Validate = 1, 12, "loss"
	stopped := train(t, training)
	curve, err := corpus.ReadLines(filepath.Join(training.Dir, curveFile))
	check(t, err)
	if len(curve) != 1+3 {
		t.Fatalf("want a header and 3 epochs: %q", curve)
	}
	if !sameWeights(stopped, train(t, toyTraining(t, 1))) {
		t.Error("the model is not that of the first epoch")
	}

	// Patience that was used up before an interruption stays used up.
	training.Dir, training.Scratch = t.TempDir(), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	training.Progress = func(_ string, done, _ int64) {
		if done == 25 { // in the third epoch
			cancel()
		}
	}
	if err := Train(ctx, training); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	resumed := train(t, training)
	if again, err := corpus.ReadLines(filepath.Join(training.Dir, curveFile)); err != nil || !slices.Equal(again, curve) || !sameWeights(resumed, stopped) {
		t.Errorf("a resumed training has other weights, or the curve %q", again)
	}
}

func TestFreezingTheOutputLayerHoldsATiedTable(t *testing.T) {
	child := toyTraining(t, 1)
	child.Parent, child.Options.Freeze = train(t, toyTraining(t, 1)), []string{"output"}
	tuned := train(t, child)
	for prefix, frozen := range map[string]bool{"output": true, "embeddings": true, "decoder": false} {
		if slices.Equal(weightsOf(tuned, prefix), weightsOf(child.Parent, prefix)) != frozen {
			t.Errorf("%s: want frozen = %t", prefix, frozen)
		}
	}
}

func TestTrainingFailsClearly(t *testing.T) {
	for want, spoil := range map[string]func(*Training){
		"not finite at update":    func(tr *Training) { tr.Options.LearningRate = math.MaxFloat32 },
		"have no pair":            func(tr *Training) { check(t, corpus.WriteLines(tr.Train.Target, make([]string, 600))) },
		"multiple of the 5":       func(tr *Training) { tr.Options.Heads = 5 },
		"has the weight 0":        func(tr *Training) { tr.Weights = make([]float32, 600) },
		"at most 4096":            func(tr *Training) { tr.Options.MaxLength = 1 << 16 },
		"the limit is":            func(tr *Training) { tr.Options.Width, tr.Options.FeedForward = 32768, 32768 },
		"3 weights for 600 pairs": func(tr *Training) { tr.Weights = []float32{1, 1, 1} },
		`no part "encode"`:        func(tr *Training) { tr.Options.Freeze = []string{"encode"} },
	} {
		training := toyTraining(t, 1)
		spoil(&training)
		if err := Train(t.Context(), training); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBatchesCoverTheCorpusWithinTheirLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	d := new(dataset)
	for i := range 500 {
		d.pairs = append(d.pairs, record{int64(i), 1 + uint16(random.IntN(90)), 1 + uint16(random.IntN(30)), 1, 0})
	}
	for _, limit := range []int{1, 25, 1000, 100000} {
		seen := map[record]bool{}
		batches := divide(d.shuffled(random), limit, 40)
		for _, pairs := range batches {
			source, target := 0, 0
			for _, p := range pairs {
				seen[p], source, target = true, source+int(p.source)+1, target+int(p.target)+1
			}
			if len(pairs) > 1 && (target > limit || source > 2*limit || len(pairs) > 40) {
				t.Errorf("limit %d: a batch of %d and %d pieces", limit, source, target)
			}
		}
		if len(seen) != len(d.pairs) || len(slices.Concat(batches...)) != len(d.pairs) {
			t.Errorf("limit %d: pairs were lost or repeated", limit)
		}
	}
}
