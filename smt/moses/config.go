// Package moses reads and writes the files of a phrase-based Moses system: moses.ini, and its phrase
// and reordering tables as text (Koehn et al. 2007, "Moses: Open Source Toolkit for Statistical
// Machine Translation").
package moses

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
)

// A Config is a moses.ini that Tandem can follow.
type Config struct {
	DistortionLimit int
	TableLimit      int // 0 means none
	MaxPhraseLength int // longer source phrases are not used; 0 means no limit

	Table          Feature
	Reorderings    []Reordering
	LanguageModels []Feature
	OSM            *Feature // with one weight, or with five if it has its support features

	WordPenalty, PhrasePenalty, Distortion *Feature

	// Indicators holds the weights of the names in the table's column of sparse features.
	Indicators map[string]float32
	// PhraseLength holds the weights of that feature by names such as "s2", "t3" and "2,3". It is nil
	// if the feature is absent.
	PhraseLength map[string]float32

	// Search names the sections that set the search's width and kind.
	Search []string
	// FromTandem says that Tandem wrote the config, and left its settings for raw text beside it.
	FromTandem bool
}

// A Feature is a line of [feature], with its weights.
type Feature struct {
	Name    string
	Path    string // if it has a file
	Weights []float32
}

// A Reordering is a lexicalised reordering table.
type Reordering struct {
	Feature
	Type ReorderingType
}

const fromTandem = "# Written by Tandem. Its settings for raw text lie beside this file; Moses does not read them."

// Write prints the dense features of the config. Its paths must be free of white space.
func (c *Config) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	if c.FromTandem {
		fmt.Fprintf(out, "%s\n\n", fromTandem)
	}
	fmt.Fprintf(out, "[input-factors]\n0\n\n[mapping]\n0 T 0\n\n[distortion-limit]\n%d\n\n[feature]\n", c.DistortionLimit)
	var weights []byte
	feature := func(kind string, f *Feature, arguments string) {
		if f == nil {
			return
		}
		if f.Path != "" {
			arguments = fmt.Sprintf(" num-features=%d path=%s%s", len(f.Weights), f.Path, arguments)
		}
		fmt.Fprintf(out, "%s name=%s%s\n", kind, f.Name, arguments)
		weights = append(append(weights, f.Name...), '=')
		for _, value := range f.Weights {
			weights = strconv.AppendFloat(append(weights, ' '), float64(value), 'g', -1, 32)
		}
		weights = append(weights, '\n')
	}
	const factors = " input-factor=0 output-factor=0"
	feature("UnknownWordPenalty", &Feature{Name: "UnknownWordPenalty0", Weights: []float32{1}}, "")
	feature("WordPenalty", c.WordPenalty, "")
	feature("PhrasePenalty", c.PhrasePenalty, "")
	feature("PhraseDictionaryMemory", &c.Table, fmt.Sprint(factors, " table-limit=", c.TableLimit))
	for _, r := range c.Reorderings {
		feature("LexicalReordering", &r.Feature, factors+" type="+r.Type.Name+"-allff")
	}
	feature("Distortion", c.Distortion, "")
	support := " support-features=yes"
	if c.OSM != nil && len(c.OSM.Weights) == 1 {
		support = " support-features=no"
	}
	feature("OpSequenceModel", c.OSM, factors+support)
	for _, m := range c.LanguageModels {
		feature("KENLM", &m, " factor=0")
	}
	fmt.Fprintf(out, "\n[weight]\n%s", weights)
	return out.Flush()
}
