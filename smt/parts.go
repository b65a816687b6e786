package smt

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// Parts holds the folders that the stages wrote.
type Parts struct {
	Prepared, LanguageModel, Table string

	Operations         string   // of [BuildOperationModel]; empty means none
	MoreLanguageModels []string // each becomes a feature

	// Parent is a model folder to adapt. It stands in for Prepared, Table and Operations, and for
	// LanguageModel if that is empty. Its features are kept, and tuning starts from its weights.
	Parent string
}

// languageModelSpec names the language model with an index, and its file.
func languageModelSpec(i int) featureSpec {
	if i == 0 {
		return featureSpec{Kind: languageModelKind, File: lmFile}
	}
	return featureSpec{Kind: languageModelKind, Name: fmt.Sprint(languageModelKind, ".", i), File: fmt.Sprintf("lm.%d.bin", i)}
}

// features lists the features of the parts, and where each file of the model's folder comes from.
func (p Parts) features(s settings, layout phrase.Layout, sparse []string) (specs []featureSpec, files map[string]string) {
	if specs = slices.Clone(s.Features); len(specs) == 0 {
		specs = basicFeatures(layout)
	}
	files = s.textFiles(p.Prepared)
	files[tableFile] = filepath.Join(p.Table, tableFile)
	models := 0
	for _, spec := range specs {
		if spec.File != "" {
			files[spec.File] = filepath.Join(p.Parent, spec.File)
		}
		if spec.Kind == languageModelKind {
			models++
		}
	}
	if p.LanguageModel != "" {
		files[lmFile] = filepath.Join(p.LanguageModel, lmFile)
	}
	for i, dir := range p.MoreLanguageModels {
		spec := languageModelSpec(models + i)
		specs, files[spec.File] = append(specs, spec), filepath.Join(dir, lmFile)
	}
	if p.Parent != "" {
		return specs, files
	}
	if p.Operations != "" {
		specs, files[operationsFile] = append(specs, featureSpec{Kind: operationsKind, File: operationsFile}), filepath.Join(p.Operations, operationsFile)
	}
	return append(specs, sparseFeatures(sparse, layout)...), files
}

// inherit sets the weights to start from: a parent's, for the terms that it has. Language models that it
// lacks take an even share of the weight that its own have together, or of the untuned weight of one.
func (m *Model) inherit() {
	var old, added []*float32
	var total float32
	for _, f := range m.features {
		for i := f.first; i < f.last; i++ {
			saved := m.settings.Weights[m.terms[i].Name]
			if saved != nil {
				m.weights[i] = *saved
			}
			if f.Kind == languageModelKind && (saved != nil || f.File == lmFile) {
				old, total = append(old, &m.weights[i]), total+m.weights[i]
			} else if f.Kind == languageModelKind {
				added = append(added, &m.weights[i])
			}
		}
	}
	all := float32(len(old) + len(added))
	for _, weight := range old {
		*weight *= float32(len(old)) / all
	}
	for _, weight := range added {
		*weight = total / all
	}
}
