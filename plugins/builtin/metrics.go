package builtin

import (
	"context"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func metrics() []sdk.Component {
	r := resampled{Bootstrap: eval.DefaultBootstrap()}
	return []sdk.Component{
		sdk.NewMetric("bleu", "word n-gram precision with a brevity penalty", bleu{eval.DefaultBLEUOptions(), r}),
		sdk.NewMetric("chrf", "F-score of character n-grams", chrf{eval.DefaultChrFOptions(), r}),
		sdk.NewMetric("ter", "translation edit rate; lower is better", ter{eval.DefaultTEROptions(), r}),
		sdk.NewMetric("copy", "percentage of translations that equal their source", copyRate{r}),
		sdk.NewMetric("near-copy", "percentage of translations closer to their source than to a reference", nearCopyRate{r}),
		sdk.NewMetric("length-ratio", "length of the output over that of the references", lengthRatio{r}),
	}
}

// resampled scores with any metric of package eval, and bootstraps the interval and the p-value.
type resampled struct {
	Bootstrap eval.Sampling `toml:"bootstrap"`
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
	estimates, err := eval.Bootstrap(ctx, r.Bootstrap, tables...)
	if err != nil {
		return sdk.Score{}, err
	}
	own := estimates[len(estimates)-1]
	score := sdk.Score{Name: own.Name, Score: own.Score, Signature: own.Signature.String(),
		CI: &[2]float64{max(0, own.Mean-own.CI), own.Mean + own.CI}, LowerIsBetter: metric.Info().LowerIsBetter}
	if e.Baseline != nil {
		score.PValue = &own.PValue
	}
	return score, nil
}

type bleu struct {
	eval.BLEUOptions
	resampled
}

func (m bleu) Check() error {
	_, err := eval.NewBLEU(m.BLEUOptions)
	return err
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
	return err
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

type copyRate struct{ resampled }

func (m copyRate) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.Copy{}, e)
}

type nearCopyRate struct{ resampled }

func (m nearCopyRate) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.NearCopy{}, e)
}

type lengthRatio struct{ resampled }

func (m lengthRatio) Score(ctx context.Context, e sdk.Evaluation) (sdk.Score, error) {
	return m.score(ctx, eval.NewLengthRatio(e.Languages.Target), e)
}
