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
	"github.com/tandem-mt/tandem/smt/phrase"
	"github.com/tandem-mt/tandem/smt/tune"
)

// Parts holds the folders that the stages wrote.
type Parts struct {
	Prepared, LanguageModel, Table string

	Operations         string // with a model of operation sequences; empty means none
	MoreLanguageModels []Part // each becomes the feature "language_model.NAME"
	Parent             string // a model folder whose weights tuning starts from; empty means the untuned weights
}

// A Part is a folder with a name.
type Part struct{ Name, Dir string }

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
	s, err := readSettings(parts.Prepared)
	if err != nil {
		return err
	}
	m, err := openTable(s, parts.Prepared, parts.Table)
	if err != nil {
		return err
	}
	defer m.Close()
	specs, files := parts.features(m.table.Layout)
	for _, spec := range append(specs, sparseFeatures(o.Sparse, m.table.Layout)...) {
		if err := m.add(ctx, spec, files[spec.File]); err != nil {
			return err
		}
	}
	if err := m.inherit(parts.Parent); err != nil {
		return err
	}
	if err := m.tune(ctx, dev, o, seed, run); err != nil {
		return err
	}

	// The settings go last, so that a folder that is half replaced does not open.
	if err := os.Remove(filepath.Join(out, settingsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name, path := range files {
		if err := copyFile(filepath.Join(out, name), path); err != nil {
			return err
		}
	}
	return m.save(out)
}

// features lists the dense features of the parts, and where each file of the model's folder comes from.
func (p Parts) features(layout phrase.Layout) (specs []featureSpec, files map[string]string) {
	specs, files = basicFeatures(layout), map[string]string{
		truecaserFile: filepath.Join(p.Prepared, truecaserFile), tableFile: filepath.Join(p.Table, tableFile), lmFile: filepath.Join(p.LanguageModel, lmFile),
	}
	for i, part := range p.MoreLanguageModels {
		spec := featureSpec{Kind: languageModelKind, Name: languageModelKind + "." + part.Name, File: fmt.Sprintf("lm.%d.bin", i+1)}
		specs, files[spec.File] = append(specs, spec), filepath.Join(part.Dir, lmFile)
	}
	if p.Operations != "" {
		specs, files[operationsFile] = append(specs, featureSpec{Kind: operationsKind, File: operationsFile}), filepath.Join(p.Operations, operationsFile)
	}
	return specs, files
}

// inherit sets the weights to start from. Language models share the untuned weight of one, and a parent's
// weights replace those of the terms that it has too.
func (m *Model) inherit(parent string) error {
	models := slices.DeleteFunc(slices.Clone(m.features), func(f feature) bool { return f.Kind != languageModelKind })
	for _, f := range models {
		m.weights[f.first] /= float32(len(models))
	}
	if parent == "" {
		return nil
	}
	s, err := readSettings(parent)
	for i, term := range m.terms {
		if weight := s.Weights[term.Name]; weight != nil {
			m.weights[i] = *weight
		}
	}
	return err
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
	result, err := tune.Run(ctx, tune.Problem{
		Weights: m.weights, References: references, BLEU: eval.DefaultBLEU(m.settings.Languages.Target),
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
