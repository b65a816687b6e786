package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/nmt"
)

// scoreBatch is the number of pairs that are read, scored and printed at a time.
const scoreBatch = 256

func modelScoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score MODEL SOURCE TARGET",
		Short: "Score given translations with a neural model",
		Long: `Print a line for each pair of raw lines: the natural log-probability of the target given the
source, a tab, and the target's length in pieces. Both include the end of the sentence.`,
		Example: "  tandem model score out/systems/nmt/model crawl.de crawl.en > crawl.scores",
		Args:    cobra.ExactArgs(3),
	}
	threads := threadsFlag(cmd)
	options := nmt.DefaultDecodeOptions()
	cmd.Flags().StringVar(&options.Precision, "precision", options.Precision, "type of the operands of matrix products: fp32, bf16 or int8")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := options.Check(); err != nil {
			return usageError{err}
		}
		model, err := openNeural(args[0])
		if err != nil {
			return err
		}
		scorer, err := model.NewScorer(options, *threads)
		if err != nil {
			return err
		}
		w, done := bufio.NewWriter(cmd.OutOrStdout()), 0
		for pairs, err := range (corpus.Parallel{Source: args[1], Target: args[2]}).Batches(scoreBatch) {
			if err != nil {
				return err
			}
			scores, err := scorer.Score(cmd.Context(), pairs)
			if long, ok := errors.AsType[*nmt.TooLongError](err); ok {
				return fmt.Errorf("%s and %s, line %d: %w", args[1], args[2], done+long.Pair+1, err)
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
	return cmd
}
