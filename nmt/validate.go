package nmt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// devSet is the corpus that picks the model and stops training.
type devSet struct {
	*dataset
	sources    []string
	bleu       *eval.BLEU
	references []*eval.BLEUCounter

	// These run on the averaged weights, and keep their graphs and buffers from one validation to the next.
	average    *network.Bound
	scorer     *network.Scorer
	translator *Translator
}

// prepareValidation readies the dev set's models for the weights as they are now.
func (t *trainer) prepareValidation() (err error) {
	if t.dev.average != nil {
		t.dev.average.Refresh(t.backend)
		return nil
	}
	greedy := DefaultDecodeOptions()
	greedy.Beam, greedy.Split = 1, "long"
	t.dev.average = t.network.Constant(t.backend, t.optimiser.Average, max(t.Options.MaxLength+1, t.model.positions(greedy)))
	members := []*network.Bound{t.dev.average}
	t.dev.translator = t.model.translator(greedy, members, []kernel.Backend{t.backend})
	t.dev.scorer, err = network.NewScorer(t.backend, members)
	return err
}

func (t *Training) readDevSet(ctx context.Context) (*devSet, error) {
	dev := &devSet{bleu: eval.DefaultBLEU(t.TargetLanguage)}
	for pair, err := range t.Dev.Pairs() {
		if err != nil {
			return nil, err
		}
		dev.sources, dev.references = append(dev.sources, pair.Source), append(dev.references, dev.bleu.Prepare(pair.Target))
	}
	var err error
	dev.dataset, err = t.encodeCorpus(ctx, t.Dev, nil, t.Log.With("from", "the dev loss"))
	return dev, err
}

// validate adds a point to the learning curve, and keeps the weights if they are among the best so far.
func (t *trainer) validate(ctx context.Context) (err error) {
	if err := t.settle(); err != nil {
		return err
	}
	s := &t.state
	p := point{Epoch: s.Epoch + 1, Updates: s.Updates, TrainLoss: s.NLL / float64(s.Tokens)}
	attrs := []any{"epoch", p.Epoch, "update", p.Updates, "train_loss", fmt.Sprintf("%.3f", p.TrainLoss)}
	if t.dev != nil {
		if err := t.prepareValidation(); err != nil {
			return err
		}
		if p.DevLoss, err = t.devLoss(); err != nil {
			return err
		}
		if !finite(p.DevLoss) {
			return t.diverged()
		}
		if p.DevBLEU, err = t.devBLEU(ctx); err != nil {
			return err
		}
		attrs = append(attrs, "dev_loss", fmt.Sprintf("%.3f", p.DevLoss), "dev_bleu", fmt.Sprintf("%.2f", p.DevBLEU))
	}
	t.Log.Info("learning curve", attrs...)
	s.Curve, s.NLL, s.Tokens = append(s.Curve, p), 0, 0
	keepers := t.keepers()
	maps.DeleteFunc(t.best, func(i int, _ []float32) bool { return !slices.Contains(keepers, i) })
	if last := len(s.Curve) - 1; slices.Contains(keepers, last) {
		t.best[last] = kernel.Download(t.backend, t.optimiser.Average)
	}
	return nil
}

// keepers returns the points of the curve that the model is made from, best first.
func (t *trainer) keepers() []int {
	ranking := t.state.Curve.ranking(t.Options.Validate)
	if t.dev == nil {
		slices.Reverse(ranking) // all are tied
	}
	return ranking[:min(t.Options.Keep, len(ranking))]
}

// devLoss returns the mean negative log-probability of a piece.
func (t *trainer) devLoss() (float64, error) {
	total := 0.0
	for _, pairs := range divide(t.dev.pairs, scoringTokens(t.backend), 0) {
		batch, err := t.dev.load(pairs)
		if err != nil {
			return 0, err
		}
		logProbs, err := t.dev.scorer.Score(batch)
		if err != nil {
			return 0, err
		}
		total -= sum(logProbs)
	}
	return total / float64(targetRows(t.dev.pairs)), nil
}

func (t *trainer) devBLEU(ctx context.Context) (float64, error) {
	lists, err := t.dev.translator.Translate(ctx, t.dev.sources, 1)
	if err != nil {
		return 0, err
	}
	var stats eval.BLEUStats
	for i, list := range lists {
		stats = stats.Add(t.dev.references[i].Stats(list[0].Text))
	}
	return t.dev.bleu.Score(stats[:]), nil
}
