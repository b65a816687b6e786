package builtin

import (
	"context"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// needsSource refuses a test set that is references alone.
type needsSource struct{}

func (needsSource) CheckSetup(setup sdk.Setup) error {
	if test, known := setup.Referents[sdk.Test]; known && test.Languages.Source == "" {
		return &sdk.OptionError{Reason: "a metric needs the source text, and a test set is references alone"}
	}
	return nil
}

type copyRate struct {
	resampled
	needsSource
}

func (m copyRate) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.Copy{}, e)
}

type nearCopyRate copyRate

func (m nearCopyRate) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.NearCopy{}, e)
}

type lengthRatio struct{ resampled }

func (m lengthRatio) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	score, err := m.score(ctx, eval.NewLengthRatio(e.Languages.Target), e)
	score.Decimals, score.Ideal = 3, new(1.0)
	return score, err
}

type wrongLanguage struct{ resampled }

func (m wrongLanguage) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	rival := e.Source
	if e.Languages.Source == e.Languages.Target {
		rival = nil
	}
	return m.score(ctx, eval.NewWrongLanguage(rival, e.References...), e)
}

// trained is the part of a metric that reads the training corpus.
type trained struct{ resampled }

func (trained) ReadsTraining() {}

// measure judges each system by the vocabulary of its own training corpus, on one side.
// It returns the tables of the baseline, if any, and of the system, and the system's metric.
func measure[M eval.Metric](ctx context.Context, e sdk.Evaluation, target bool, newMetric func(*eval.Vocabulary) M) (tables []*eval.Table, metric M, _ error) {
	last := ""
	for i, train := range []sdk.Input{e.BaselineTrain, e.Train} {
		output, path, language := [][]string{e.Baseline, e.Output}[i], train.Source, e.Languages.Source
		if target {
			path, language = train.Target, e.Languages.Target
		}
		if output == nil {
			continue
		} else if path != last {
			vocabulary, err := readVocabulary(ctx, path, language)
			if err != nil {
				return nil, metric, err
			}
			metric, last = newMetric(vocabulary), path
		}
		own, err := eval.Measure(ctx, 0, metric, eval.Corpus{Source: e.Source, References: e.References, Systems: [][]string{output}})
		if err != nil {
			return nil, metric, err
		}
		tables = append(tables, own...)
	}
	return tables, metric, nil
}

func readVocabulary(ctx context.Context, path, language string) (*eval.Vocabulary, error) {
	reader, err := corpus.Open(path)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	vocabulary := eval.NewVocabulary(language)
	for reader.Scan() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		vocabulary.Add(reader.Text())
	}
	return vocabulary, reader.Err()
}

type oov struct {
	types bool
	Side  string `toml:"side" choices:"source,reference" help:"the side of the test set whose words are looked up"`
	trained
}

func (m oov) CheckSetup(setup sdk.Setup) error {
	if m.Side == "reference" {
		return nil
	}
	return needsSource{}.CheckSetup(setup)
}

func (m oov) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	options := eval.OOVOptions{Types: m.types, Reference: m.Side == "reference"}
	tables, metric, err := measure(ctx, e, options.Reference, func(train *eval.Vocabulary) *eval.OOV {
		return eval.NewOOV(options, train, eval.Corpus{Source: e.Source, References: e.References})
	})
	if err != nil {
		return sdk.Score{}, err
	}
	return m.estimate(ctx, metric, tables, e)
}

type wordAccuracy struct {
	Frequencies eval.Bands `toml:"frequencies" min:"1" max:"1000000000" help:"the training frequencies at which a new band of words starts"`
	trained
}

func (m wordAccuracy) Check() error {
	if err := m.Frequencies.Check(); err != nil {
		return &sdk.OptionError{Key: "frequencies", Reason: err.Error()}
	}
	return m.trained.Check()
}

func (m wordAccuracy) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	tables, metric, err := measure(ctx, e, true, func(train *eval.Vocabulary) *eval.WordAccuracy {
		return eval.NewWordAccuracy(train, m.Frequencies)
	})
	if err != nil {
		return sdk.Score{}, err
	}
	score, err := m.estimate(ctx, metric, tables, e)
	if score.Breakdown == nil {
		score.Breakdown = breakdown("training frequency", "words", metric.ByFrequency(tables[len(tables)-1]))
	}
	return score, err
}

func breakdown(by, unit string, parts []eval.Part) *sdk.Breakdown {
	b := &sdk.Breakdown{By: by, Unit: unit}
	for _, part := range parts {
		b.Bands = append(b.Bands, sdk.Band(part))
	}
	return b
}
