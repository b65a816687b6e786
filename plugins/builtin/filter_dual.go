package builtin

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/filter"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func dualComponent(open gpu) sdk.Component {
	return sdk.NewFilter("dual-cross-entropy", "how well two neural systems of opposite directions explain a pair",
		dualFilter{DualCrossEntropy: filter.DefaultDualCrossEntropy(), Device: autoDevice, gpu: open})
}

type dualFilter struct {
	filter.DualCrossEntropy
	ForwardSystem sdk.System `toml:"forward" required:"true" help:"a neural system from the source language, trained on other, clean pairs"`
	ReverseSystem sdk.System `toml:"reverse" required:"true" help:"one from the target language"`
	Device        string     `toml:"device" choices:"auto,cpu,cuda" help:"where they score; auto takes a GPU if tandem-cuda is installed and finds one"`

	gpu gpu
}

func (dualFilter) Resources() sdk.Resources { return sdk.Resources{Memory: 1 << 30} }

func (dualFilter) CheckSetup(setup sdk.Setup) error {
	want := setup.Languages
	for _, key := range []string{"forward", "reverse"} {
		if err := checkNeural(setup, key); err != nil {
			return err
		} else if got := setup.Referents[key].Languages; got != want {
			return &sdk.OptionError{Key: key, Reason: fmt.Sprintf("translates %s to %s, and must translate %s to %s", got.Source, got.Target, want.Source, want.Target)}
		}
		want = reversed(want)
	}
	return nil
}

func (f dualFilter) JudgeCorpus(ctx context.Context, job *sdk.Job, scores string) (err error) {
	if f.Forward, err = f.openCrossEntropies(job.Inputs["forward"].Path); err != nil {
		return err
	}
	if f.Reverse, err = f.openCrossEntropies(job.Inputs["reverse"].Path); err != nil {
		return err
	}
	return scorePairs(ctx, f, job, scores)
}

func (f dualFilter) openCrossEntropies(folder string) (func() (filter.CrossEntropies, error), error) {
	model, err := f.gpu.openModel(folder, f.Device)
	return func() (filter.CrossEntropies, error) {
		scorer, err := model.NewScorer(nmt.DefaultDecodeOptions(), 1)
		return func(ctx context.Context, pairs []corpus.Pair) ([]float64, error) {
			return crossEntropies(ctx, scorer, pairs)
		}, err
	}, err
}

func crossEntropies(ctx context.Context, scorer *nmt.Scorer, pairs []corpus.Pair) (entropies []float64, _ error) {
	scores, err := scorer.Score(ctx, pairs)
	if long, ok := errors.AsType[*nmt.TooLongError](err); ok {
		before, err := crossEntropies(ctx, scorer, pairs[:long.Pair])
		if err != nil {
			return nil, err
		}
		after, err := crossEntropies(ctx, scorer, pairs[long.Pair+1:])
		return append(append(before, math.Inf(1)), after...), err
	}
	for _, score := range scores {
		entropies = append(entropies, -score.LogProb/float64(score.Length))
	}
	return entropies, err
}
