// Package smt trains and runs phrase-based statistical translation systems on raw text.
//
// [Train] turns a parallel corpus into a model folder, [ImportMoses] a Moses system, and [Open] loads
// one. Training has stages, which can also be run apart. Each reads the folders of earlier ones and
// writes its own:
//
//	Prepare                raw corpus              tokenised, truecased text
//	Align                  Prepare                 word links
//	BuildLanguageModel     Prepare                 n-gram model of the target
//	BuildMonolingualModel  Prepare, raw text       n-gram model of that text
//	MixLanguageModels      those models, dev set   their linear mixture
//	BuildTable             Prepare, Align          phrase table
//	BuildOperationModel    Prepare, Align          n-gram model of operations
//	Tune                   all but Align, dev set  the model folder
//
// Models and translations are the same for any number of threads.
package smt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// Languages holds the codes, such as "de", that choose the tokenisers.
type Languages struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

// Data is the raw text that a system learns from.
type Data struct {
	Languages Languages
	Train     corpus.Parallel
	Dev       corpus.Parallel // the zero value means none: the default weights stand

	MoreTrain   []corpus.Parallel // further parts of the training corpus, each a domain of its own
	Monolingual []string          // files of further target text, each for a language model of its own
}

// Train runs all stages and leaves a self-contained model in the folder out.
func Train(ctx context.Context, out string, data Data, o Options, run Run) error {
	if err := o.Validate(); err != nil {
		return err
	}
	dev, err := readDev(data.Dev)
	if err != nil {
		return err
	}
	if o.Mix == Interpolate && len(data.Monolingual) > 0 && dev == nil {
		return errors.New("interpolating language models needs a dev set")
	}
	work, err := os.MkdirTemp(cmp.Or(run.TempDir, tempfile.Dir()), "tandem-smt-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	parts := Parts{Prepared: filepath.Join(work, "text"), LanguageModel: filepath.Join(work, "lm"), Table: filepath.Join(work, "table")}
	aligned := filepath.Join(work, "links")
	if err := Prepare(ctx, parts.Prepared, data.Train, data.Languages, o.Prepare, run, data.MoreTrain...); err != nil {
		return err
	}
	if err := Align(ctx, aligned, parts.Prepared, o.Align, run); err != nil {
		return err
	}
	if err := BuildLanguageModel(ctx, parts.LanguageModel, parts.Prepared, o.LM, run); err != nil {
		return err
	}
	if err := BuildTable(ctx, parts.Table, parts.Prepared, aligned, o.Table, run); err != nil {
		return err
	}
	if o.OSM.Order > 0 {
		parts.Operations = filepath.Join(work, "osm")
		if err := BuildOperationModel(ctx, parts.Operations, parts.Prepared, aligned, o.OSM, run); err != nil {
			return err
		}
	}
	for i, path := range data.Monolingual {
		parts.MoreLanguageModels = append(parts.MoreLanguageModels, fmt.Sprint(parts.LanguageModel, i))
		if err := BuildMonolingualModel(ctx, parts.MoreLanguageModels[i], parts.Prepared, path, o.LM, run); err != nil {
			return err
		}
	}
	if o.Mix == Interpolate && len(data.Monolingual) > 0 {
		all := append([]string{parts.LanguageModel}, parts.MoreLanguageModels...)
		parts.LanguageModel, parts.MoreLanguageModels = filepath.Join(work, "mix"), nil
		if err := MixLanguageModels(ctx, parts.LanguageModel, parts.Prepared, all, data.Dev.Target, run); err != nil {
			return err
		}
	}
	return assemble(ctx, out, parts, dev, o.Tune, o.Seed, run)
}
