package main

import (
	"bufio"
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/align"
)

func alignSymmetrizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "symmetrize FORWARD REVERSE",
		Short:   "Join two files of links, both given as source-target",
		Example: "  tandem align symmetrize forward.links reverse.links --symmetrize intersect",
		Args:    cobra.ExactArgs(2),
	}
	heuristic := align.DefaultOptions().Symmetrize
	cmd.Flags().StringVar((*string)(&heuristic), "symmetrize", string(heuristic), "the heuristic, as for tandem align")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := heuristic.Validate(); err != nil {
			return usageError{err}
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		err := heuristic.SymmetrizeFiles(paths[0], paths[1], func(links align.Links) error {
			_, err := out.Write(append(links.Append(out.AvailableBuffer()), '\n'))
			return cmp.Or(err, cmd.Context().Err())
		})
		return cmp.Or(err, out.Flush())
	}
	return cmd
}

func alignEvalCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "eval GOLD LINKS",
		Short:   "Print the alignment error rate, precision and recall, in percent",
		Long:    "Compare links with gold links, line by line. In GOLD, 3-4 is sure and 3?4 or 3p4 is only possible.",
		Example: "  tail -n 447 train+test.links | tandem align eval test.gold -",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, paths []string) error {
			e, err := align.EvaluateFiles(paths[0], paths[1])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "AER\t%.2f\nprecision\t%.2f\nrecall\t%.2f\n",
				100*e.ErrorRate(), 100*e.Precision(), 100*e.Recall())
			return err
		},
	}
}

func alignLexiconCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lexicon MODEL",
		Short:   "Print a saved model's word translation probabilities",
		Long:    "Print source word, target word and p(target | source), with tabs between. The empty word is an empty field.",
		Example: "  tandem align lexicon de-en.align --min-prob 0.01",
		Args:    cobra.ExactArgs(1),
	}
	reversed := cmd.Flags().Bool("reverse", false, "print target word, source word and p(source | target)")
	minProb := cmd.Flags().Float32("min-prob", 1e-4, "leave out less probable translations")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if p := *minProb; !(p >= 0 && p <= 1) {
			return usageError{fmt.Errorf("--min-prob is %g: want 0 to 1", p)}
		}
		model, err := align.Load(paths[0])
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for _, e := range model.Lexicon(*reversed, *minProb) {
			fmt.Fprintf(out, "%s\t%s\t%.6g\n", e.Given, e.Word, e.Prob)
		}
		return out.Flush()
	}
	return cmd
}
