package nmt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

const (
	// modelFormat is the version of the model folder.
	modelFormat     = 1
	descriptionFile = "nmt.json"
	curveFile       = "curve.tsv"
	maxPieces       = 4096 // in a sentence
)

// Model is a trained model with its preprocessing. It is safe for concurrent use.
type Model struct {
	Vocabularies   Vocabularies
	SourceLanguage string
	// LongestSource is the most pieces that a source had in training. Longer lines are split.
	LongestSource int
	// SingleSentences is set if few sources in training had several, so that the model would drop some.
	SingleSentences bool
	// TrainedOnCopies is set if a fifth of the training pairs had the same text on both sides.
	TrainedOnCopies bool
	// Tags, such as "<medical>", opened sources in training. Each part of a split line gets the line's.
	Tags []string
	// Members has one network, or those of an ensemble.
	Members []Member
	// Shares are the members' weights in an ensemble, which add up to 1. Without them all count alike.
	Shares []float64

	shortlist *shortlist    // nil without one
	device    kernel.Device // nil means the processor
}

// On returns the model with its translators, scorers and lattice searchers on a device. Nil is the processor.
func (m *Model) On(device kernel.Device) *Model {
	moved := *m
	moved.device = device
	return &moved
}

// Member is a network with its weights.
type Member struct {
	*network.Network
	Tensors map[string]network.Tensor
}

// NewMember checks that tensors are the weights of an architecture with the given vocabularies.
func NewMember(a network.Architecture, v Vocabularies, tensors map[string]network.Tensor) (Member, error) {
	n, err := network.New(a, v.Source.Size(), v.Target.Size())
	if err == nil {
		err = n.CheckTensors(tensors)
	}
	return Member{n, tensors}, err
}

// bind puts the members on a back end, for sentences of up to length rows.
func (m *Model) bind(backend kernel.Backend, length int) (members []*network.Bound) {
	for i, member := range m.Members {
		members = append(members, member.Constant(backend, member.Upload(backend, member.Tensors), length))
		if m.Shares != nil {
			members[i].Share = float32(m.Shares[i])
		}
	}
	backend.Flush()
	return members
}

type description struct {
	Format          int                    `json:"format"`
	SourceLanguage  string                 `json:"source_language"`
	LongestSource   int                    `json:"longest_source"`
	SingleSentences bool                   `json:"single_sentences"`
	TrainedOnCopies bool                   `json:"trained_on_copies,omitempty"`
	Shortlist       bool                   `json:"shortlist"`
	Tags            []string               `json:"tags,omitempty"`
	Members         []network.Architecture `json:"members"`
	Shares          []float64              `json:"shares,omitempty"`
}

func weightsFile(member int) string {
	if member == 0 {
		return "weights.safetensors"
	}
	return fmt.Sprintf("weights.%d.safetensors", member+1)
}

// Open loads a model folder.
func Open(dir string) (*Model, error) {
	d, err := readDescription(filepath.Join(dir, descriptionFile))
	if err != nil {
		return nil, err
	}
	m := &Model{
		SourceLanguage: d.SourceLanguage, LongestSource: d.LongestSource, SingleSentences: d.SingleSentences,
		TrainedOnCopies: d.TrainedOnCopies, Tags: d.Tags, Shares: d.Shares,
	}
	if m.Vocabularies, err = LoadVocabularies(dir); err != nil {
		return nil, err
	}
	for i, architecture := range d.Members {
		path := filepath.Join(dir, weightsFile(i))
		file, err := safetensors.Read(path)
		if err != nil {
			return nil, err
		}
		member, err := NewMember(architecture, m.Vocabularies, file.Tensors)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", path, descriptionFile, err)
		}
		m.Members = append(m.Members, member)
	}
	if d.Shortlist {
		m.shortlist, err = readShortlist(filepath.Join(dir, shortlistFile), m.Vocabularies)
	}
	return m, err
}

func readDescription(path string) (d description, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return d, err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&d)
	switch {
	case d.Format > modelFormat:
		return d, fmt.Errorf("%s has format %d, and this version of Tandem reads up to %d: upgrade it", path, d.Format, modelFormat)
	case err != nil:
		return d, fmt.Errorf("%s: %w", path, err)
	case d.Format < 1 || d.LongestSource < 1 || d.LongestSource > maxPieces || len(d.Members) == 0:
		return d, fmt.Errorf("%s: format, longest_source or members is missing or out of range", path)
	case d.Shares != nil && (len(d.Shares) != len(d.Members) || slices.Min(d.Shares) <= 0 || math.Abs(sum(d.Shares)-1) > 1e-6):
		return d, fmt.Errorf("%s: shares must be above 0, one for each member, and add up to 1", path)
	}
	return d, nil
}

// Save writes the model into a folder that exists.
func (m *Model) Save(dir string) (err error) {
	d := description{
		Format: modelFormat, SourceLanguage: m.SourceLanguage, LongestSource: m.LongestSource,
		SingleSentences: m.SingleSentences, TrainedOnCopies: m.TrainedOnCopies, Shortlist: m.shortlist != nil, Tags: m.Tags, Shares: m.Shares,
	}
	for i, member := range m.Members {
		d.Members = append(d.Members, member.Architecture)
		err = errors.Join(err, safetensors.Write(filepath.Join(dir, weightsFile(i)), safetensors.File{Tensors: member.Tensors}))
	}
	if d.Shortlist {
		err = errors.Join(err, m.shortlist.write(filepath.Join(dir, shortlistFile)))
	}
	content, jsonErr := json.MarshalIndent(d, "", "  ")
	return errors.Join(err, jsonErr, m.Vocabularies.Save(dir), os.WriteFile(filepath.Join(dir, descriptionFile), append(content, '\n'), 0o666))
}
