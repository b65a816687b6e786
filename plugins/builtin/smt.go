package builtin

import (
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/smt"
)

func smtComponent() sdk.Component {
	return sdk.NewEngine("smt", "phrase-based statistical translation",
		smtEngine{Options: smt.DefaultOptions(), Decode: smt.DefaultDecodeOptions()})
}

type smtEngine struct {
	smt.Options
	Decode smt.DecodeOptions `toml:"decode"`
}

func (e smtEngine) Check() error {
	if err := e.LM.Validate(); err != nil {
		return &sdk.OptionError{Key: "lm", Reason: err.Error()}
	}
	if err := e.Align.Validate(); err != nil {
		return &sdk.OptionError{Key: "align", Reason: err.Error()}
	}
	return nil
}

// Plan has a step for each stage, named as the stage's table of options is.
func (smtEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	stage := func(name string, inputs ...string) sdk.Step {
		return sdk.Step{Name: name, Options: []string{name}, Inputs: inputs}
	}
	tune := stage("tune", "prepare", "lm", "table")
	if setup.Has(sdk.Dev) {
		tune.Options, tune.Inputs = append(tune.Options, "seed"), append(tune.Inputs, sdk.Dev)
	}
	return []sdk.Step{
		stage("prepare", sdk.Train), stage("align", "prepare"), stage("lm", "prepare"), stage("table", "prepare", "align"), tune,
	}, nil
}

func (e smtEngine) Train(ctx context.Context, job *sdk.Job) error {
	scratch, err := job.Scratch()
	if err != nil {
		return err
	}
	run := smt.Run{Threads: job.MaxThreads(), Log: job.Log, Progress: job.Progress, TempDir: scratch}
	prepared := job.Inputs["prepare"].Path
	switch job.Step {
	case "prepare":
		return smt.Prepare(ctx, job.Dir, sides(job.Inputs[sdk.Train]), smt.Languages(job.Languages), e.Prepare, run)
	case "align":
		return smt.Align(ctx, job.Dir, prepared, e.Align, run)
	case "lm":
		return smt.BuildLanguageModel(ctx, job.Dir, prepared, e.LM, run)
	case "table":
		return smt.BuildTable(ctx, job.Dir, prepared, job.Inputs["align"].Path, e.Table, run)
	case "tune":
		dev, tuned := job.Inputs[sdk.Dev]
		if !tuned {
			job.Log.Warn("the system has no dev set, so it keeps the default weights")
		}
		parts := smt.Parts{Prepared: prepared, LanguageModel: job.Inputs["lm"].Path, Table: job.Inputs["table"].Path}
		return smt.Tune(ctx, job.Dir, parts, sides(dev), e.Tune, e.Seed, run)
	}
	return fmt.Errorf("smt has no step %q", job.Step)
}

func (e smtEngine) Open(_ context.Context, model sdk.Model) (sdk.Translator, error) {
	opened, err := smt.Open(model.Dir)
	if err != nil {
		return nil, err
	}
	e.Decode.NBest, e.Decode.Threads = model.NBest, model.Threads
	return smtTranslator{opened, e.Decode}, nil
}

type smtTranslator struct {
	*smt.Model
	options smt.DecodeOptions
}

func (t smtTranslator) Translate(ctx context.Context, lines []string) ([][]sdk.Hypothesis, error) {
	found, err := t.Model.Translate(ctx, lines, t.options)
	columns := t.Columns(t.options.Tokenized)
	lists := make([][]sdk.Hypothesis, len(found))
	for i, list := range found {
		for _, h := range list {
			features, values := make([]sdk.Feature, 0, len(columns)), make([]float64, len(h.Features))
			for j, value := range h.Features {
				values[j] = float64(value)
			}
			for _, c := range columns {
				if !c.Sparse || values[c.First] != 0 {
					features = append(features, sdk.Feature{Name: c.Name, Values: values[c.First:c.Last]})
				}
			}
			lists[i] = append(lists[i], sdk.Hypothesis{Text: h.Text, Score: h.Score, Features: features})
		}
	}
	return lists, err
}
