// Package marian converts between Tandem's neural models and those of Marian (Junczys-Dowmunt et al.
// 2018, "Marian: Fast Neural Machine Translation in C++"), such as OPUS-MT's. It reads Marian's own
// folders, and reads and writes those of transformers' MarianMTModel.
package marian

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/network"
)

const (
	sourceSubwordsFile = "source.spm"
	targetSubwordsFile = "target.spm"

	// longestSource is the most pieces that an imported model translates at once. Checkpoints have
	// positions for far more, but they were trained on single sentences.
	longestSource = 128
	// never is the output bias of a piece that gets no probability. It is finite in float16 too.
	never = -1e4
)

// Checkpoint is a model with its languages, which are empty if a folder does not give them.
type Checkpoint struct {
	*nmt.Model
	TargetLanguage string
}

// Import reads a folder in transformers' format, which has config.json, or in Marian's, which has
// decoder.yml or an npz file. Tensors and settings that it does not know are refused by name.
func Import(dir string) (Checkpoint, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Checkpoint{}, err
	}
	var archives []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".npz" {
			archives = append(archives, entry.Name())
		}
	}
	switch {
	case exists(dir, configFile):
		return importTransformers(dir)
	case exists(dir, decoderFile) || len(archives) > 0:
		return importNative(dir, archives)
	}
	return Checkpoint{}, fmt.Errorf("%s is no MarianMT or Marian folder: it has no %s, %s or .npz file", dir, configFile, decoderFile)
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// parts is a model in Tandem's layout, but with the ids of its checkpoint.
type parts struct {
	architecture   network.Architecture
	layers         map[string]network.Tensor
	tables         tables
	source, target vocabulary
}

// tables are the weights that have a row for each piece. Those that are tied are the same.
type tables struct{ source, target, output, bias table }

// tableNames returns Tandem's names of the source, target and output tables.
func tableNames(tie string) (source, target, output string) {
	switch tie {
	case "all":
		return "embeddings", "embeddings", "embeddings"
	case "target":
		return "embeddings.source", "embeddings.target", "embeddings.target"
	}
	return "embeddings.source", "embeddings.target", "output.weight"
}

const biasName = "output.bias"

// model renumbers the pieces so that the end of a sentence is 0. The decoder starts with the piece
// of the checkpoint's id start.
func (p parts) model(start, longest int) (m *nmt.Model, err error) {
	m = &nmt.Model{LongestSource: longest}
	var sourceOrder, targetOrder []int
	if m.Vocabularies.Source, sourceOrder, err = p.source.renumber(); err != nil {
		return nil, err
	}
	if m.Vocabularies.Target, targetOrder, err = p.target.renumber(); err != nil {
		return nil, err
	}
	if p.architecture.Tie == "all" && !slices.Equal(p.source.pieces, p.target.pieces) {
		return nil, fmt.Errorf("%s and %s differ, but the languages share their embeddings", p.source.path, p.target.path)
	}
	p.architecture.Start = int32(slices.Index(targetOrder, start))
	source, target, output := tableNames(p.architecture.Tie)
	for name, t := range map[string]table{source: p.tables.source, target: p.tables.target, output: p.tables.output} {
		if name == source {
			p.layers[name] = t.pick(sourceOrder).tensor()
		} else {
			p.layers[name] = t.pick(targetOrder).tensor()
		}
	}
	p.layers[biasName] = p.tables.bias.pick(targetOrder).transposed().tensor()
	member, err := nmt.NewMember(p.architecture, m.Vocabularies, p.layers)
	m.Members = []nmt.Member{member}
	return m, err
}
