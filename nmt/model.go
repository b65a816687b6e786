package nmt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
)

// modelFormat is the version of the model folder.
const modelFormat = 1

// The files of a model folder.
const (
	descriptionFile = "nmt.json"
	weightsFile     = "weights.safetensors"
	curveFile       = "curve.tsv"
	// VocabularyFile holds the subword model.
	VocabularyFile = "subwords.txt"
)

type description struct {
	Format         int          `json:"format"`
	Transformer    Architecture `json:"transformer"`
	SourceLanguage string       `json:"source_language"`
	LongestSource  int          `json:"longest_source"` // in training, in pieces
}

// Model is a trained model with its preprocessing. It is safe for concurrent use.
type Model struct {
	description
	vocabulary  *subword.Model
	transformer *transformer
	weights     []float32
}

func newModel(d description, vocabulary *subword.Model) *Model {
	return &Model{description: d, vocabulary: vocabulary, transformer: newTransformer(d.Transformer, vocabulary.Size())}
}

// Open loads a model folder.
func Open(dir string) (*Model, error) {
	path := filepath.Join(dir, descriptionFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d, err := parseDescription(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	vocabulary, err := subword.Load(filepath.Join(dir, VocabularyFile))
	if err != nil {
		return nil, err
	}
	path = filepath.Join(dir, weightsFile)
	file, err := safetensors.Read(path)
	if err != nil {
		return nil, err
	}
	m := newModel(d, vocabulary)
	if m.weights, err = m.transformer.join(file.Tensors); err != nil {
		return nil, fmt.Errorf("%s does not fit the model: %w", path, err)
	}
	return m, nil
}

func parseDescription(content []byte) (d description, err error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&d)
	switch {
	case d.Format > modelFormat:
		return d, fmt.Errorf("the model has format %d, and this version of Tandem reads up to %d: upgrade it", d.Format, modelFormat)
	case err != nil:
		return d, err
	case d.Format < 1 || d.LongestSource < 1 || d.LongestSource > 4096:
		return d, errors.New("format or longest_source is missing or out of range")
	}
	return d, d.Transformer.Check()
}

func (m *Model) save(dir string) error {
	content, err := json.MarshalIndent(m.description, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(
		safetensors.Write(filepath.Join(dir, weightsFile), safetensors.File{Tensors: m.transformer.split(m.weights)}),
		m.vocabulary.Save(filepath.Join(dir, VocabularyFile)),
		os.WriteFile(filepath.Join(dir, descriptionFile), append(content, '\n'), 0o666))
}
