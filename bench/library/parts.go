package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/selection"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/filter"
	"github.com/tandem-mt/tandem/filter/noise"
	"github.com/tandem-mt/tandem/lm"
)

func sides(paths []string) corpus.Parallel {
	return corpus.Parallel{Source: paths[0], Target: paths[1]}
}

func prefixed(prefix string) corpus.Parallel {
	return corpus.Parallel{Source: prefix + "." + source, Target: prefix + "." + target}
}

func estimate(ctx context.Context, args []string, out io.Writer) error {
	estimator, err := lm.NewEstimator(lm.DefaultOptions())
	if err != nil {
		return err
	}
	defer estimator.Close()
	if err := estimator.AddFile(ctx, args[0]); err != nil {
		return err
	}
	ngrams, err := estimator.Estimate(ctx)
	if err != nil {
		return err
	}
	return lm.WriteARPA(ctx, out, ngrams, 0)
}

func query(ctx context.Context, args []string, out io.Writer) error {
	model, err := lm.Open(ctx, args[0])
	if err != nil {
		return err
	}
	defer model.Close()
	reader, err := corpus.Open(args[1])
	if err != nil {
		return err
	}
	defer reader.Close()
	var (
		total   lm.Total
		words   []lm.Word
		results []lm.Result
	)
	for lines, err := range reader.Batches(256) {
		if err != nil {
			return err
		}
		words = words[:0]
		for _, line := range lines {
			words = model.AppendSentence(words, line)
		}
		results = model.ScoreSentences(results[:0], words, model.BeginState())
		total.Add(lm.Sum(words, results))
	}
	_, err = fmt.Fprintln(out, "Perplexity including OOVs:", total.Perplexity())
	return err
}

func alignWords(ctx context.Context, args []string, out io.Writer) error {
	options := align.DefaultOptions()
	options.Model = args[0]
	_, err := align.Train(ctx, sides(args[1:]).Batches(256), options, align.Run{}, func(a align.Alignment) error {
		_, err := fmt.Fprintln(out, a.Links)
		return err
	})
	return err
}

func score(_ context.Context, args []string, out io.Writer) error {
	chrf, chrfErr := eval.NewChrF(eval.DefaultChrFOptions())
	reference, referenceErr := corpus.ReadLines(args[1])
	output, outputErr := corpus.ReadLines(args[2])
	if err := errors.Join(chrfErr, referenceErr, outputErr); err != nil {
		return err
	}
	metric, ok := map[string]eval.Metric{"bleu": eval.DefaultBLEU(target), "chrf": chrf, "ter": eval.NewTER(eval.DefaultTEROptions())}[args[0]]
	if !ok {
		return fmt.Errorf("no metric is named %s", args[0])
	}
	result, err := eval.Score(metric, output, reference)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "{\"score\": %f}\n", result.Score)
	return err
}

func filterPairs(ctx context.Context, args []string, _ io.Writer) error {
	kind, ok := map[string]filter.Kind{"rules": filter.Rules{}, "default": filter.Default{}}[args[0]]
	if !ok {
		return fmt.Errorf("no filter is named %s", args[0])
	}
	const scores = "scores.tsv"
	pairs := sides(args[1:])
	if err := filter.Score(ctx, kind, filter.Job{Corpus: pairs, SourceLang: source, TargetLang: target}, scores); err != nil {
		return err
	}
	_, err := selection.Select(ctx, selection.Job{Rule: selection.Default(), Corpus: pairs, Scores: scores,
		Kept: prefixed("kept"), Rejected: "rejected.jsonl", Summary: "summary.json"})
	return err
}

func addNoise(ctx context.Context, args []string, _ io.Writer) error {
	options := noise.DefaultOptions()
	options.Kind = args[0]
	_, err := noise.Add(ctx, noise.Job{Options: options, Seed: 1, Clean: sides(args[1:]), Out: prefixed("noisy"), Labels: "noisy.label"})
	return err
}
