package filter

import (
	"context"
	"errors"
	"math"

	"github.com/tandem-mt/tandem/core/corpus"
)

// CrossEntropies gives each target's negative log probability given its source, in nats a token;
// +Inf if it is too long to tell. It serves one goroutine.
type CrossEntropies func(ctx context.Context, pairs []corpus.Pair) ([]float64, error)

// DualCrossEntropy scores a pair by two translation models of opposite directions (Junczys-Dowmunt 2018):
// d = |forward - reverse| + (forward + reverse) / 2. The score 2^(-d/Limit) ranks as the paper's exp(-d) does.
type DualCrossEntropy struct {
	Limit float64 `toml:"limit" min:"0.01" help:"the dual cross-entropy, in nats a piece, that scores 0.5"`

	// Forward and Reverse are called once for each thread. Reverse's pairs have their sides swapped.
	Forward, Reverse func() (CrossEntropies, error)
}

// DefaultDualCrossEntropy returns the defaults.
func DefaultDualCrossEntropy() DualCrossEntropy { return DualCrossEntropy{Limit: 6} }

// Learn implements [Kind].
func (d DualCrossEntropy) Learn(context.Context, Job) (*Filter, error) {
	return &Filter{Columns: []string{"forward", "reverse"}, newJudge: func() judge {
		forward, forwardErr := d.Forward()
		reverse, reverseErr := d.Reverse()
		return func(ctx context.Context, pairs []corpus.Pair, verdicts []Verdict) error {
			if err := errors.Join(forwardErr, reverseErr); err != nil {
				return err
			}
			swapped := make([]corpus.Pair, len(pairs))
			for i, p := range pairs {
				swapped[i] = corpus.Pair{Source: p.Target, Target: p.Source}
			}
			there, err := forward(ctx, pairs)
			if err != nil {
				return err
			}
			back, err := reverse(ctx, swapped)
			for i := range back {
				v, a, b := &verdicts[i], there[i], back[i]
				if math.IsInf(a+b, 0) {
					v.reject(TooLong)
				} else {
					v.Score, v.Suspect, v.Columns = math.Exp2(-(math.Abs(a-b)+(a+b)/2)/d.Limit), Misaligned, [4]float64{a, b}
				}
			}
			return err
		}
	}}, nil
}
