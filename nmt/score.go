package nmt

import (
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// scoringTokens is the size of a batch that is only scored.
func scoringTokens(backend kernel.Backend) int { return backend.Grain().Pieces / 8 }

// Scorer gives the probability of given translations. It is not safe for concurrent use.
type Scorer struct {
	encoder *encoder
	loss    *network.Scorer
	tokens  int // in a batch
}

// PairScore is the natural log-probability of a translation, and its length in pieces with the end mark.
type PairScore struct {
	LogProb float64
	Length  int
}

// TooLongError reports a pair, counted from 0, with a side that is too long to score.
type TooLongError struct{ Pair int }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("a side has more than %d pieces", maxPieces)
}

// NewScorer prepares the model for forced scoring, with the precision and the kernels of options.
func (m *Model) NewScorer(options DecodeOptions, threads int) (_ *Scorer, err error) {
	defer catch(&err, lessSearchMemory)
	backend, err := newBackend(m.device, options.Kernels, options.Precision, func() int { return parallel.Threads(threads) })
	if err != nil {
		return nil, err
	}
	loss, err := network.NewScorer(backend, m.bind(backend, maxPieces+1))
	return &Scorer{m.Vocabularies.newEncoder(), loss, scoringTokens(backend)}, err
}

// Score scores each pair of raw text.
func (s *Scorer) Score(ctx context.Context, pairs []corpus.Pair) (scores []PairScore, err error) {
	defer catch(&err, lessSearchMemory)
	var batch network.Batch
	tokens := 0
	for i, pair := range pairs {
		source, target := s.encoder.source(pair.Source), s.encoder.target(pair.Target)
		if max(len(source), len(target)) > maxPieces {
			return nil, &TooLongError{i}
		}
		batch.Sources, batch.Targets = append(batch.Sources, source), append(batch.Targets, target)
		if tokens += max(len(source), len(target)) + 1; tokens < s.tokens && i < len(pairs)-1 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		logProbs, err := s.loss.Score(batch)
		if err != nil {
			return nil, err
		}
		for j, logProb := range logProbs {
			scores = append(scores, PairScore{logProb, len(batch.Targets[j]) + 1})
		}
		batch, tokens = network.Batch{}, 0
	}
	return scores, nil
}

// Logits returns the fp32 logits [len(target)+1 x vocabulary] of each piece of target and of its end.
// Neither side includes the end mark.
func (m *Model) Logits(source, target []int32) (_ []float32, err error) {
	defer catch(&err, lessSearchMemory)
	backend, err := newBackend(m.device, "auto", "fp32", func() int { return parallel.Threads(0) })
	if err != nil {
		return nil, err
	}
	return network.Logits(backend, m.bind(backend, max(len(source), len(target))+1), source, target)
}
