package smt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// The kinds of feature.
const (
	translationKind   = "translation"
	languageModelKind = "language_model"
	wordPenaltyKind   = "word_penalty"
	phrasePenaltyKind = "phrase_penalty"
	distortionKind    = "distortion"
	reorderingKind    = "reordering"
	operationsKind    = "operation_sequence"
	phraseLengthKind  = "phrase_length"
	countBinKind      = "count_bin"
	domainKind        = "domain"
)

// operationsFile is the n-gram model of operation sequences, in the folder of its stage and of a model.
const operationsFile = "osm.bin"

// A featureSpec is an item of the list in settingsFile from which a model is assembled.
type featureSpec struct {
	Kind string `json:"kind"`
	// Label is what Moses calls the feature, if that is not the usual name of its kind with a number.
	Label string `json:"label,omitempty"`

	Name      string   `json:"name,omitempty"`       // language_model, operation_sequence: of its terms, if not the kind
	File      string   `json:"file,omitempty"`       // language_model, operation_sequence: in the model's folder
	NoSupport bool     `json:"no_support,omitempty"` // operation_sequence: the probability alone
	Index     int      `json:"index,omitempty"`      // reordering: which of the table's models
	MaxLength int      `json:"max_length,omitempty"` // phrase_length
	Bins      []uint32 `json:"bins,omitempty"`       // count_bin: the highest count of each but the last
}

// A feature is a part of an open model.
type feature struct {
	featureSpec
	create      func() decoder.Feature // for one decoder
	ngrams      *lm.Model              // of its file, if it has one
	first, last int                    // its terms are those from first up to but not including last
}

// basicFeatures lists the features that every trained model has, and all that a folder without a list has.
func basicFeatures(layout phrase.Layout) []featureSpec {
	specs := []featureSpec{
		{Kind: translationKind}, {Kind: languageModelKind, File: lmFile}, {Kind: wordPenaltyKind}, {Kind: phrasePenaltyKind}, {Kind: distortionKind},
	}
	for i := range layout.Reordering {
		specs = append(specs, featureSpec{Kind: reorderingKind, Index: i})
	}
	return specs
}

// sparseFeatures lists the features of those kinds that a table can serve.
func sparseFeatures(kinds []string, layout phrase.Layout) (specs []featureSpec) {
	if slices.Contains(kinds, phraseLengthKind) {
		specs = append(specs, featureSpec{Kind: phraseLengthKind, MaxLength: 5})
	}
	if slices.Contains(kinds, countBinKind) {
		specs = append(specs, featureSpec{Kind: countBinKind, Bins: []uint32{1, 2, 3, 4, 6, 10}})
	}
	if slices.Contains(kinds, domainKind) && len(layout.Domains) > 1 {
		specs = append(specs, featureSpec{Kind: domainKind})
	}
	return specs
}

// factory checks a feature against a table, and returns the function that makes it for a decoder.
func (f *feature) factory(table *phrase.Table) (func() decoder.Feature, error) {
	if needsFile := f.Kind == languageModelKind || f.Kind == operationsKind; needsFile != (f.ngrams != nil) {
		return nil, errors.New("a file is for language_model and operation_sequence, and they need one")
	}
	name := cmp.Or(f.Name, f.Kind)
	var shared decoder.Feature
	switch f.Kind {
	case languageModelKind:
		return decoder.NewLanguageModel(name, f.ngrams, table.Target).Feature, nil
	case operationsKind:
		return func() decoder.Feature { return decoder.Operations(name, f.ngrams, table, !f.NoSupport) }, nil
	case reorderingKind:
		if f.Index < 0 || f.Index >= len(table.Reordering) {
			return nil, fmt.Errorf("index is %d, but the table has %d reordering models", f.Index, len(table.Reordering))
		}
		return func() decoder.Feature { return decoder.Reorderings(table.Layout)[f.Index] }, nil
	case translationKind:
		shared = decoder.Translation{Scores: table.Scores}
	case wordPenaltyKind:
		shared = decoder.WordPenalty{}
	case phrasePenaltyKind:
		shared = decoder.PhrasePenalty{}
	case distortionKind:
		shared = decoder.Distortion{}
	case phraseLengthKind:
		if f.MaxLength < 1 || f.MaxLength > phrase.MaxLength {
			return nil, checkLength(f.MaxLength, phrase.MaxLength)
		}
		shared = decoder.PhraseLength{Max: f.MaxLength}
	case countBinKind:
		if !slices.IsSorted(f.Bins) {
			return nil, fmt.Errorf("bins are %d, but must rise", f.Bins)
		}
		shared = decoder.CountBins{Limits: f.Bins}
	case domainKind:
		shared = decoder.Domains{Names: table.Domains}
	default:
		return nil, errors.New("there is no such kind")
	}
	return func() decoder.Feature { return shared }, nil
}

// label gives each feature that lacks one the name that Moses would: that of its kind, and a number.
func label(features []feature) {
	names := map[string]string{
		translationKind: "TranslationModel", languageModelKind: "LM", wordPenaltyKind: "WordPenalty", phrasePenaltyKind: "PhrasePenalty",
		distortionKind: "Distortion", reorderingKind: "LexicalReordering", operationsKind: "OpSequenceModel",
	}
	seen := map[string]int{}
	for i := range features {
		if f := &features[i]; f.Label == "" && names[f.Kind] != "" {
			f.Label = fmt.Sprint(names[f.Kind], seen[f.Kind])
		}
		seen[features[i].Kind]++
	}
}

// A Column is a name in an n-best list, with the part of [Hypothesis.Features] that follows it.
type Column struct {
	Name        string
	First, Last int  // Features[First:Last]
	Sparse      bool // it is left out where its value is 0
}

// Columns returns the layout of an n-best list. It has a column for each of [Model.Features], or in the
// manner of Moses one for all the terms of a dense feature, in its usual order.
func (m *Model) Columns(likeMoses bool) []Column {
	var contextual, penalties, table, single []Column
	for _, f := range m.features {
		switch whole := (Column{Name: f.Label, First: f.first, Last: f.last}); {
		case !likeMoses || f.first == f.last || m.terms[f.first].Sparse:
			for i := f.first; i < f.last; i++ {
				single = append(single, Column{m.terms[i].Name, i, i + 1, m.terms[i].Sparse})
			}
		case f.Kind == translationKind:
			table = append(table, whole)
		case f.Kind == wordPenaltyKind || f.Kind == phrasePenaltyKind:
			penalties = append(penalties, whole)
		default:
			contextual = append(contextual, whole)
		}
	}
	return slices.Concat(contextual, penalties, table, single)
}
