package nmt

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/testbed"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// untrained returns a model with random weights, whose sentences end soon.
func untrained(t *testing.T, a network.Architecture, v Vocabularies, seed uint64) *Model {
	n, err := network.New(a, v.Source.Size(), v.Target.Size())
	check(t, err)
	tensors := n.Split(n.InitialWeights(rand.New(rand.NewPCG(seed, 0))))
	tensors["output.bias"].Data[subword.EOS] = 4
	return &Model{Vocabularies: v, SourceLanguage: "de", LongestSource: 50, Members: []Member{{n, tensors}}}
}

// logProbs returns a model's distribution at each row of a pair, in float64.
func logProbs(t *testing.T, m *Model, source, target []int32) (rows [][]float64) {
	logits, err := m.Logits(source, target)
	check(t, err)
	for row := range slices.Chunk(logits, m.Vocabularies.Target.Size()) {
		rows = append(rows, logSoftmax(row, 0, 0))
	}
	return rows
}

// logSoftmax moves one logit first.
func logSoftmax[T float32 | float64](logits []T, moved int, by float64) (out []float64) {
	for _, z := range logits {
		out = append(out, float64(z))
	}
	out[moved] += by
	sum := 0.0
	for _, z := range out {
		sum += math.Exp(z)
	}
	for i, normaliser := 0, math.Log(sum); i < len(out); i++ {
		out[i] -= normaliser
	}
	return out
}

func crossEntropy(target, model []float64) (loss float64) {
	for v, logQ := range target {
		loss -= math.Exp(logQ) * model[v]
	}
	return loss
}

// localLoss is a plugin in this process.
type localLoss struct {
	network.Chunk
	vocabulary               int
	logits, entropy, teacher bool
	compute                  func(l *localLoss)
	calls                    int // its state
}

type localSession struct{ *localLoss }

func (l localLoss) plugin(penalty bool, teacher *Model) Plugin {
	return Plugin{Penalty: penalty, Teacher: teacher, Start: func(_ context.Context, vocabulary []string, state []byte) (Session, error) {
		started := l
		started.vocabulary, started.teacher = len(vocabulary), teacher != nil
		started.calls, _ = strconv.Atoi(string(state))
		return localSession{&started}, nil
	}}
}

func (s localSession) Chunk(rows, _ int) (network.Chunk, error) {
	floats := func(wanted bool, cols int) []float32 {
		return map[bool][]float32{true: make([]float32, rows*cols)}[wanted]
	}
	s.localLoss.Chunk = network.Chunk{
		Tokens: make([]int32, rows), Positions: make([]int32, rows), Sentences: make([]int32, rows),
		LogProbs: floats(true, 1), Losses: floats(true, 1), DLogProbs: floats(true, 1), TeacherLogProbs: floats(s.teacher, 1),
		Entropies: floats(s.entropy, 1), DEntropies: floats(s.entropy, 1), Logits: floats(s.logits, s.vocabulary),
	}
	return s.localLoss.Chunk, nil
}

func (s localSession) Compute() error         { s.calls++; s.compute(s.localLoss); return nil }
func (s localSession) State() ([]byte, error) { return []byte(strconv.Itoa(s.calls)), nil }
func (s localSession) Close()                 {}

// row is what a formula sees of one target piece.
type row struct {
	model, teacher, paraphraser []float64 // log-probabilities; the last is nil for a reference
	gold                        int32
	pair, position              int
}

func (r row) uniform() float64 { return -sum(r.model) / float64(len(r.model)) }
func (r row) nll() float64     { return -0.9*r.model[r.gold] + 0.1*r.uniform() }

func TestLossesMatchTheirFormulas(t *testing.T) {
	for _, kind := range []string{network.Transformer, network.RNN} {
		base := toyTraining(t, 1)
		base.Options.Kind, base.Options.Dropout, base.Options.Precision, base.Options.Accumulate = kind, 0, "fp32", 2
		base.Parent = untrained(t, base.Options.Architecture, base.Vocabularies, 1)

		// The teachers have the other architecture, and their own source vocabulary.
		other := base.Options.Architecture
		other.Kind, other.Tie = map[string]string{network.RNN: network.Transformer, network.Transformer: network.RNN}[kind], "target"
		small, err := LearnVocabularies(t.Context(), base.Train, VocabularyOptions{Kind: "bpe", Size: 262, Joint: true}, 1)
		check(t, err)
		vocabularies := Vocabularies{small.Source, base.Vocabularies.Target}
		teacher, paraphraser := untrained(t, other, vocabularies, 2), untrained(t, other, vocabularies, 3)
		smrt := func(sample, distribution bool) SMRT {
			return SMRT{paraphraser, SMRTOptions{Probability: 0.6, Sample: sample, TopK: 100, Distribution: distribution}}
		}
		smrtFormula := func(r row) float64 {
			if r.paraphraser == nil {
				return r.nll()
			}
			return crossEntropy(r.paraphraser, r.model)
		}
		perToken := localLoss{entropy: true, compute: func(l *localLoss) {
			for i, logProb := range l.LogProbs {
				scale := l.TeacherLogProbs[i] / float32(l.Positions[i]+l.Sentences[i]+1)
				l.Losses[i], l.DLogProbs[i], l.DEntropies[i] = scale*logProb-l.Entropies[i], scale, -1
			}
		}}
		squared := localLoss{compute: func(l *localLoss) {
			for i, logProb := range l.LogProbs {
				l.Losses[i], l.DLogProbs[i] = logProb*logProb, 2*logProb
			}
		}}
		onLogits := localLoss{logits: true, compute: func(l *localLoss) { // the probability of the end mark
			for i := range l.Tokens {
				logits := l.Logits[i*l.vocabulary:][:l.vocabulary]
				logP := logSoftmax(logits, 0, 0)
				l.Losses[i] = float32(math.Exp(logP[subword.EOS]))
				for v := range logits {
					logits[v] = -l.Losses[i] * float32(math.Exp(logP[v]))
				}
				logits[subword.EOS] += l.Losses[i]
			}
		}}
		for name, c := range map[string]struct {
			terms   []Term
			formula func(row) float64
		}{
			"nll":                   {nil, row.nll},
			"regularized":           {[]Term{{Regularized{teacher, 0.3}, 1}}, func(r row) float64 { return 0.7*r.nll() + 0.3*crossEntropy(r.teacher, r.model) }},
			"smrt":                  {[]Term{{smrt(true, true), 1}}, smrtFormula},
			"smrt, greedy":          {[]Term{{smrt(false, true), 1}}, smrtFormula},
			"smrt, no distribution": {[]Term{{smrt(true, false), 1}}, row.nll},
			"per token": {[]Term{{perToken.plugin(false, teacher), 2}}, func(r row) float64 {
				return 2 * (0.9*(r.teacher[r.gold]/float64(r.position+r.pair+1)*r.model[r.gold]-crossEntropy(r.model, r.model)) + 0.1*r.uniform())
			}},
			"on log-probabilities alone": {[]Term{{squared.plugin(false, nil), 1}}, func(r row) float64 {
				return 0.9*r.model[r.gold]*r.model[r.gold] + 0.1*r.uniform()
			}},
			"a penalty on logits": {[]Term{{onLogits.plugin(true, nil), 3}}, func(r row) float64 { return r.nll() + 3*math.Exp(r.model[subword.EOS]) }},
			"a mixture": {[]Term{{smrt(true, true), 0.5}, {Regularized{teacher, 1}, 0.2}, {NLL{}, 0.3}, {onLogits.plugin(true, nil), 1}}, func(r row) float64 {
				return 0.5*smrtFormula(r) + 0.2*crossEntropy(r.teacher, r.model) + 0.3*r.nll() + math.Exp(r.model[subword.EOS])
			}},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				training := base
				training.Losses = c.terms
				checkFormula(t, training, teacher, paraphraser, c.formula)
			})
		}
	}
}

// checkFormula compares the loss of a batch, and its gradient by the output bias, with a formula's.
func checkFormula(t *testing.T, training Training, teacher, paraphraser *Model, formula func(row) float64) {
	training.Device = testbed.Device(t)
	tr, err := newTrainer(t.Context(), training)
	check(t, err)
	check(t, tr.objective.start(t.Context(), nil))
	_, sources, targets := numbers(t, 5, 4)
	batch, spell := network.Batch{Weights: []float32{1, 0.5, 2, 1.5, 3}, Numbers: []int32{0, 1, 2, 3, 4}}, training.Vocabularies.newEncoder()
	for i := range sources {
		batch.Sources, batch.Targets = append(batch.Sources, spell.source(sources[i])), append(batch.Targets, spell.target(targets[i]))
	}
	wait, rows, err := tr.objective.differentiate(t.Context(), batch, 7)
	check(t, err)
	outcome := wait()

	seen, paraphrased := batch, 0
	if s := tr.objective.smrt; s != nil {
		var references [][]int32
		seen, references, err = s.paraphrase(t.Context(), batch, tr.random(paraphraseStream, 7))
		check(t, err)
		if paraphrased = len(references); paraphrased == 0 || paraphrased == len(sources) {
			t.Fatalf("%d of %d pairs are paraphrased, and the test needs both kinds", paraphrased, len(sources))
		}
	}
	got := tr.network.Split(kernel.Download(tr.backend, tr.optimiser.Grad))["output.bias"].Data
	loss, gradient := 0.0, map[int]float64{0: 0, 9: 0, len(got) - 1: 0, int(seen.Targets[0][0]): 0, int(seen.Targets[4][0]): 0}
	for i, target := range seen.Targets {
		pair, theirs := seen.Numbers[i], teacher.Vocabularies.newEncoder()
		taught, rewritten := logProbs(t, teacher, theirs.source(sources[pair]), target), logProbs(t, paraphraser, theirs.source(targets[pair]), target)
		for j, model := range logProbs(t, training.Parent, batch.Sources[pair], target) {
			r := row{model: model, teacher: taught[j], gold: append(slices.Clone(target), subword.EOS)[j], pair: int(pair), position: j}
			if i < paraphrased {
				r.paraphraser = rewritten[j]
			}
			weight := float64(batch.Weights[pair]) / float64(rows)
			loss += weight * formula(r)
			for v := range gradient {
				for _, step := range []float64{1e-5, -1e-5} {
					r.model = logSoftmax(model, v, step)
					gradient[v] += weight * formula(r) / (2 * step)
				}
			}
		}
	}
	if math.Abs(outcome.Loss-loss) > 1e-5*math.Abs(loss) {
		t.Errorf("the loss is %.7f, and by the formula %.7f", outcome.Loss, loss)
	}
	for v, want := range gradient {
		if math.Abs(float64(got[v])-want) > 1e-7+1e-4*math.Abs(want) {
			t.Errorf("the derivative by bias %d is %.8f, and by the formula %.8f", v, got[v], want)
		}
	}
}

func TestAnchorsMatchTheirFormula(t *testing.T) {
	training := toyTraining(t, 1)
	training.Options.Precision, training.Options.Dropout, training.Options.LabelSmoothing, training.Options.BatchSentences = "fp32", 0, 0, 1
	training.Parent = untrained(t, training.Options.Architecture, training.Vocabularies, 1)
	general, sources, targets := numbers(t, 3, 5)
	spell := training.Vocabularies.newEncoder()
	// run moves the weights, and returns them with the loss of a pair and its gradient.
	run := func(pair int, move float32, terms ...Term) (weights []float32, loss float64, grad []float32) {
		training.Losses, training.Device = terms, testbed.Device(t)
		tr, err := newTrainer(t.Context(), training)
		check(t, err)
		tr.backend.Scale(tr.optimiser.Weights, 1+move)
		outcome, _, err := tr.objective.differentiate(t.Context(), network.Batch{
			Sources: [][]int32{spell.source(sources[pair])}, Targets: [][]int32{spell.target(targets[pair])}, Weights: []float32{1}, Numbers: []int32{0},
		}, 0)
		check(t, err)
		return kernel.Download(tr.backend, tr.optimiser.Weights), outcome().Loss, kernel.Download(tr.backend, tr.optimiser.Grad)
	}
	parent, _, _ := run(0, 0)
	fisher := make([]float64, len(parent))
	for pair := range sources {
		_, _, grad := run(pair, 0)
		for i, g := range grad {
			fisher[i] += float64(g) * float64(g) / 3
		}
	}
	weights, plainLoss, plainGrad := run(0, 0.1)
	for _, c := range []struct {
		corpus     corpus.Parallel
		importance []float64
	}{{corpus.Parallel{}, slices.Repeat([]float64{1}, len(parent))}, {general, fisher}} {
		_, loss, grad := run(0, 0.1, Term{Anchor{Lambda: 4, Corpus: c.corpus, Batches: 200}, 0.5})
		want := plainLoss
		for i, f := range c.importance {
			drift := float64(weights[i]) - float64(parent[i])
			want += 2 * f * drift * drift
			if want := float64(plainGrad[i]) + 4*f*drift; math.Abs(float64(grad[i])-want) > 1e-6+1e-5*math.Abs(want) {
				t.Fatalf("derivative %d is %g, and by the formula %g", i, grad[i], want)
			}
		}
		if math.Abs(loss-want) > 1e-5*want || want-plainLoss < 1e-3 {
			t.Errorf("the loss is %g, and by the formula %g, of which %g is NLL", loss, want, plainLoss)
		}
	}
}

func TestAlphaZeroIsPlainContinuedTraining(t *testing.T) {
	parent := train(t, toyTraining(t, 1))
	continued := func(terms ...Term) *Model {
		training := toyTraining(t, 1)
		training.Parent, training.Losses = parent, terms
		return train(t, training)
	}
	plain := continued()
	if !sameWeights(plain, continued(Term{Regularized{parent, 0}, 1})) {
		t.Error("alpha = 0 changes the weights")
	}
	if sameWeights(plain, continued(Term{Regularized{parent, 0.01}, 1})) {
		t.Error("alpha = 0.01 changes nothing")
	}
}

func TestParaphrasesAreFreshUnlessGreedy(t *testing.T) {
	training := toyTraining(t, 1)
	paraphraser := untrained(t, training.Options.Architecture, training.Vocabularies, 1)
	paraphraser.Members[0].Tensors["output.bias"].Data[subword.EOS] = 6
	batch := network.Batch{Sources: [][]int32{{300}}, Targets: [][]int32{training.Vocabularies.newEncoder().target("one two three")}, Weights: []float32{1}, Numbers: []int32{0}}
	for _, sample := range []bool{true, false} {
		training.Losses = []Term{{SMRT{paraphraser, SMRTOptions{Probability: 0.5, Sample: sample, TopK: 100}}, 1}}
		tr, err := newTrainer(t.Context(), training)
		check(t, err)
		distinct, paraphrased := map[string]bool{}, 0
		for update := range 200 {
			out, references, err := tr.objective.smrt.paraphrase(t.Context(), batch, tr.random(paraphraseStream, update))
			check(t, err)
			if len(references) > 0 {
				distinct[training.Vocabularies.Target.Decode(out.Targets[0])], paraphrased = true, paraphrased+1
			}
		}
		if paraphrased < 80 || paraphrased > 120 || sample && len(distinct) < 20 || !sample && len(distinct) != 1 {
			t.Errorf("sample = %v: %d of 200 are paraphrased, in %d ways", sample, paraphrased, len(distinct))
		}
	}
}

func TestLossesResumeExactly(t *testing.T) {
	parent := train(t, toyTraining(t, 1))
	fading := localLoss{compute: func(l *localLoss) {
		for i, logProb := range l.LogProbs {
			l.Losses[i], l.DLogProbs[i] = -logProb/float32(l.calls), -1/float32(l.calls)
		}
	}}
	setUp := func() Training {
		training := toyTraining(t, 1)
		training.Parent, training.Losses = parent, []Term{
			{SMRT{parent, DefaultSMRTOptions()}, 1}, {fading.plugin(false, nil), 1}, {Anchor{Lambda: 1, Corpus: training.Dev, Batches: 2}, 1},
		}
		return training
	}
	broken := setUp()
	ctx, cancel := context.WithCancel(t.Context())
	broken.Progress = func(stage string, done, _ int64) {
		if stage == "updates" && done == 4 {
			cancel()
		}
	}
	if err := Train(ctx, broken); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	changed := broken
	changed.Losses = broken.Losses[1:]
	if err := Train(t.Context(), changed); err == nil || !strings.Contains(err.Error(), "loss was") {
		t.Errorf("resuming with another loss: %v", err)
	}
	if !sameWeights(train(t, setUp()), train(t, broken)) {
		t.Error("the resumed training has other weights")
	}
}

func TestBadLossesAreRefused(t *testing.T) {
	training := toyTraining(t, 1)
	small, err := LearnVocabularies(t.Context(), training.Train, VocabularyOptions{Kind: "bpe", Size: 262, Joint: true}, 1)
	check(t, err)
	fitting, stranger := untrained(t, training.Options.Architecture, training.Vocabularies, 1), untrained(t, training.Options.Architecture, small, 1)
	for _, c := range []struct {
		loss Loss
		want string
	}{
		{Regularized{stranger, 0}, "vocab.target"}, {SMRT{stranger, DefaultSMRTOptions()}, "vocab.target"},
		{Regularized{fitting, 1.1}, "alpha"}, {Regularized{fitting, math.NaN()}, "alpha"}, {Anchor{Lambda: 1}, "init"},
	} {
		training.Losses = []Term{{c.loss, 1}}
		if err := Train(t.Context(), training); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: got %v, want a word on %s", c.loss, err, c.want)
		}
	}
}
