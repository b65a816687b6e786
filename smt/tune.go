package smt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/tune"
)

// Parts holds the folders that [Prepare], [BuildLanguageModel] and [BuildTable] wrote.
type Parts struct{ Prepared, LanguageModel, Table string }

// Tune finds the weights for a raw development set, and writes them with a copy of the parts into
// the model folder out. If dev is the zero value, the default weights stand.
func Tune(ctx context.Context, out string, parts Parts, dev corpus.Parallel, o TuneOptions, seed int64, run Run) error {
	if err := o.validate(); err != nil {
		return err
	}
	pairs, err := readDev(dev)
	if err != nil {
		return err
	}
	return assemble(ctx, out, parts, pairs, o, seed, run)
}

// readDev returns the pairs with text on both sides, or nil if there is no development set.
func readDev(dev corpus.Parallel) (pairs []corpus.Pair, err error) {
	if dev == (corpus.Parallel{}) {
		return nil, nil
	}
	for pair, err := range dev.Pairs() {
		if err != nil {
			return nil, err
		}
		if eval.TrimEnd(pair.Source) != "" && eval.TrimEnd(pair.Target) != "" {
			pairs = append(pairs, pair)
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%s and %s have no pair with text on both sides to tune on", dev.Source, dev.Target)
	}
	return pairs, nil
}

func assemble(ctx context.Context, out string, parts Parts, dev []corpus.Pair, o TuneOptions, seed int64, run Run) error {
	m, err := openParts(ctx, parts)
	if err != nil {
		return err
	}
	defer m.Close()
	weights := make([]float32, len(m.terms))
	for i, term := range m.terms {
		weights[i] = term.Weight
	}
	if len(dev) > 0 && o.Iterations > 0 {
		search, err := o.search(o.NBest)
		if err != nil {
			return err
		}
		result, err := tune.Run(ctx, m.problem(weights, dev, search, seed, run), o.Options)
		if err != nil {
			return err
		}
		run.logger().Info("tuned", "iteration", result.Iteration, "bleu", float32(result.BLEU))
		weights = result.Weights
	}
	m.settings.Weights = map[string]*float32{}
	for i, term := range m.terms {
		m.settings.Weights[term.Name] = &weights[i]
	}

	// The settings go last, so that a folder that is half replaced does not open.
	if err := os.Remove(filepath.Join(out, settingsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = errors.Join(copyFile(out, parts.Prepared, truecaserFile), copyFile(out, parts.LanguageModel, lmFile), copyFile(out, parts.Table, tableFile))
	if err != nil {
		return err
	}
	return m.settings.write(out)
}

// problem poses tuning on the text that a user would get, detruecased and detokenised.
func (m *Model) problem(weights []float32, dev []corpus.Pair, search decoder.Search, seed int64, run Run) tune.Problem {
	inputs, references := make([][][]string, len(dev)), make([]string, len(dev))
	for i, pair := range dev {
		inputs[i], references[i] = m.pieces(pair.Source), pair.Target
	}
	return tune.Problem{
		Weights: weights, References: references, BLEU: eval.DefaultBLEU(m.settings.Languages.Target),
		Seed: uint64(seed), Threads: run.Threads, Log: run.Log, Progress: run.Progress,
		Decoder: func(weights []float32) tune.Decoder {
			decoders := m.newDecoders(weights)
			return func(ctx context.Context, sentence int) (candidates []tune.Candidate, err error) {
				list, err := decoders.decode(ctx, inputs[sentence], search)
				for _, d := range list {
					// The penalty for copying is fixed, so no weights can make more copies win.
					if d.Copied <= list[0].Copied {
						candidates = append(candidates, tune.Candidate{Text: m.finish(d.Words), Values: d.Values})
					}
				}
				return candidates, err
			}
		},
	}
}
