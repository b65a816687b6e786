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
	"reflect"
	"slices"
	"time"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// Training describes a model to train.
type Training struct {
	Options      Options
	Vocabularies Vocabularies
	// Parent, if not nil, gives the first weights. Its architecture and vocabularies replace those above.
	Parent *Model
	Losses []Term

	SourceLanguage, TargetLanguage string
	Train                          corpus.Parallel
	Weights                        []float32       // of the loss of each pair of Train; nil means 1
	Dev                            corpus.Parallel // if left out, training runs all its epochs and keeps the last model

	// Dir receives the model. Scratch holds temporary files and a checkpoint, from which the same
	// training resumes after an interruption. Both folders must exist.
	Dir, Scratch string

	Device   kernel.Device // nil means the processor
	Threads  func() int    // asked often, so that the share may change; nil means every core
	Log      *slog.Logger
	Progress progress.Func
}

// The uses of the seed. Each draws from a stream of its own for each epoch or update.
const (
	initialisationStream uint64 = iota << 56
	shuffleStream
	dropoutStream
	paraphraseStream
	fisherStream
)

type trainer struct {
	Training
	backend    kernel.Backend
	network    *network.Network
	model      *Model // but for its members
	data       *dataset
	dev        *devSet // nil without one
	optimiser  *optimiser
	student    *network.Bound
	objective  *objective
	state      trainingState
	unsettled  func() network.Outcome // of the last update, until it has been counted
	best       map[int][]float32      // the weights at the points of the curve that are worth keeping
	checkpoint struct {               // the last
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
	Plugins      [][]byte // the states of the losses that are plugins
}

// newTrainer checks a training, and builds its model and its objective.
func newTrainer(ctx context.Context, t Training) (tr *trainer, err error) {
	if t.Threads == nil {
		t.Threads = func() int { return parallel.Threads(0) }
	}
	t.Log = cmp.Or(t.Log, slog.New(slog.DiscardHandler))
	if t.Parent != nil {
		if len(t.Parent.Members) > 1 {
			return nil, errors.New("training cannot start from an ensemble: use one of its members, or their interpolation")
		}
		t.Options.Architecture, t.Vocabularies = t.Parent.Members[0].Architecture, t.Parent.Vocabularies
		t.Options.Vocabulary = VocabularyOptions{Joint: true} // as far as Check cares
	}
	if err := t.Options.check(t.Device != nil); err != nil {
		return nil, err
	}
	tr = &trainer{Training: t, best: map[int][]float32{}}
	if tr.backend, err = newBackend(t.Device, t.Options.Kernels, t.Options.Precision, t.Threads); err != nil {
		return nil, err
	}
	if err := tr.build(); err != nil {
		return nil, err
	}
	tr.objective, err = tr.newObjective(ctx)
	return tr, err
}

// Train trains a model and writes it to the training's Dir.
func Train(ctx context.Context, training Training) (err error) {
	defer catch(&err, "raise accumulate, or lower batch_tokens or max_length")
	t, err := newTrainer(ctx, training)
	if err != nil {
		return err
	}
	defer t.objective.close()
	if t.data, err = t.encodeCorpus(ctx, t.Train, t.Weights, t.Log); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.data.close()) }()
	t.model.LongestSource = max(t.model.LongestSource, t.data.longestSource)
	if t.Dev != (corpus.Parallel{}) {
		if t.dev, err = t.readDevSet(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, t.dev.close()) }()
	}
	if err := t.resume(); err != nil {
		return err
	}
	if err := t.objective.start(context.WithoutCancel(ctx), t.state.Plugins); err != nil {
		return err
	}
	t.Log.Info("training", "pairs", len(t.data.pairs), "parameters", t.network.Size(), "kernels", fmt.Sprint(t.backend))
	if err := t.run(ctx); errors.Is(err, context.Canceled) {
		return errors.Join(err, t.save())
	} else if err != nil {
		return err
	}
	return t.finish(ctx)
}

func (t *trainer) random(stream uint64, index int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(t.Options.Seed), stream|uint64(index)))
}

// build makes the network and its first weights.
func (t *trainer) build() (err error) {
	o := t.Options
	t.model = &Model{Vocabularies: t.Vocabularies, SourceLanguage: t.SourceLanguage, device: t.Device}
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
	t.student = t.network.Trainable(t.backend, weights, t.optimiser.Grad, o.MaxLength+1)
	return nil
}

// run trains from t.state on. Cancelling ctx leaves a state from which it can go on.
func (t *trainer) run(ctx context.Context) error {
	o, s := t.Options, &t.state
	for ; s.Epoch < o.Epochs; s.Epoch, s.Batch = s.Epoch+1, 0 {
		batches := t.batches(s.Epoch)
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

// batches returns an epoch's batches. Packed ones gain nothing from sorting by length, except that on a
// device a recurrence takes as long as its longest sentence.
func (t *trainer) batches(epoch int) [][]record {
	o, random := t.Options, t.random(shuffleStream, epoch)
	pairs := t.data.shuffled(random)
	if t.Device == nil || o.Kind != network.RNN {
		return divide(pairs, o.BatchTokens, o.BatchSentences)
	}
	slices.SortStableFunc(pairs, func(a, b record) int { return cmp.Compare(max(a.source, a.target), max(b.source, b.target)) })
	batches := divide(pairs, o.BatchTokens, o.BatchSentences)
	random.Shuffle(len(batches), reflect.Swapper(batches))
	return batches
}

func (t *trainer) update(ctx context.Context, pairs []record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	o, s := t.Options, &t.state
	batch, err := t.data.load(pairs)
	if err != nil {
		return err
	}
	// An update is not cut short, so that the state is always fit to be saved.
	outcome, rows, err := t.objective.differentiate(context.WithoutCancel(ctx), batch, s.Updates)
	if err == nil {
		t.optimiser.step(s.Updates+1, o.rate(s.Updates+1, s.Curve.plateaus()))
	}
	// The update before is counted only now, so that a device has this one to work on while the next is prepared.
	if err := cmp.Or(t.settle(), err); err != nil {
		return err
	}
	s.Batch, s.Updates, s.Tokens, t.unsettled = s.Batch+1, s.Updates+1, s.Tokens+rows, outcome
	if time.Since(t.checkpoint.time).Seconds() >= o.CheckpointSeconds {
		return t.save()
	}
	return nil
}

// settle counts the outcome of the last update.
func (t *trainer) settle() error {
	if t.unsettled == nil {
		return nil
	}
	outcome := t.unsettled()
	if t.unsettled, t.state.NLL = nil, t.state.NLL+outcome.NLL; !finite(outcome.Loss) || !finite(t.state.NLL) {
		return t.diverged()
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
	if err = t.model.learnCorpus(t.Train, t.Parent); err != nil {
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
