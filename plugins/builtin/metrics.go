package builtin

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func metrics() []sdk.Component {
	r := resampled{Bootstrap: eval.DefaultBootstrap(), Lengths: defaultLengths()}
	return []sdk.Component{
		sdk.NewMetric("bleu", "word n-gram precision with a brevity penalty", bleu{eval.DefaultBLEUOptions(), r}),
		sdk.NewMetric("chrf", "F-score of character n-grams", chrf{eval.DefaultChrFOptions(), r}),
		sdk.NewMetric("ter", "translation edit rate; lower is better", ter{eval.DefaultTEROptions(), r}),
		sdk.NewMetric("meteor-lite", "words matched by form or stem; not comparable with METEOR", meteorLite{r}),
		sdk.NewMetric("copy", "percentage of translations that equal their source", copyRate{resampled: r}),
		sdk.NewMetric("near-copy", "percentage of translations closer to their source than to a reference", nearCopyRate{resampled: r}),
		sdk.NewMetric("length-ratio", "length of the output over that of the references", lengthRatio{r}),
		sdk.NewMetric("wrong-language", "percentage of translations that are not in the language of the references", wrongLanguage{r}),
		sdk.NewMetric("oov-tokens", "percentage of the test set's running words that the training corpus lacks", oov{false, "source", trained{r}}),
		sdk.NewMetric("oov-types", "percentage of the test set's different words that the training corpus lacks", oov{true, "source", trained{r}}),
		sdk.NewMetric("word-accuracy", "F-measure of words, also by their frequency in the training corpus",
			wordAccuracy{eval.Bands{1, 2, 5, 10, 100, 1000}, trained{r}}),
	}
}

func defaultLengths() eval.Bands { return eval.Bands{10, 20, 30, 40, 50} }

// resampled scores with any metric of package eval, and bootstraps the interval and the p-value.
type resampled struct {
	Bootstrap eval.Sampling `toml:"bootstrap"`
	ByLength  bool          `toml:"by_length" help:"also score the lines in each band of lengths"`
	Lengths   eval.Bands    `toml:"lengths" min:"1" max:"1000000" help:"the source lengths, in words, at which a new band starts"`
}

func (r resampled) Check() error {
	if err := r.Lengths.Check(); err != nil {
		return &sdk.OptionError{Key: "lengths", Reason: err.Error()}
	} else if !r.ByLength && !slices.Equal(r.Lengths, defaultLengths()) {
		return &sdk.OptionError{Key: "lengths", Reason: "has no effect without by_length = true"}
	}
	return nil
}

func (r resampled) score(ctx context.Context, metric eval.Metric, e sdk.Evaluation) (sdk.Score, error) {
	systems := [][]string{e.Output}
	if e.Baseline != nil {
		systems = [][]string{e.Baseline, e.Output}
	}
	tables, err := eval.Measure(ctx, 0, metric, eval.Corpus{Source: e.Source, References: e.References, Systems: systems})
	if err != nil {
		return sdk.Score{}, err
	}
	return r.estimate(ctx, metric, tables, e)
}

// estimate scores the last of the tables, and tests it against the first if there is a baseline.
func (r resampled) estimate(ctx context.Context, metric eval.Metric, tables []*eval.Table, e sdk.Evaluation) (sdk.Score, error) {
	estimates, err := eval.Bootstrap(ctx, r.Bootstrap, tables...)
	if err != nil {
		return sdk.Score{}, err
	}
	own := estimates[len(estimates)-1]
	score := sdk.Score{Name: own.Name, Score: own.Score, Signature: own.Signature.String(),
		CI: &[2]float64{own.Low, own.High}, LowerIsBetter: metric.Info().LowerIsBetter}
	if e.Baseline != nil {
		// With n differing lines, chance alone favours one system on all of them with probability 2^(1-n).
		if lines := tables[1].Differences(tables[0]); lines > 0 && lines < eval.FewestDifferences {
			own.PValue = max(own.PValue, math.Ldexp(1, 1-lines))
		}
		score.PValue = &own.PValue
	}
	if table := tables[len(tables)-1]; r.ByLength && e.Source != nil {
		score.Breakdown = breakdown("source length", "lines", table.ByLength(r.Lengths, e.Source, e.Languages.Source))
	} else if r.ByLength {
		score.Breakdown = breakdown("reference length", "lines", table.ByLength(r.Lengths, e.References[0], e.Languages.Target))
	}
	return score, nil
}

type bleu struct {
	eval.BLEUOptions
	resampled
}

func (m bleu) Check() error {
	_, err := eval.NewBLEU(m.BLEUOptions)
	return cmp.Or(err, m.resampled.Check())
}

func (m bleu) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	m.Language = e.Languages.Target
	metric, err := eval.NewBLEU(m.BLEUOptions)
	if err != nil {
		return sdk.Score{}, err
	}
	return m.score(ctx, metric, e)
}

type chrf struct {
	eval.ChrFOptions
	resampled
}

func (m chrf) Check() error {
	_, err := eval.NewChrF(m.ChrFOptions)
	return cmp.Or(err, m.resampled.Check())
}

func (m chrf) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	metric, err := eval.NewChrF(m.ChrFOptions)
	if err != nil {
		return sdk.Score{}, err
	}
	return m.score(ctx, metric, e)
}

type ter struct {
	eval.TEROptions
	resampled
}

func (m ter) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.NewTER(m.TEROptions), e)
}

type meteorLite struct{ resampled }

func (m meteorLite) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.NewMeteorLite(e.Languages.Target), e)
}
