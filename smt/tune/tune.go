// Package tune sets the weights of a linear model for BLEU on a development set. It alternates
// decoding with k-best batch MIRA on all the translations seen so far (Cherry and Foster 2012,
// "Batch Tuning Strategies for Statistical Machine Translation").
package tune

import (
	"context"
	"log/slog"
	"math/rand/v2"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/eval"
)

// A Candidate is a translation, as it would be scored, with the value of each feature.
type Candidate struct {
	Text   string
	Values []float32
}

// A Problem is a development set and the system that translates it.
type Problem struct {
	Weights    []float32  // to start from
	Sparse     []bool     // by weight, or nil: those that do not count towards the scale of the result
	References [][]string // of each sentence
	BLEU       *eval.BLEU
	// Decoder returns the system with other weights.
	Decoder func(weights []float32) Decoder

	Seed     uint64
	Threads  int
	Log      *slog.Logger // may be nil
	Progress progress.Func
}

// A Decoder returns at least one translation of a sentence, the best first. It is called concurrently.
type Decoder func(ctx context.Context, sentence int) ([]Candidate, error)

// Options are the settings of tuning.
type Options struct {
	Iterations int     `toml:"iterations" help:"rounds of decoding the dev set and optimising; 0 keeps the default weights" min:"0" max:"100"`
	Epochs     int     `toml:"epochs" help:"passes of MIRA over the n-best lists in each round" min:"1" max:"1000"`
	Step       float64 `toml:"step" help:"MIRA's C, the largest step that one sentence can cause" min:"0.000001" max:"1000"`
}

// DefaultOptions returns the recommended settings.
func DefaultOptions() Options { return Options{Iterations: 6, Epochs: 30, Step: 0.002} }

// A Result is the weights that translated the development set best.
type Result struct {
	Weights   []float32
	BLEU      float64
	Iteration int // 0 for the weights given
}

// Run tunes. It stops early when decoding finds no new translation.
func Run(ctx context.Context, p Problem, o Options) (Result, error) {
	pools := make([]pool, len(p.References))
	random := rand.New(rand.NewPCG(p.Seed, 0))
	weights := p.Weights
	var best Result
	for iteration := 0; ; iteration++ {
		bleu, added, err := p.decode(ctx, weights, pools)
		if err != nil {
			return Result{}, err
		}
		if p.Log != nil {
			p.Log.Info("tuning", "iteration", iteration, "bleu", float32(bleu), "new_translations", added)
		}
		p.Progress.Report("tune", int64(iteration+1), int64(o.Iterations+1))
		if iteration == 0 || bleu > best.BLEU {
			best = Result{weights, bleu, iteration}
		}
		if iteration >= o.Iterations || added == 0 {
			return best, nil
		}
		if weights, err = p.mira(ctx, pools, weights, o, random); err != nil {
			return Result{}, err
		}
	}
}

// decode adds each sentence's translations to its pool, and returns the BLEU of the best ones.
func (p *Problem) decode(ctx context.Context, weights []float32, pools []pool) (bleu float64, added int, err error) {
	decoder := p.Decoder(weights)
	best, fresh := make([]eval.BLEUStats, len(pools)), make([]int, len(pools))
	err = parallel.For(ctx, p.Threads, len(pools), func(_, i int) error {
		candidates, err := decoder(ctx, i)
		if err != nil {
			return err
		}
		counter := p.BLEU.Prepare(p.References[i]...)
		best[i], fresh[i] = counter.Stats(candidates[0].Text), pools[i].merge(candidates, counter)
		return nil
	})
	var sum eval.BLEUStats
	for i := range pools {
		sum, added = sum.Add(best[i]), added+fresh[i]
	}
	return p.BLEU.Score(sum[:]), added, err
}
