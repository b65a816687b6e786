package nmt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// Training describes a model to train.
type Training struct {
	Options      Options
	Vocabularies Vocabularies
	// Parent, if not nil, gives the first weights. Its architecture and vocabularies replace those above.
	Parent *Model

	SourceLanguage, TargetLanguage string
	Train                          corpus.Parallel
	Weights                        []float32       // of the loss of each pair of Train; nil means 1
	Dev                            corpus.Parallel // if left out, training runs all its epochs and keeps the last model

	// Dir receives the model. Scratch holds temporary files and a checkpoint, from which the same
	// training resumes after an interruption. Both folders must exist.
	Dir, Scratch string

	Threads  func() int // asked often, so that the share may change; nil means every core
	Log      *slog.Logger
	Progress progress.Func
}

// The uses of the seed. Each draws from a stream of its own for each epoch or update.
const (
	initialisationStream uint64 = iota << 56
	shuffleStream
	dropoutStream
)

type trainer struct {
	Training
	backend    kernel.Backend
	network    *network.Network
	model      *Model // but for its members
	data       *dataset
	dev        *devSet // nil without one
	optimiser  *optimiser
	loss       *network.Loss
	state      trainingState
	best       map[int][]float32 // the weights at the points of the curve that are worth keeping
	checkpoint struct {          // the last
		time    time.Time
		updates int
	}
}

// trainingState is what a checkpoint holds beside weights.
type trainingState struct {
	Epoch, Batch int // the next batch, both from 0
	Updates      int
	NLL          float64 // of the training batches since the last validation
	Tokens       int
	Curve        curve
}

// Train trains a model and writes it to t.Dir.
func Train(ctx context.Context, t Training) (err error) {
	if t.Threads == nil {
		t.Threads = func() int { return parallel.Threads(0) }
	}
	t.Log = cmp.Or(t.Log, slog.New(slog.DiscardHandler))
	if t.Parent != nil {
		if len(t.Parent.Members) > 1 {
			return errors.New("training cannot start from an ensemble")
		}
		t.Options.Architecture, t.Vocabularies = t.Parent.Members[0].Architecture, t.Parent.Vocabularies
		t.Options.Vocabulary = VocabularyOptions{Joint: true} // as far as Check cares
	}
	if err := t.Options.Check(); err != nil {
		return err
	}
	tr := &trainer{Training: t, best: map[int][]float32{}}
	if tr.backend, err = cpu.New(t.Options.Kernels, cpu.Precision(t.Options.Precision), t.Threads); err != nil {
		return err
	}
	if err := tr.build(); err != nil {
		return err
	}
	if tr.data, err = t.encodeCorpus(ctx, t.Train, t.Weights, filepath.Join(t.Scratch, "train.ids"), t.Log); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tr.data.close()) }()
	tr.model.LongestSource = max(tr.model.LongestSource, tr.data.longestSource)
	if t.Dev != (corpus.Parallel{}) {
		if tr.dev, err = t.readDevSet(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, tr.dev.close()) }()
	}
	if err := tr.resume(); err != nil {
		return err
	}
	t.Log.Info("training", "pairs", len(tr.data.pairs), "parameters", tr.network.Size(), "kernels", fmt.Sprint(tr.backend))
	if err := tr.run(ctx); errors.Is(err, context.Canceled) {
		return errors.Join(err, tr.save())
	} else if err != nil {
		return err
	}
	return tr.finish(ctx)
}

func (t *trainer) random(stream uint64, index int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(t.Options.Seed), stream|uint64(index)))
}

// build makes the network, its first weights and its graph.
func (t *trainer) build() (err error) {
	o := t.Options
	t.model = &Model{Vocabularies: t.Vocabularies, SourceLanguage: t.SourceLanguage}
	if t.network, err = network.New(o.Architecture, t.Vocabularies.Source.Size(), t.Vocabularies.Target.Size()); err != nil {
		return err
	}
	var weights kernel.Matrix
	if t.Parent != nil {
		weights, t.model.LongestSource = t.network.Upload(t.backend, t.Parent.Members[0].Tensors), t.Parent.LongestSource
	} else {
		weights = kernel.Upload(t.backend, t.network.InitialWeights(t.random(initialisationStream, 0)), t.network.Size())
	}
	if t.optimiser, err = newOptimiser(t.backend, t.network, weights, o); err != nil {
		return err
	}
	t.loss, err = network.NewLoss(t.backend, []*network.Bound{t.network.Trainable(t.backend, weights, t.optimiser.Grad, o.MaxLength+1)},
		network.Dropout{Units: float32(o.Dropout), Words: float32(o.WordDropout)}, float32(o.LabelSmoothing))
	return err
}

// run trains from t.state on. Cancelling ctx leaves a state from which it can go on.
func (t *trainer) run(ctx context.Context) error {
	o, s := t.Options, &t.state
	for ; s.Epoch < o.Epochs; s.Epoch, s.Batch = s.Epoch+1, 0 {
		batches := divide(t.data.shuffled(t.random(shuffleStream, s.Epoch)), o.BatchTokens, o.BatchSentences)
		for {
			if s.Tokens > 0 && (s.Batch == len(batches) || s.Batch%o.ValidateEvery == 0) {
				if err := t.validate(ctx); err != nil {
					return err
				}
				if t.dev != nil && s.Curve.stalled(o) {
					t.Log.Info("stopping early", "patience", o.Patience)
					return nil
				}
			}
			if s.Batch == len(batches) {
				break
			}
			if err := t.update(ctx, batches[s.Batch]); err != nil {
				return err
			}
			t.Progress.Report("updates", int64(s.Updates), int64(s.Updates-s.Batch+(o.Epochs-s.Epoch)*len(batches)))
		}
	}
	return nil
}

func (t *trainer) update(ctx context.Context, pairs []record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	o, s, rows := t.Options, &t.state, targetRows(pairs)
	divisor := rows
	if o.Normalize == "sentences" {
		divisor = len(pairs)
	}
	seeds := t.random(dropoutStream, s.Updates)
	for part := range slices.Chunk(pairs, (len(pairs)+o.Accumulate-1)/o.Accumulate) {
		batch, err := t.data.load(part)
		if err != nil {
			return err
		}
		for i := range batch.Weights {
			batch.Weights[i] /= float32(divisor)
		}
		logProbs, err := t.loss.Run(batch, seeds.Int32())
		if err != nil {
			return err
		}
		s.NLL -= sum(logProbs)
	}
	s.Batch, s.Updates, s.Tokens = s.Batch+1, s.Updates+1, s.Tokens+rows
	if !finite(s.NLL) {
		return t.diverged()
	}
	t.optimiser.step(s.Updates, o.rate(s.Updates, s.Curve.plateaus()))
	if time.Since(t.checkpoint.time) > checkpointInterval {
		return t.save()
	}
	return nil
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// finish writes the model.
func (t *trainer) finish(ctx context.Context) (err error) {
	var kept [][]float32
	for _, i := range t.keepers() {
		kept = append(kept, t.best[i])
		t.Log.Info("keeping the weights of", "epoch", t.state.Curve[i].Epoch, "update", t.state.Curve[i].Updates)
	}
	if t.Options.Combine != "ensemble" {
		kept = [][]float32{mean(kept)}
	}
	for _, weights := range kept {
		if !network.Finite(weights) {
			return t.diverged()
		}
		t.model.Members = append(t.model.Members, Member{t.network, t.network.Split(weights)})
	}
	if t.model.SingleSentences, err = singleSentences(t.Train.Source, t.SourceLanguage); err != nil {
		return err
	}
	if t.Options.Shortlist {
		run := align.Run{Threads: t.Threads(), Progress: t.Progress, TempDir: t.Scratch}
		if t.model.shortlist, err = learnShortlist(ctx, t.data, t.Vocabularies, run); err != nil {
			return err
		}
		if t.Parent != nil { // whose corpus had words that this one lacks
			t.model.shortlist = t.model.shortlist.union(t.Parent.shortlist)
		}
	}
	return errors.Join(t.model.Save(t.Dir), t.state.Curve.write(filepath.Join(t.Dir, curveFile), t.dev != nil))
}

func mean(vectors [][]float32) []float32 {
	out := make([]float32, len(vectors[0]))
	for i := range out {
		total := 0.0
		for _, v := range vectors {
			total += float64(v[i])
		}
		out[i] = float32(total / float64(len(vectors)))
	}
	return out
}
