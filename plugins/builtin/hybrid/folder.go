package hybrid

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/smt"
)

const (
	format       = 1
	settingsFile = "hybrid.json"
	smtFolder    = "smt"
	nmtFolder    = "nmt"
	maxWeight    = 1e9
)

// Model is both parents, and the weights of a path's features. It is safe for concurrent use.
type Model struct {
	SMT     *smt.Model
	NMT     *nmt.Model
	Weights nmt.PathFeatures
}

type settings struct {
	Format  int              `json:"format"`
	Weights nmt.PathFeatures `json:"weights"`
}

// Create makes dir a model folder with the default weights, by copying a phrase-based and a neural one into it.
func Create(dir, phraseBased, neural string) error {
	for name, from := range map[string]string{smtFolder: phraseBased, nmtFolder: neural} {
		to := filepath.Join(dir, name)
		if err := os.RemoveAll(to); err != nil {
			return err
		}
		if err := os.CopyFS(to, os.DirFS(from)); err != nil {
			return err
		}
	}
	return SaveWeights(dir, DefaultWeights())
}

// SaveWeights replaces a model folder's weights.
func SaveWeights(dir string, weights nmt.PathFeatures) error {
	content, err := json.MarshalIndent(settings{format, weights}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, settingsFile), append(content, '\n'), 0o666)
}

// Open loads a model folder.
func Open(dir string) (m *Model, err error) {
	path := filepath.Join(dir, settingsFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m = new(Model)
	if m.Weights, err = parseSettings(content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if m.NMT, err = nmt.Open(filepath.Join(dir, nmtFolder)); err != nil {
		return nil, err
	}
	if m.SMT, err = smt.Open(filepath.Join(dir, smtFolder)); err != nil {
		return nil, err
	}
	return m, nil
}

func parseSettings(content []byte) (nmt.PathFeatures, error) {
	var s settings
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&s)
	switch w := s.Weights; {
	case s.Format > format:
		err = fmt.Errorf("it has format %d, and this version of Tandem reads up to %d: upgrade it", s.Format, format)
	case err != nil:
	case s.Format < 1 || w == nmt.PathFeatures{}:
		err = errors.New("format or weights is missing")
	case min(w.Neural, w.Lattice) < 0 || max(w.Neural, w.Lattice, math.Abs(w.Length)) > maxWeight:
		err = fmt.Errorf("a weight is beyond %g, or that of a model is negative", maxWeight)
	}
	return s.Weights, err
}

// Close frees the phrase-based model's files.
func (m *Model) Close() error { return m.SMT.Close() }
