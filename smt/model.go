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
	"github.com/tandem-mt/tandem/smt/compound"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// A Model is a trained system. It is safe for concurrent use until it is closed.
type Model struct {
	settings       settings
	source, target *text.Tokenizer
	truecaser      *text.Truecaser
	splitter       *compound.Splitter // nil unless compounds are split
	table          *phrase.Table
	files          []*lm.Model
	features       []feature
	terms          []decoder.Term
	weights        []float32 // by term
	decoders       *decoders
}

// Open loads the model in a folder. Its large files are mapped into memory.
func Open(dir string) (*Model, error) {
	s, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	m, err := openTable(s, dir, dir)
	if err != nil {
		return nil, err
	}
	if err := m.openSaved(dir); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// openSaved adds the features and the weights that the settings list.
func (m *Model) openSaved(dir string) (err error) {
	specs := m.settings.Features
	if len(specs) == 0 {
		specs = basicFeatures(m.table.Layout)
	}
	for _, spec := range specs {
		if err := m.add(context.Background(), spec, filepath.Join(dir, spec.File)); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(dir, settingsFile), err)
		}
	}
	if m.weights, err = m.savedWeights(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, settingsFile), err)
	}
	m.decoders = m.newDecoders(m.weights)
	return nil
}

// openTable returns a model without features, from the folders of its truecaser and of its table.
func openTable(s settings, prepared, table string) (m *Model, err error) {
	m = &Model{settings: s, source: text.NewTokenizer(s.Languages.Source), target: text.NewTokenizer(s.Languages.Target)}
	if m.truecaser, err = text.LoadTruecaser(filepath.Join(prepared, truecaserFile)); err != nil {
		return nil, err
	}
	if s.Compounds {
		if m.splitter, err = compound.Load(filepath.Join(prepared, compoundsFile)); err != nil {
			return nil, err
		}
	}
	if m.table, err = phrase.Open(filepath.Join(table, tableFile)); err != nil {
		return nil, err
	}
	return m, nil
}

// add appends a feature with its untuned weights. If it has a file, that is read from path.
func (m *Model) add(ctx context.Context, spec featureSpec, path string) (err error) {
	f := feature{featureSpec: spec, first: len(m.terms)}
	if f.File != "" {
		if filepath.Base(f.File) != f.File {
			return fmt.Errorf("feature %q: the file %q is not in the model's folder", f.Kind, f.File)
		}
		if f.ngrams, err = lm.Open(ctx, path); err != nil {
			return err
		}
		m.files = append(m.files, f.ngrams)
		if err := f.ngrams.Verify(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if f.create, err = f.factory(m.table); err != nil {
		return fmt.Errorf("feature %q: %w", f.Kind, err)
	}
	for _, term := range f.create().Terms() {
		if slices.ContainsFunc(m.terms, func(t decoder.Term) bool { return t.Name == term.Name }) {
			return fmt.Errorf("two features are named %q", term.Name)
		}
		m.terms, m.weights = append(m.terms, term), append(m.weights, term.Weight)
	}
	f.last = len(m.terms)
	m.features = append(m.features, f)
	label(m.features)
	return nil
}

// save writes the settings into a folder, with the list of features and the weights.
func (m *Model) save(dir string) error {
	s := m.settings
	s.Features, s.Weights = nil, map[string]*float32{}
	for _, f := range m.features {
		s.Features = append(s.Features, f.featureSpec)
	}
	for i, term := range m.terms {
		s.Weights[term.Name] = &m.weights[i]
	}
	return s.write(dir)
}

// maxWeight keeps sums of scores far from the end of float32's range, where all would compare equal.
const maxWeight = 1e6

func (m *Model) savedWeights() ([]float32, error) {
	weights, unused := make([]float32, len(m.terms)), maps.Clone(m.settings.Weights)
	for i, term := range m.terms {
		weight, listed := unused[term.Name]
		if !listed && term.Sparse {
			continue
		}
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
func (m *Model) Close() error {
	err := m.table.Close()
	for _, file := range m.files {
		err = errors.Join(err, file.Close())
	}
	return err
}
