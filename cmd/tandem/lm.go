package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/lm"
)

func lmCommands() []*cobra.Command {
	group := &cobra.Command{Use: "lm", Short: "Estimate, convert and query n-gram language models"}
	group.AddCommand(lmBuildCommand(), lmCompileCommand(), lmExportCommand(), lmQueryCommand(), lmInterpolateCommand())
	return []*cobra.Command{group}
}

// lmLayout is the value of --layout.
type lmLayout string

func (l *lmLayout) String() string { return string(*l) }
func (l *lmLayout) Type() string   { return "name" }

func (l *lmLayout) Set(value string) error {
	if value != "hashed" && value != "compact" {
		return errors.New("want hashed or compact")
	}
	*l = lmLayout(value)
	return nil
}

// lmOutput says where a command puts the model that it makes.
type lmOutput struct {
	binary string // empty for ARPA on standard output
	layout lmLayout
}

func (o *lmOutput) addLayoutFlag(cmd *cobra.Command) {
	o.layout = "hashed"
	cmd.Flags().Var(&o.layout, "layout", "layout of the binary model: hashed (fastest) or compact (half the size)")
}

func (o *lmOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.binary, "binary", "", "write a binary model to this `file`, and no ARPA")
	o.addLayoutFlag(cmd)
}

// check refuses, before the work, flags that would be ignored and a file that is an input or cannot be written.
func (o *lmOutput) check(cmd *cobra.Command, inputs ...string) error {
	switch {
	case o.binary == "" && cmd.Flags().Changed("binary"):
		return usageError{errors.New("--binary needs a file's name")}
	case o.binary == "" && cmd.Flags().Changed("layout"):
		return usageError{errors.New("--layout needs --binary")}
	case o.binary == "" || o.binary == "-":
		return nil
	}
	return checkOutput(o.binary, inputs)
}

// checkOutput refuses a file that is one of the inputs or cannot be written.
func checkOutput(path string, inputs []string) error {
	if err := corpus.Distinct(inputs, []string{path}); err != nil {
		return usageError{err}
	}
	return tempfile.Check(path)
}

func (o *lmOutput) write(cmd *cobra.Command, source lm.NGrams, threads int) (err error) {
	ctx := cmd.Context()
	if o.binary == "" {
		return lm.WriteARPA(ctx, cmd.OutOrStdout(), source, threads)
	}
	model, built := source.(*lm.Model)
	if !built || o.layout == "hashed" && model.Layout() != lm.Hashed {
		if model, err = lm.Build(ctx, source); err != nil {
			return err
		}
		defer model.Close()
	}
	if o.layout == "compact" {
		if model, err = model.Compact(ctx); err != nil {
			return err
		}
	}
	if o.binary == "-" {
		_, err = model.WriteTo(cmd.OutOrStdout())
		return err
	}
	return model.Save(o.binary)
}

// openVerifiedLM opens a model and checks all of it.
func openVerifiedLM(ctx context.Context, path string) (*lm.Model, error) {
	model, err := lm.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := model.Verify(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), model.Close())
	}
	return model, nil
}

// convert writes the model at path.
func (o *lmOutput) convert(cmd *cobra.Command, path string, threads int) error {
	if err := o.check(cmd, path); err != nil {
		return err
	}
	model, err := openVerifiedLM(cmd.Context(), path)
	if err != nil {
		return err
	}
	defer model.Close()
	return o.write(cmd, model, threads)
}

func lmCompileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compile ARPA OUT",
		Example: "  tandem lm compile news.arpa.gz news.lm\n  tandem lm compile --layout compact news.arpa small.lm",
		Short:   "Convert a model to a binary file that opens at once",
		Long:    "Convert an ARPA file, plain or compressed, or a binary model in another layout, to a binary file that opens at once.",
		Args:    cobra.ExactArgs(2),
	}
	var out lmOutput
	out.addLayoutFlag(cmd)
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out.binary = args[1]; out.binary == "" {
			return usageError{errors.New("OUT needs a file's name")}
		}
		return out.convert(cmd, args[0], *threads)
	}
	return cmd
}

func lmExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export MODEL > ARPA", Short: "Print a binary model as an ARPA file",
		Example: "  tandem lm export news.lm > news.arpa", Args: cobra.ExactArgs(1)}
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return new(lmOutput).convert(cmd, args[0], *threads) }
	return cmd
}

func lmInterpolateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "interpolate MODEL MODEL... (--dev TEXT | --weights W,W...) > ARPA",
		Short:   "Merge models into one by linear interpolation",
		Example: "  tandem lm interpolate general.lm medical.lm --dev dev.tok > mixed.arpa",
		Args:    cobra.MinimumNArgs(2),
	}
	dev := cmd.Flags().String("dev", "", "fit the weights on this `file` of tokenised text")
	weights := cmd.Flags().Float64Slice("weights", nil, "a weight for each model")
	cmd.MarkFlagsOneRequired("dev", "weights")
	cmd.MarkFlagsMutuallyExclusive("dev", "weights")
	var out lmOutput
	out.addFlags(cmd)
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if err := out.check(cmd, append([]string{*dev}, paths...)...); err != nil {
			return err
		}
		var lines []string
		fit := cmd.Flags().Changed("dev")
		if fit {
			if lines, err = corpus.ReadLines(*dev); err != nil {
				return err
			}
		} else if err := lm.CheckWeights(*weights, len(paths)); err != nil {
			return usageError{err}
		}
		models := make([]*lm.Model, len(paths))
		for i, path := range paths {
			if models[i], err = openVerifiedLM(cmd.Context(), path); err != nil {
				return err
			}
			defer models[i].Close()
		}
		if fit {
			var total lm.Total
			if *weights, total, err = lm.FitWeights(cmd.Context(), models, lines); err != nil {
				return fmt.Errorf("%s: %w", *dev, err)
			}
			logger(cmd).Info("fitted the mixture", "weights", fmt.Sprintf("%.4g", *weights),
				"perplexity", fmt.Sprintf("%.2f", total.Perplexity()))
		}
		mix, err := lm.Interpolate(cmd.Context(), models, *weights)
		if err != nil {
			return err
		}
		defer mix.Close()
		return out.write(cmd, mix, *threads)
	}
	return cmd
}
