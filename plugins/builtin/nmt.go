package builtin

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const subwordsStep = "subwords"

type nmtEngine struct {
	nmt.Options
	Device string            `toml:"device" choices:"auto,cpu" help:"where the model trains"`
	Decode nmt.DecodeOptions `toml:"decode"`
}

func neural() sdk.Component {
	preset := func(name string, options nmt.Options) sdk.Preset {
		return sdk.Preset{Name: name, Options: nmtEngine{options, "auto", nmt.DefaultDecodeOptions()}}
	}
	tiny := preset("tiny", nmt.Tiny())
	return sdk.NewEngine("nmt", "neural translation with a Transformer", tiny.Options,
		preset("micro", nmt.Micro()), tiny, preset("base", nmt.Base()))
}

func (e nmtEngine) Check() error {
	if err := e.Architecture.Check(); err != nil {
		return &sdk.OptionError{Key: "width", Reason: err.Error()}
	}
	return nil
}

func (nmtEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	inputs := []string{subwordsStep, sdk.Train}
	if setup.Has(sdk.Dev) {
		inputs = append(inputs, sdk.Dev)
	}
	return []sdk.Step{
		{Name: subwordsStep, Options: []string{"vocab"}, Inputs: []string{sdk.Train}, Resources: sdk.Resources{Threads: 1}},
		{Name: "training", Options: []string{sdk.AllOptions}, Inputs: inputs},
	}, nil
}

func (e nmtEngine) Train(ctx context.Context, job *sdk.Job) error {
	train := sides(job.Inputs[sdk.Train])
	if job.Step == subwordsStep {
		vocabulary, err := nmt.LearnVocabulary(ctx, train, e.Vocabulary)
		if err != nil {
			return err
		}
		return vocabulary.Save(job.Path(nmt.VocabularyFile))
	}
	vocabulary, err := subword.Load(filepath.Join(job.Inputs[subwordsStep].Path, nmt.VocabularyFile))
	if err != nil {
		return err
	}
	scratch, err := job.Scratch()
	if err != nil {
		return err
	}
	return nmt.Train(ctx, nmt.Training{
		Options: e.Options, Vocabulary: vocabulary, SourceLanguage: job.Languages.Source, TargetLanguage: job.Languages.Target,
		Train: train, Dev: sides(job.Inputs[sdk.Dev]), Dir: job.Dir, Scratch: scratch,
		Threads: job.Threads, Log: job.Log, Progress: job.Progress,
	})
}

func (e nmtEngine) Open(_ context.Context, m sdk.Model) (sdk.Translator, error) {
	model, err := nmt.Open(m.Dir)
	if err != nil {
		return nil, err
	}
	translator, err := model.NewTranslator(e.Decode, m.Threads)
	return nmtTranslator{translator, m.NBest, m.Log}, err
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
