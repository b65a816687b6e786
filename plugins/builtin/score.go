package builtin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/nmt"
)

// scoreBatch is the number of pairs that are read, scored and printed at a time.
const scoreBatch = 256

// ScorePairs prints a line for each pair: the natural log-probability of its target, a tab, and the target's length in pieces.
func ScorePairs(ctx context.Context, model *nmt.Model, precision string, threads int, text corpus.Parallel, out io.Writer) error {
	options := nmt.DefaultDecodeOptions()
	options.Precision = precision
	scorer, err := model.NewScorer(options, threads)
	if err != nil {
		return err
	}
	w, done := bufio.NewWriter(out), 0
	for pairs, err := range text.Batches(scoreBatch) {
		if err != nil {
			return err
		}
		scores, err := scorer.Score(ctx, pairs)
		if long, ok := errors.AsType[*nmt.TooLongError](err); ok {
			return fmt.Errorf("%s and %s, line %d: %w", text.Source, text.Target, done+long.Pair+1, err)
		} else if err != nil {
			return err
		}
		for _, score := range scores {
			fmt.Fprintf(w, "%.4f\t%d\n", score.LogProb, score.Length)
		}
		if err := w.Flush(); err != nil {
			return err
		}
		done += len(pairs)
	}
	return nil
}
