package smt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/smt/tune"
)

// Tune finds the weights for a raw development set, and writes them with a copy of the parts into
// the model folder out. If dev is the zero value, the weights that tuning would start from stand.
// References are the files of further translations of the set.
func Tune(ctx context.Context, out string, parts Parts, dev corpus.Parallel, o TuneOptions, seed int64, run Run, references ...string) error {
	if err := o.Validate(); err != nil {
		return err
	}
	sentences, err := readDev(dev, references...)
	if err != nil {
		return err
	}
	return assemble(ctx, out, parts, sentences, o, seed, run)
}

// A devSentence is a line of a development set with its translations.
type devSentence struct {
	source     string
	references []string
}

// readDev returns the lines with text in the source and in a reference, or nil if there is no development set.
func readDev(dev corpus.Parallel, references ...string) (sentences []devSentence, err error) {
	if dev == (corpus.Parallel{}) {
		return nil, nil
	}
	for _, path := range append([]string{dev.Target}, references...) {
		line := 0
		for pair, err := range (corpus.Parallel{Source: dev.Source, Target: path}).Pairs() {
			if err != nil {
				return nil, err
			}
			if line == len(sentences) {
				sentences = append(sentences, devSentence{source: pair.Source})
			}
			if eval.TrimEnd(pair.Source) != "" && eval.TrimEnd(pair.Target) != "" {
				sentences[line].references = append(sentences[line].references, pair.Target)
			}
			line++
		}
	}
	sentences = slices.DeleteFunc(sentences, func(s devSentence) bool { return s.references == nil })
	if len(sentences) == 0 {
		return nil, fmt.Errorf("%s and %s have no pair with text on both sides to tune on", dev.Source, dev.Target)
	}
	return sentences, nil
}

func assemble(ctx context.Context, out string, parts Parts, dev []devSentence, o TuneOptions, seed int64, run Run) error {
	if parts.Parent != "" {
		parts.Prepared, parts.Table = parts.Parent, parts.Parent
	}
	s, err := readSettings(parts.Prepared)
	if err != nil {
		return err
	}
	m, err := openTable(s, parts.Prepared, parts.Table)
	if err != nil {
		return err
	}
	defer m.Close()
	specs, files := parts.features(s, m.table.Layout, o.Sparse)
	for _, spec := range specs {
		if err := m.add(ctx, spec, files[spec.File]); err != nil {
			return err
		}
	}
	m.inherit()
	if err := m.tune(ctx, dev, o, seed, run); err != nil {
		return err
	}

	// The settings go last, so that a folder that is half replaced does not open.
	if err := os.Remove(filepath.Join(out, settingsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := copyFiles(out, files); err != nil {
		return err
	}
	return m.save(out)
}

// tune improves the weights for the text that a user would get, detruecased and detokenised.
func (m *Model) tune(ctx context.Context, dev []devSentence, o TuneOptions, seed int64, run Run) error {
	if len(dev) == 0 || o.Iterations == 0 {
		return nil
	}
	search, err := o.search(m.settings.Limits, o.NBest)
	if err != nil {
		return err
	}
	inputs, references := make([][][]string, len(dev)), make([][]string, len(dev))
	for i, sentence := range dev {
		inputs[i], references[i] = m.pieces(sentence.source), sentence.references
	}
	sparse := make([]bool, len(m.terms))
	for i, term := range m.terms {
		sparse[i] = term.Sparse
	}
	result, err := tune.Run(ctx, tune.Problem{
		Weights: m.weights, Sparse: sparse, References: references, BLEU: eval.DefaultBLEU(m.settings.Languages.Target),
		Seed: uint64(seed), Threads: run.Threads, Log: run.Log, Progress: run.Progress,
		Decoder: func(weights []float32) tune.Decoder {
			decoders := m.newDecoders(weights)
			return func(ctx context.Context, sentence int) (candidates []tune.Candidate, err error) {
				list, err := decoders.decode(ctx, inputs[sentence], search, nil)
				for _, d := range list {
					// The penalty for copying is fixed, so no weights can make more copies win.
					if d.Copied <= list[0].Copied {
						candidates = append(candidates, tune.Candidate{Text: m.Text(d.Words), Values: d.Values})
					}
				}
				return candidates, err
			}
		},
	}, o.Options)
	if err != nil {
		return err
	}
	run.logger().Info("tuned", "iteration", result.Iteration, "bleu", float32(result.BLEU))
	m.weights = result.Weights
	return nil
}
