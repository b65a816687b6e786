package smt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// BuildLanguageModel writes a model of a prepared corpus's target side into the folder out.
func BuildLanguageModel(ctx context.Context, out, prepared string, o lm.Options, run Run) error {
	return estimate(ctx, out, o, run, func(e *lm.Estimator) error { return e.AddFile(ctx, preparedText(prepared).Target) })
}

// BuildMonolingualModel writes a model of a file of raw text into the folder out. The text is tokenised
// and truecased like the target side of system, which is the folder of [Prepare] or of a model.
func BuildMonolingualModel(ctx context.Context, out, system, path string, o lm.Options, run Run) error {
	tokens, err := targetTokens(system)
	if err != nil {
		return err
	}
	file, err := corpus.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return estimate(ctx, out, o, run, func(e *lm.Estimator) error {
		sentences := 0
		err := parallel.Map(ctx, run.Threads, file.Batches(batchSize), func(_ int, lines []string) (batch [][]string, _ error) {
			for _, line := range lines {
				if words := tokens(line); len(words) > 0 {
					batch = append(batch, words)
				}
			}
			return batch, nil
		}, func(batch [][]string) error {
			for _, words := range batch {
				if err := e.Add(words); err != nil {
					return err
				}
			}
			sentences += len(batch)
			return nil
		})
		if err == nil && sentences == 0 {
			return fmt.Errorf("%s has no text to learn a language model from", path)
		}
		return err
	})
}

func estimate(ctx context.Context, out string, o lm.Options, run Run, fill func(*lm.Estimator) error) error {
	estimator, err := lm.NewEstimator(run.estimating(o))
	if err != nil {
		return err
	}
	defer estimator.Close()
	if err := fill(estimator); err != nil {
		return err
	}
	estimate, err := estimator.Estimate(ctx)
	if err != nil {
		return err
	}
	model, err := lm.Build(ctx, estimate)
	if err != nil {
		return err
	}
	return saveNGrams(filepath.Join(out, lmFile), model)
}

// MixLanguageModels writes into the folder out the linear mixture of the language models in some
// folders that gives a file of raw text its lowest perplexity. System is as in [BuildMonolingualModel].
func MixLanguageModels(ctx context.Context, out, system string, folders []string, dev string, run Run) error {
	tokens, err := targetTokens(system)
	if err != nil {
		return err
	}
	raw, err := corpus.ReadLines(dev)
	if err != nil {
		return err
	}
	var lines []string
	for _, line := range raw {
		if words := tokens(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	models := make([]*lm.Model, len(folders))
	for i, folder := range folders {
		path := filepath.Join(folder, lmFile)
		if models[i], err = lm.Open(ctx, path); err != nil {
			return err
		}
		defer models[i].Close()
		if err := models[i].Verify(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	weights, total, err := lm.FitWeights(ctx, models, lines)
	if err != nil {
		return fmt.Errorf("%s: %w", dev, err)
	}
	run.logger().Info("mixed the language models", "weights", fmt.Sprintf("%.3f", weights), "dev_perplexity", float32(total.Perplexity()))
	for i := range weights {
		weights[i] = max(weights[i], 1e-6) // a model that dev has no use for still lends its words
	}
	mixed, err := lm.Interpolate(ctx, models, weights)
	if err != nil {
		return err
	}
	return saveNGrams(filepath.Join(out, lmFile), mixed)
}

// targetTokens returns the function that turns raw text into a system's target tokens.
func targetTokens(system string) (func(line string) []string, error) {
	s, err := readSettings(system)
	if err != nil {
		return nil, err
	}
	tokenizer := text.NewTokenizer(s.Languages.Target)
	truecaser, err := text.LoadTruecaser(filepath.Join(system, targetCaserFile))
	if errors.Is(err, fs.ErrNotExist) { // a model keeps none
		var casers [2]*text.Truecaser
		casers, err = learnCasing(filepath.Join(system, tableFile))
		truecaser = casers[1]
	}
	return func(line string) []string { return truecaser.Truecase(tokenize(tokenizer, line)) }, err
}

// learnCasing returns truecasers for both sides of a table, from its words' occurrences in phrases.
// The table's text was truecased, so a word counts also where it starts a phrase.
func learnCasing(path string) (casers [2]*text.Truecaser, err error) {
	table, err := phrase.Open(path)
	if err != nil {
		return casers, err
	}
	defer table.Close()
	var trainers [2]text.TruecaseTrainer
	words := []string{"0"} // keeps the others from starting a sentence
	add := func(side int, vocab *text.Vocab, ids []int32) {
		words = words[:1]
		for _, id := range ids {
			words = append(words, vocab.Word(id))
		}
		trainers[side].Add(words)
	}
	err = table.Each(func(source []int32, entries []phrase.Entry) error {
		for i := range entries {
			add(0, table.Source, source)
			add(1, table.Target, entries[i].Target)
		}
		return nil
	})
	return [2]*text.Truecaser{trainers[0].Model(), trainers[1].Model()}, err
}
