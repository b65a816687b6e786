package main

import (
	"bufio"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/eval/input"
	"github.com/tandem-mt/tandem/eval/output"
)

func scoreCommands() []*cobra.Command {
	var options scoreOptions
	cmd := &cobra.Command{
		Use:   "score REF... [-i HYP...]",
		Short: "Score translations, with sacreBLEU's flags and output",
		Example: `  tandem score ref.en -i output.en -m bleu chrf ter
  tandem score ref.en -i baseline.en new.en --paired-bs -f text
  tandem score -t wmt17 -l de-en -i output.en`,
		DisableFlagParsing: true, // see fromArgparse
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := cmd.Flags()
			args, err := fromArgparse(flags, args)
			if err == nil {
				err = flags.Parse(args)
			}
			switch {
			case err != nil:
				return usageError{err}
			case flags.Changed("help"):
				return cmd.Help()
			case options.version:
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "tandem score", eval.Version)
				return err
			}
			options.files.References, options.files.Stdin, options.files.Log = flags.Args(), cmd.InOrStdin(), logger(cmd)
			if options.quiet {
				options.files.Log = slog.New(slog.DiscardHandler)
			}
			if options.sets.cache.Log = options.files.Log; options.sets.list || options.sets.echo != nil || options.sets.download != "" {
				return options.sets.inspect(cmd.Context(), cmd.OutOrStdout(), options.languagePair)
			}
			if slices.Contains(options.metrics, "length-ratio") && !flags.Changed("width") {
				options.style.Width = 3
			}
			return options.run(cmd)
		},
	}
	options.define(cmd.Flags())
	options.threads, options.plugins = threadsFlag(cmd), addPluginFlags(cmd)
	return []*cobra.Command{cmd}
}

func (o *scoreOptions) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	if err := o.resolve(); err != nil {
		return usageError{err}
	}
	metrics, others, err := o.newMetrics()
	if err != nil {
		return usageError{err}
	}
	plugged, err := o.openMetrics(cmd, others)
	for _, metric := range plugged {
		defer metric.close()
	}
	if err != nil {
		return err
	}
	test, sampling, err := o.sampling()
	if err != nil {
		return usageError{err}
	}
	if o.sets.names != "" {
		if err := o.useTestSets(ctx); err != nil {
			return err
		}
	}
	reader, err := input.Open(o.files)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := o.checkSystems(reader.Systems()); err != nil {
		return usageError{err}
	}
	pieces, texts, err := o.read(metrics, reader, len(plugged) > 0)
	if err != nil {
		return err
	}
	tables, err := o.measure(ctx, metrics, pieces, o.sentenceLevel || o.sets.detail || test != output.NoTest)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(cmd.OutOrStdout())
	if o.sentenceLevel {
		for i := range tables[0][0].Len() {
			fmt.Fprintln(out, o.style.Line(eval.Estimate{Result: tables[0][0].Sentence(i)}))
		}
		return out.Flush()
	}
	comparison := output.Comparison{Systems: o.systemNames(reader.Systems()), Test: test, Samples: sampling.Samples}
	for _, systems := range tables {
		estimates, err := o.estimate(ctx, test, sampling, systems)
		if err != nil {
			return err
		}
		comparison.Estimates = append(comparison.Estimates, estimates)
	}
	for _, metric := range plugged {
		estimates, err := o.estimateWith(cmd, metric, texts)
		if err != nil {
			return err
		}
		comparison.Estimates = append(comparison.Estimates, estimates)
	}
	if reader.Systems() == 1 {
		fmt.Fprint(out, o.style.System(slices.Concat(comparison.Estimates...)))
		if o.sets.detail {
			o.sets.printDetail(out, metrics, tables, o.style.Width)
		}
	} else {
		fmt.Fprint(out, o.style.Comparison(comparison))
	}
	return out.Flush()
}

// measure returns tables[metric][system], which hold only sums unless the rows are needed.
func (o *scoreOptions) measure(ctx context.Context, metrics []eval.Metric, all iter.Seq2[eval.Corpus, error], needRows bool) (tables [][]*eval.Table, _ error) {
	if len(metrics) == 0 {
		return nil, nil
	}
	var signs textSigns
	pieces := func(yield func(eval.Corpus, error) bool) {
		for piece, err := range all {
			signs.observe(piece)
			if !yield(piece, err) {
				return
			}
		}
	}
	err := eval.Stream(ctx, *o.threads, metrics, pieces, func(piece [][]*eval.Table) error {
		if tables == nil {
			tables = piece
			return nil
		}
		for m, systems := range tables {
			for s, table := range systems {
				if table.Append(piece[m][s]); !needRows {
					table.Collapse()
				}
			}
		}
		return nil
	})
	if err == nil && slices.Contains(o.metrics, "bleu") {
		signs.warn(o)
	}
	return tables, err
}

// read returns the pieces to score, and the whole if it is wanted. If wrong-language is among the metrics,
// it puts in that metric's place one that has learned from the whole.
func (o *scoreOptions) read(metrics []eval.Metric, reader *input.Reader, whole bool) (iter.Seq2[eval.Corpus, error], eval.Corpus, error) {
	i := slices.IndexFunc(metrics, func(m eval.Metric) bool { return m.Info().Name == "wrong-language" })
	if i < 0 && !whole {
		return reader.Pieces(), eval.Corpus{}, nil
	}
	all, err := reader.All()
	rival := all.Source
	if source, target, ok := strings.Cut(o.languagePair, "-"); ok && source == target {
		rival = nil
	}
	if i >= 0 {
		metrics[i] = eval.NewWrongLanguage(rival, all.References...)
	}
	return all.Batches, all, err
}

func (o *scoreOptions) estimate(ctx context.Context, test output.Test, sampling eval.Sampling, systems []*eval.Table) (estimates []eval.Estimate, _ error) {
	for i, system := range systems {
		estimates = append(estimates, eval.Estimate{Result: system.Result()})
		if i == 0 || test == output.NoTest {
			continue
		}
		log := o.files.Log.With("system", o.systemNames(len(systems))[i], "metric", estimates[i].Name)
		if lines := system.Differences(systems[0]); lines == 0 {
			log.Info("identical to the baseline on every line, so p = 1")
		} else if lines < eval.FewestDifferences {
			log.Warn("too few lines differ from the baseline for the p-value to be trusted", "lines", lines)
		}
	}
	switch test {
	case output.Bootstrap:
		return eval.Bootstrap(ctx, sampling, systems...)
	case output.Randomization:
		return eval.Randomize(ctx, sampling, systems...)
	}
	return estimates, nil
}

// textSigns gathers evidence that BLEU's tokeniser does not suit the text.
type textSigns struct {
	sampled       bool
	suggested     string // the tokeniser that the first references call for
	spacedPeriods []int  // for each system, its lines that end in " ."
}

func (t *textSigns) observe(piece eval.Corpus) {
	if !t.sampled && len(piece.References) > 0 {
		t.sampled, t.suggested = true, eval.TokenizerForText(piece.References[0])
		t.spacedPeriods = make([]int, len(piece.Systems))
	}
	for s, lines := range piece.Systems {
		for _, line := range lines {
			if strings.HasSuffix(eval.TrimEnd(line), " .") {
				t.spacedPeriods[s]++
			}
		}
	}
}

func (t *textSigns) warn(o *scoreOptions) {
	used := o.bleu.Tokenize
	if used == "auto" {
		used = eval.TokenizerFor(o.bleu.Language)
	}
	if t.suggested != "13a" && (used == "13a" || used == "intl") {
		o.files.Log.Warn("the references are Chinese or Japanese, which BLEU's tokeniser does not cut up: use -tok "+t.suggested, "tokeniser", used)
	}
	if lines := slices.Max(t.spacedPeriods); lines >= 100 && !o.force {
		o.files.Log.Warn("translations that end in ' .' look tokenised, but BLEU expects detokenised text; --force hides this", "lines", lines)
	}
}
