package nmt

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// devSet is the corpus that picks the model and stops training.
type devSet struct {
	*dataset
	sources    []string
	bleu       *eval.BLEU
	references []*eval.BLEUCounter
}

func readDevSet(ctx context.Context, t Training) (*devSet, error) {
	dev := &devSet{bleu: eval.DefaultBLEU(t.TargetLanguage)}
	for pair, err := range t.Dev.Pairs() {
		if err != nil {
			return nil, err
		}
		dev.sources, dev.references = append(dev.sources, pair.Source), append(dev.references, dev.bleu.Prepare(pair.Target))
	}
	var err error
	dev.dataset, err = encodeCorpus(ctx, t.Dev, t.Vocabulary, t.Options.MaxLength, t.Threads(),
		filepath.Join(t.Scratch, "dev.ids"), t.Log.With("from", "the dev loss"))
	return dev, err
}

// validate adds a point to the learning curve, and keeps the weights if they are the best so far.
func (t *trainer) validate(ctx context.Context) (err error) {
	s := &t.state
	p := point{Epoch: s.Epoch + 1, Updates: s.Updates, TrainLoss: s.NLL / float64(s.Tokens)}
	attrs := []any{"epoch", p.Epoch, "update", p.Updates, "train_loss", fmt.Sprintf("%.3f", p.TrainLoss)}
	if t.dev != nil {
		w := t.model.transformer.constants(t.backend, t.optimiser.Average)
		if p.DevLoss, err = t.devLoss(w); err != nil {
			return err
		}
		if !finite(p.DevLoss) {
			return t.diverged()
		}
		if p.DevBLEU, err = t.devBLEU(ctx, w); err != nil {
			return err
		}
		attrs = append(attrs, "dev_loss", fmt.Sprintf("%.3f", p.DevLoss), "dev_bleu", fmt.Sprintf("%.2f", p.DevBLEU))
	}
	t.Log.Info("learning curve", attrs...)
	s.Curve, s.NLL, s.Tokens = append(s.Curve, p), 0, 0
	if t.dev != nil && s.Curve.best(t.Options.Validate) == len(s.Curve)-1 {
		t.best = download(t.backend, t.optimiser.Average)
	}
	return nil
}

// devLoss returns the mean negative log-probability of a piece.
func (t *trainer) devLoss(w weights) (float64, error) {
	const batchTokens = 512 // small, to add little to the memory of training
	model := t.model.transformer
	loss, err := newLossGraph(t.backend, model, network{values: w, encodings: model.encodings(t.backend, t.Options.MaxLength+1)}, 0)
	if err != nil {
		return 0, err
	}
	total, tokens := 0.0, 0
	for _, pairs := range t.dev.plan(batchTokens, nil) {
		b, err := t.dev.load(pairs)
		if err != nil {
			return 0, err
		}
		nll, err := loss.run(b)
		if err != nil {
			return 0, err
		}
		total, tokens = total+nll, tokens+len(b.gold)
	}
	return total / float64(tokens), nil
}

func (t *trainer) devBLEU(ctx context.Context, w weights) (float64, error) {
	greedy := DefaultDecodeOptions()
	greedy.Beam = 1
	lists, err := t.model.translator(greedy, w, []kernel.Backend{t.backend}).Translate(ctx, t.dev.sources, 1)
	if err != nil {
		return 0, err
	}
	var stats eval.BLEUStats
	for i, list := range lists {
		stats = stats.Add(t.dev.references[i].Stats(list[0].Text))
	}
	return t.dev.bleu.Score(stats[:]), nil
}

// point is the outcome of a validation. Losses are in nats a piece, without label smoothing.
type point struct {
	Epoch, Updates              int
	TrainLoss, DevLoss, DevBLEU float64
}

type curve []point

// best returns the index of the first best point by "loss" or "bleu". The loss settles ties in BLEU.
func (c curve) best(by string) (best int) {
	for i, p := range c {
		order := cmp.Compare(c[best].DevLoss, p.DevLoss)
		if by == "bleu" {
			order = cmp.Or(cmp.Compare(p.DevBLEU, c[best].DevBLEU), order)
		}
		if order > 0 {
			best = i
		}
	}
	return best
}

// stalled counts the validations since the last progress. A new lowest loss is always progress,
// since BLEU says little early in training.
func (c curve) stalled(by string) int { return len(c) - 1 - max(c.best(by), c.best("loss")) }

func (c curve) write(path string, dev bool) error {
	lines := []string{"epoch\tupdate\ttrain_loss\tdev_loss\tdev_bleu"}
	for _, p := range c {
		devColumns := "\t"
		if dev {
			devColumns = fmt.Sprintf("%.4f\t%.2f", p.DevLoss, p.DevBLEU)
		}
		lines = append(lines, fmt.Sprintf("%d\t%d\t%.4f\t%s", p.Epoch, p.Updates, p.TrainLoss, devColumns))
	}
	return corpus.WriteLines(path, lines)
}
