package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/plugins/builtin"
)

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
	device := cmd.Flags().String("device", "auto", "where the model works: cpu, cuda, or auto for a GPU if there is one")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains([]string{"auto", "cpu", "cuda"}, *device) {
			return usageError{fmt.Errorf("--device: want one of auto, cpu, cuda, got %q", *device)}
		}
		cuda := newCUDA()
		onGPU, err := builtin.ChoosesGPU(cmd.Context(), cuda, protocol.Values{"device": *device, "precision": options.Precision}, "")
		if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
			return usageError{fmt.Errorf("--%w", fault)}
		} else if err != nil {
			return err
		}
		check := options.Check
		if onGPU {
			check = options.CheckOnDevice
		}
		if err := check(); err != nil {
			return usageError{err}
		}
		model, err := openNeural(args[0])
		if err != nil {
			return err
		} else if onGPU {
			return scoreOnGPU(cmd, cuda, options.Precision, args)
		}
		return builtin.ScorePairs(cmd.Context(), model.Model, options.Precision, *threads, corpus.Parallel{Source: args[1], Target: args[2]}, cmd.OutOrStdout())
	}
	return cmd
}

func scoreOnGPU(cmd *cobra.Command, cuda *launcher.CUDA, precision string, args []string) error {
	child := cuda.Command(cmd.Context(), builtin.ScoreCommand, append([]string{precision}, args...)...)
	var complaint strings.Builder
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), &complaint
	if err := child.Run(); err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(complaint.String()), launcher.CUDAProgram+": "+err.Error()))
	}
	return nil
}
