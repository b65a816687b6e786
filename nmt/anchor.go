package nmt

// Thompson et al., "Overcoming Catastrophic Forgetting During Domain Adaptation of Neural Machine Translation" (2019).

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

func (a Anchor) join(ctx context.Context, o *objective, weight float64) error {
	elastic := a.Corpus != corpus.Parallel{}
	switch {
	case o.Parent == nil:
		return &network.SettingError{Key: "loss", Reason: "a penalty on leaving the parent's weights needs init"}
	case !(a.Lambda >= 0) || !finite(a.Lambda):
		return &network.SettingError{Key: "loss.lambda", Reason: "must be 0 or more"}
	case elastic && a.Batches < 1:
		return &network.SettingError{Key: "loss.batches", Reason: "must be at least 1"}
	}
	o.settings = append(o.settings, fmt.Sprint(a.Lambda, a.Batches))
	if weight*a.Lambda == 0 {
		return nil
	}
	penalty := kernel.Penalty{
		Weights: o.optimiser.Weights, Grad: o.optimiser.Grad, Anchor: o.network.Upload(o.backend, o.Parent.Members[0].Tensors),
		Scale: float32(weight * a.Lambda), Loss: kernel.New(o.backend, kernel.Float32, 1, 1),
	}
	if elastic {
		fisher, err := a.fisher(ctx, o)
		if err != nil {
			return err
		}
		penalty.Importance = kernel.Upload(o.backend, fisher, len(fisher))
	}
	o.penalties = append(o.penalties, penalty)
	return nil
}

// fisher returns the mean squared gradient of random batches of the corpus, or of all if it has fewer.
// Their loss is plain NLL, normalised as in training. The weights must still be the parent's.
func (a Anchor) fisher(ctx context.Context, o *objective) (fisher []float32, err error) {
	data, err := o.encodeCorpus(ctx, a.Corpus, nil, o.Log.With("from", "the Fisher information"))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, data.close()) }()
	o.settings = append(o.settings, fmt.Sprintf("%08x", data.checksum))
	plain := &objective{trainer: o.trainer, nll: 1}
	if plain.loss, err = network.NewLoss(o.backend, o.student, network.Objective{}); err != nil {
		return nil, err
	}
	batches := divide(data.shuffled(o.random(fisherStream, 0)), o.Options.BatchTokens, o.Options.BatchSentences)
	batches = batches[:min(len(batches), a.Batches)]
	fisher = make([]float32, o.network.Size())
	grad := slices.Clone(fisher)
	for i, pairs := range batches {
		batch, err := data.load(pairs)
		if err == nil {
			_, _, err = plain.differentiate(ctx, batch, 0)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		o.backend.Fetch(grad, o.optimiser.Grad)()
		o.backend.Zero(o.optimiser.Grad)
		for j, g := range grad {
			fisher[j] += g * g / float32(len(batches))
		}
		o.Progress.Report("Fisher information", int64(i+1), int64(len(batches)))
	}
	return fisher, nil
}
