package main

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/lm"
)

// mebibytes is the value of --memory.
type mebibytes int

func (m *mebibytes) String() string { return humanize.IBytes(uint64(*m) << 20) }
func (m *mebibytes) Type() string   { return "size" }

func (m *mebibytes) Set(value string) error {
	size, err := humanize.ParseBytes(value)
	if err != nil || size < 1e6 || size > math.MaxInt {
		return errors.New("want a size of at least 1M, such as 500M or 4GiB")
	}
	*m = mebibytes(max(size>>20, 1))
	return nil
}

func lmBuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build [TEXT] -o ORDER [--prune N...] > ARPA",
		Short: "Estimate a modified Kneser-Ney model",
		Long: "Estimate an interpolated modified Kneser-Ney model from tokenised text, one sentence a line.\n" +
			"The text is standard input unless a file is given. In it, <s>, </s> and <unk> are ordinary words.",
		Example: "  tandem lm build -o 5 --prune 0 0 1 < train.tok > model.arpa\n  tandem lm build -o 5 train.tok.gz --binary model.lm",
	}
	opts := lm.DefaultOptions()
	flags := cmd.Flags()
	flags.IntVarP(&opts.Order, "order", "o", opts.Order, "length of the longest n-grams")
	flags.IntSliceVar(&opts.Prune, "prune", nil, "for each order, drop n-grams seen at most this often; the last value serves the higher orders")
	flags.VarP((*mebibytes)(&opts.Memory), "memory", "S", "memory to keep to, by sorting on disk")
	flags.StringVarP(&opts.TempDir, "temp-dir", "T", "", "`folder` for sorting on disk (default: the system's)")
	var out lmOutput
	out.addFlags(cmd)
	threads := threadsFlag(cmd)

	path := corpus.Stdin
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		var files []string
		for _, arg := range args { // in "--prune 0 0 1" the flag itself takes only the first number
			if threshold, err := strconv.Atoi(arg); err == nil && flags.Changed("prune") {
				opts.Prune = append(opts.Prune, threshold)
			} else {
				path, files = arg, append(files, arg)
			}
		}
		return errors.Join(cobra.MaximumNArgs(1)(cmd, files), opts.Validate())
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := out.check(cmd, path); err != nil {
			return err
		}
		if opts.TempDir != "" { // it is first needed when much text has been read
			trial, err := tempfile.NewScratch(opts.TempDir, "tandem-lm-")
			if err != nil {
				return fmt.Errorf("--temp-dir: %w", err)
			}
			trial.Close()
		}
		// The heap is a few large arrays without pointers: collecting often costs little and saves much.
		debug.SetGCPercent(25)
		opts.Threads, opts.Log = *threads, logger(cmd)
		estimator, err := lm.NewEstimator(opts)
		if err != nil {
			return err
		}
		defer estimator.Close()
		if err := estimator.AddFile(cmd.Context(), path); err != nil {
			return err
		}
		estimate, err := estimator.Estimate(cmd.Context())
		if err != nil {
			return err
		}
		for i, count := range estimate.Counts() {
			opts.Log.Info("estimated", "order", i+1, "ngrams", count, "discounts", fmt.Sprintf("%.6g", estimate.Discounts[i]))
		}
		return out.write(cmd, estimate, *threads)
	}
	return cmd
}
