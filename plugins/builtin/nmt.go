package builtin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	subwordsStep = "subwords"
	initKey      = "init"
	weightsKey   = "weights"
)

type nmtEngine struct {
	nmt.Options
	Init    sdk.System        `toml:"init" help:"a neural system or model folder to start from, with the same languages; its architecture and vocabulary are kept"`
	Weights sdk.File          `toml:"weights" help:"a file with the weight of each training pair's loss, one a line"`
	Device  string            `toml:"device" choices:"auto,cpu" help:"where the model trains"`
	Decode  nmt.DecodeOptions `toml:"decode"`
}

func neuralPreset(name string, options nmt.Options) sdk.Preset {
	return sdk.Preset{Name: name, Options: nmtEngine{Options: options, Device: "auto", Decode: nmt.DefaultDecodeOptions()}}
}

func neuralPresets() []sdk.Preset {
	return []sdk.Preset{
		neuralPreset("micro", nmt.Micro()), neuralPreset("tiny", nmt.Tiny()), neuralPreset("base", nmt.Base()), neuralPreset("flores", nmt.Flores()),
		neuralPreset("rnn-tiny", nmt.RNNTiny()), neuralPreset("rnn-adapt", nmt.RNNAdapt()), neuralPreset("rnn-noise", nmt.RNNNoise()),
	}
}

func neural() sdk.Component {
	return sdk.NewEngine("nmt", "neural translation with a Transformer or a recurrent network", neuralPreset("tiny", nmt.Tiny()).Options, neuralPresets()...)
}

// blameSetting lets the host point at the key that an error is about.
func blameSetting(err error) error {
	if setting, ok := errors.AsType[*network.SettingError](err); ok {
		return &sdk.OptionError{Key: setting.Key, Reason: setting.Reason}
	}
	return err
}

func (e nmtEngine) Check() error {
	return blameSetting(errors.Join(e.Options.Check(), e.Decode.Check()))
}

// CheckSetup refuses before training what would fail during or after it.
func (e nmtEngine) CheckSetup(setup sdk.Setup) error {
	parent, continues := setup.Referents[initKey]
	if err := e.checkUnused(continues); err != nil {
		return err
	}
	switch {
	case e.Decode.Shortlist && !e.Shortlist:
		return &sdk.OptionError{Key: "decode.shortlist", Reason: "needs shortlist = true"}
	case e.Schedule == "plateau" && !setup.Has(sdk.Dev):
		return &sdk.OptionError{Key: "schedule", Reason: `"plateau" needs a dev set`}
	case parent.Engine != "" && parent.Engine != "nmt":
		return &sdk.OptionError{Key: initKey, Reason: fmt.Sprintf("is a model of the engine %s, not nmt", parent.Engine)}
	case continues && parent.Languages != setup.Languages:
		return &sdk.OptionError{Key: initKey, Reason: fmt.Sprintf("translates %s to %s, and this system %s to %s",
			parent.Languages.Source, parent.Languages.Target, setup.Languages.Source, setup.Languages.Target)}
	case continues:
		return nil // the parts that freeze may name are the parent's
	}
	n, err := network.New(e.Architecture, subword.MinSize, subword.MinSize)
	if err == nil {
		_, err = n.Parts(kernel.Matrix{}, e.Freeze)
	}
	return blameSetting(err)
}

func (e nmtEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	training := sdk.Step{Name: "training", Options: []string{sdk.AllOptions}, Inputs: []string{sdk.Train}}
	for _, input := range []string{sdk.Dev, initKey, weightsKey} {
		if setup.Has(input) {
			training.Inputs = append(training.Inputs, input)
		}
	}
	if setup.Has(initKey) {
		return []sdk.Step{training}, nil
	}
	training.Inputs = append(training.Inputs, subwordsStep)
	return []sdk.Step{{Name: subwordsStep, Options: []string{"vocab"}, Inputs: []string{sdk.Train}}, training}, nil
}

func (e nmtEngine) Train(ctx context.Context, job *sdk.Job) (err error) {
	t := nmt.Training{
		Options: e.Options, SourceLanguage: job.Languages.Source, TargetLanguage: job.Languages.Target,
		Train: sides(job.Inputs[sdk.Train]), Dev: sides(job.Inputs[sdk.Dev]), Dir: job.Dir,
		Threads: job.Threads, Log: job.Log, Progress: job.Progress,
	}
	if job.Step == subwordsStep {
		vocabularies, err := nmt.LearnVocabularies(ctx, t.Train, e.Vocabulary, job.MaxThreads())
		if err != nil {
			return err
		}
		return vocabularies.Save(job.Dir)
	}
	if parent, ok := job.Inputs[initKey]; ok {
		if t.Parent, err = nmt.Open(parent.Path); err == nil {
			err = e.checkInherited(t.Parent.Members[0].Architecture)
		}
	} else {
		t.Vocabularies, err = nmt.LoadVocabularies(job.Inputs[subwordsStep].Path)
	}
	if weights, ok := job.Inputs[weightsKey]; ok && err == nil {
		if t.Weights, err = nmt.ReadWeights(weights.Path); err != nil {
			err = fmt.Errorf("%s: %w", weightsKey, err) // the path is that of a copy
		}
	}
	if err != nil {
		return err
	}
	if t.Scratch, err = job.Scratch(); err != nil {
		return err
	}
	return nmt.Train(ctx, t)
}

func (e nmtEngine) Open(_ context.Context, m sdk.Model) (sdk.Translator, error) {
	model, err := nmt.Open(m.Dir)
	if err != nil {
		return nil, err
	}
	e.Decode.CopyGuard = e.Decode.CopyGuard && m.Languages.Source != m.Languages.Target // a paraphrase may keep any word
	translator, err := model.NewTranslator(e.Decode, m.Threads)
	return nmtTranslator{translator, m.NBest, m.Log}, blameSetting(err)
}

type nmtTranslator struct {
	translator *nmt.Translator
	nbest      int
	log        *slog.Logger
}

func (t nmtTranslator) Translate(ctx context.Context, lines []string) ([][]sdk.Hypothesis, error) {
	lists, err := t.translator.Translate(ctx, lines, t.nbest)
	out, unfinished := make([][]sdk.Hypothesis, len(lists)), 0
	for i, list := range lists {
		if list[0].Unfinished {
			unfinished++
		}
		for _, h := range list {
			out[i] = append(out[i], sdk.Hypothesis{Text: h.Text, Score: h.Score, Features: []sdk.Feature{
				{Name: "LogProb", Values: []float64{h.LogProb}}, {Name: "Length", Values: []float64{float64(h.Length)}},
			}})
		}
	}
	if unfinished > 0 {
		t.log.Warn("translations ended at the length limit (decode.max_length_ratio)", "lines", unfinished, "of", len(lines))
	}
	return out, err
}
