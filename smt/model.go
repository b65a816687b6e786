package smt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// A Model is a trained system. It is safe for concurrent use until it is closed.
type Model struct {
	settings       settings
	source, target *text.Tokenizer
	truecaser      *text.Truecaser
	table          *phrase.Table
	lm             *lm.Model
	language       *decoder.LanguageModel
	terms          []decoder.Term
	decoders       *decoders
}

// Open loads the model in a folder. Its large files are mapped into memory.
func Open(dir string) (*Model, error) {
	m, err := openParts(context.Background(), Parts{dir, dir, dir})
	if err != nil {
		return nil, err
	}
	weights, err := m.savedWeights()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", filepath.Join(dir, settingsFile), err), m.Close())
	}
	m.decoders = m.newDecoders(weights)
	return m, nil
}

// openParts loads all of a model but its weights.
func openParts(ctx context.Context, parts Parts) (m *Model, err error) {
	m = new(Model)
	if m.settings, err = readSettings(parts.Prepared); err != nil {
		return nil, err
	}
	m.source, m.target = text.NewTokenizer(m.settings.Languages.Source), text.NewTokenizer(m.settings.Languages.Target)
	if m.truecaser, err = text.LoadTruecaser(filepath.Join(parts.Prepared, truecaserFile)); err != nil {
		return nil, err
	}
	if m.table, err = phrase.Open(filepath.Join(parts.Table, tableFile)); err != nil {
		return nil, err
	}
	lmPath := filepath.Join(parts.LanguageModel, lmFile)
	if m.lm, err = lm.Open(ctx, lmPath); err != nil {
		return nil, errors.Join(err, m.table.Close())
	}
	if err := m.lm.Verify(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", lmPath, err), m.Close())
	}
	m.language = decoder.NewLanguageModel("language_model", m.lm, m.table.Target)
	m.terms = decoder.Terms(m.features())
	return m, nil
}

// features returns the features of the model, for one decoder.
func (m *Model) features() []decoder.Feature {
	return append([]decoder.Feature{
		decoder.Translation{Scores: m.table.Scores}, m.language.Feature(), decoder.Penalties{}, decoder.Distortion{},
	}, decoder.Reorderings(m.table.Layout)...)
}

// maxWeight keeps sums of scores far from the end of float32's range, where all would compare equal.
const maxWeight = 1e6

func (m *Model) savedWeights() ([]float32, error) {
	weights, unused := make([]float32, len(m.terms)), maps.Clone(m.settings.Weights)
	for i, term := range m.terms {
		weight := unused[term.Name]
		if weight == nil {
			return nil, fmt.Errorf("no weight for %q", term.Name)
		}
		if *weight < -maxWeight || *weight > maxWeight {
			return nil, fmt.Errorf("the weight of %q is %g, beyond the limit of ±%g", term.Name, *weight, maxWeight)
		}
		weights[i] = *weight
		delete(unused, term.Name)
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("the model has no features named %q", slices.Sorted(maps.Keys(unused)))
	}
	return weights, nil
}

// Languages returns the languages that the model translates between.
func (m *Model) Languages() Languages { return m.settings.Languages }

// Features returns the names of [Hypothesis.Features], in their order.
func (m *Model) Features() []string {
	names := make([]string, len(m.terms))
	for i, term := range m.terms {
		names[i] = term.Name
	}
	return names
}

// Close releases the model's files.
func (m *Model) Close() error { return errors.Join(m.table.Close(), m.lm.Close()) }
