package smt

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/moses"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// ExportMoses writes the model in the folder dir into the folder out, as a moses.ini with text tables
// and ARPA files. Moses reads paths from where it is started, so they begin with home, the absolute path
// that out is to have. They are bare names if home is empty, or has characters that a moses.ini cannot hold.
//
// Moses2 has no sparse features, so their weighted sum becomes one more score of the phrase table.
func ExportMoses(ctx context.Context, out, home, dir string, run Run) error {
	m, err := Open(dir)
	if err != nil {
		return err
	}
	defer m.Close()
	if strings.ContainsAny(home, "#= \t\r\n") {
		run.logger().Warn("a moses.ini cannot hold the folder's path, so start Moses in that folder", "folder", home)
		home = ""
	}
	if m.settings.Compounds {
		run.logger().Info("the model splits compounds and Moses does not: prepare its input with tandem model tokenize")
	}
	own := m.settings.Limits.orDefault()
	x := exporter{
		Model: m, home: home, threads: run.Threads, writers: map[string]func(io.Writer) error{},
		config: moses.Config{DistortionLimit: own.DistortionLimit, TableLimit: own.TableLimit, FromTandem: true},
	}
	for i := range m.features {
		x.addFeature(ctx, &m.features[i])
	}
	x.addTable(ctx)
	x.writers["moses.ini"] = x.config.Write
	names := slices.Sorted(maps.Keys(x.writers))
	err = parallel.For(ctx, run.Threads, len(names), func(_, i int) error { return writeFile(filepath.Join(out, names[i]), x.writers[names[i]]) })
	if err != nil {
		return err
	}
	s := m.settings
	s.Features, s.Weights, s.Pairs = nil, nil, nil
	return errors.Join(copyFiles(out, s.textFiles(dir)), s.write(out))
}

type exporter struct {
	*Model
	home    string
	threads int
	config  moses.Config
	writers map[string]func(io.Writer) error // by file name

	sparse        []decoder.Feature
	sparseWeights []float32
}

func (x *exporter) file(name string, write func(io.Writer) error) string {
	x.writers[name] = write
	return filepath.Join(x.home, name)
}

func (x *exporter) addFeature(ctx context.Context, f *feature) {
	c, out := &x.config, moses.Feature{Name: f.Label, Weights: slices.Clone(x.weights[f.first:f.last])}
	if f.ngrams != nil {
		out.Path = x.file(strings.TrimSuffix(f.File, ".bin")+".arpa", func(w io.Writer) error {
			escaped, err := f.ngrams.Respell(text.Escape)
			if err != nil {
				return err
			}
			return lm.WriteARPA(ctx, w, escaped, x.threads)
		})
	}
	switch f.Kind {
	case translationKind:
		c.Table = out
	case languageModelKind:
		c.LanguageModels = append(c.LanguageModels, out)
	case operationsKind:
		c.OSM = &out
	case wordPenaltyKind:
		c.WordPenalty = &out
	case phrasePenaltyKind:
		c.PhrasePenalty = &out
	case distortionKind:
		c.Distortion = &out
	case reorderingKind:
		kind := moses.TypeOf(x.table.Reordering[f.Index])
		out.Path = x.file("reordering-table."+kind.Name, func(w io.Writer) error { return moses.WriteReorderingTable(ctx, w, x.table, f.Index) })
		c.Reorderings = append(c.Reorderings, moses.Reordering{Feature: out, Type: kind})
	default:
		x.sparse, x.sparseWeights = append(x.sparse, f.create()), append(x.sparseWeights, out.Weights...)
	}
}

// addTable folds the sparse features into a score. A copied word has no scores, so what those features
// give it goes into the phrase penalty, and is taken from the score of every pair.
func (x *exporter) addTable(ctx context.Context) {
	var extra func(source []int32, e *phrase.Entry) float32
	if c := &x.config; slices.ContainsFunc(x.sparseWeights, func(w float32) bool { return w != 0 }) {
		rate := decoder.Rater(x.sparse, x.sparseWeights)
		copied := rate([]int32{0}, &phrase.Entry{Target: []int32{0}})
		if c.PhrasePenalty == nil {
			c.PhrasePenalty = &moses.Feature{Name: "PhrasePenalty0", Weights: []float32{0}}
		}
		// No pair's sum is beyond the sum of all weights, and its exponential must fit Moses's float.
		scale := float32(1)
		for _, w := range x.sparseWeights {
			scale += max(w, -w) / 32
		}
		c.PhrasePenalty.Weights[0], c.Table.Weights = c.PhrasePenalty.Weights[0]+copied, append(c.Table.Weights, scale)
		extra = func(source []int32, e *phrase.Entry) float32 { return (rate(source, e) - copied) / scale }
	}
	x.config.Table.Path = x.file("phrase-table", func(w io.Writer) error { return moses.WritePhraseTable(ctx, w, x.table, extra) })
}
