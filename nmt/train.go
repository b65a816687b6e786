package nmt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Training describes a model to train.
type Training struct {
	Options                        Options
	Vocabulary                     *subword.Model
	SourceLanguage, TargetLanguage string
	Train                          corpus.Parallel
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
	model      *Model // but for its weights
	data       *dataset
	dev        *devSet // nil without one
	optimiser  *adam
	loss       *lossGraph
	state      trainingState
	best       []float32 // the weights that validation picked
	checkpoint time.Time // when the last was written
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
	o := t.Options
	if err := o.Check(); err != nil {
		return err
	}
	if min(o.BatchTokens, o.MaxLength, o.Warmup, o.Epochs, o.ValidateEvery, o.Patience) < 1 {
		return errors.New("batch_tokens, max_length, warmup, epochs, validate_every and patience must be at least 1")
	}
	backend, err := cpu.New(o.Kernels, t.Threads)
	if err != nil {
		return err
	}
	tr := &trainer{Training: t, backend: backend, checkpoint: time.Now()}
	tr.data, err = encodeCorpus(ctx, t.Train, t.Vocabulary, o.MaxLength, t.Threads(), filepath.Join(t.Scratch, "train.ids"), t.Log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tr.data.close()) }()
	if t.Dev != (corpus.Parallel{}) {
		if tr.dev, err = readDevSet(ctx, t); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, tr.dev.close()) }()
	}
	if err := tr.start(); err != nil {
		return err
	}
	t.Log.Info("training", "pairs", len(tr.data.pairs), "parameters", tr.model.transformer.size, "kernels", backend.InstructionSet())
	if err := tr.run(ctx); errors.Is(err, context.Canceled) {
		return errors.Join(err, tr.save())
	} else if err != nil {
		return err
	}
	return tr.finish()
}

func (t *trainer) random(stream uint64, index int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(t.Options.Seed), stream|uint64(index)))
}

// start builds the model and its graph, and takes up a checkpoint if there is one.
func (t *trainer) start() (err error) {
	o := t.Options
	t.model = newModel(description{modelFormat, o.Architecture, t.SourceLanguage, t.data.longestSource}, t.Vocabulary)
	model := t.model.transformer
	t.optimiser = newAdam(t.backend, model.initialWeights(t.random(initialisationStream, 0)), o)
	t.loss, err = newLossGraph(t.backend, model, network{
		values: model.views(t.optimiser.Weights), grads: model.views(t.optimiser.Grad),
		encodings: model.encodings(t.backend, o.MaxLength+1), dropout: float32(o.Dropout),
	}, float32(o.LabelSmoothing))
	if err != nil {
		return err
	}
	return t.resume()
}

// run trains from t.state on. Cancelling ctx leaves a state from which it can go on.
func (t *trainer) run(ctx context.Context) error {
	o, s := t.Options, &t.state
	for ; s.Epoch < o.Epochs; s.Epoch, s.Batch = s.Epoch+1, 0 {
		batches := t.data.plan(o.BatchTokens, t.random(shuffleStream, s.Epoch))
		for {
			if s.Tokens > 0 && (s.Batch == len(batches) || s.Batch%o.ValidateEvery == 0) {
				if err := t.validate(ctx); err != nil {
					return err
				}
				if t.dev != nil && s.Curve.stalled(o.Validate) >= o.Patience {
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
	b, err := t.data.load(pairs)
	if err != nil {
		return err
	}
	s := &t.state
	t.loss.Seed.SetInts([]int32{t.random(dropoutStream, s.Updates).Int32()}, 1)
	nll, err := t.loss.run(b)
	if err != nil {
		return err
	}
	s.Batch, s.Updates, s.NLL, s.Tokens = s.Batch+1, s.Updates+1, s.NLL+nll, s.Tokens+len(b.gold)
	if !finite(nll) {
		return t.diverged()
	}
	t.optimiser.step(s.Updates)
	if time.Since(t.checkpoint) > checkpointInterval {
		return t.save()
	}
	return nil
}

func (t *trainer) diverged() error {
	return fmt.Errorf("the loss is not finite at update %d: lower learning_rate or raise warmup", t.state.Updates)
}

// finish writes the model.
func (t *trainer) finish() error {
	t.model.weights = t.best
	if t.dev == nil {
		t.model.weights = download(t.backend, t.optimiser.Average)
	} else {
		picked := t.state.Curve[t.state.Curve.best(t.Options.Validate)]
		t.Log.Info("keeping the best model", "epoch", picked.Epoch, "update", picked.Updates)
	}
	return errors.Join(t.model.save(t.Dir), t.state.Curve.write(filepath.Join(t.Dir, curveFile), t.dev != nil))
}
