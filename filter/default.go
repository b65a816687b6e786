package filter

import (
	"context"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
)

// Default is the filter that needs no tuning. Mild rules reject what is plainly no translation, and a classifier
// trained on synthetic noise judges the rest, after Zipporah (Xu and Koehn 2017) and Bicleaner (Sánchez-Cartagena
// et al. 2018). It learns from the corpus itself, of which half may be noise, and from a clean one if there is one.
// Its lexicons and language models are cross-fitted: no lexicon has seen the source that it judges, and no model the sentence.
type Default struct {
	Clean corpus.Parallel // optional
}

// Adequacy is the part of [Default] that finds pairs whose sides do not translate each other.
type Adequacy Default

// Fluency is the part of [Default] that finds sides whose words are out of order.
type Fluency Default

// Learn implements [Kind].
func (d Default) Learn(ctx context.Context, job Job) (*Filter, error) {
	return learner{Job: job, adequacy: true, fluency: true}.learn(ctx, d.Clean)
}

// Learn implements [Kind].
func (a Adequacy) Learn(ctx context.Context, job Job) (*Filter, error) {
	return learner{Job: job, adequacy: true}.learn(ctx, a.Clean)
}

// Learn implements [Kind].
func (f Fluency) Learn(ctx context.Context, job Job) (*Filter, error) {
	return learner{Job: job, fluency: true}.learn(ctx, f.Clean)
}

// relearnAbove is the share of noise in what the models learned from, above which they learn again without it.
const relearnAbove = 0.05

// fluencyPairs are enough to learn word order from.
const fluencyPairs = 60_000

type learner struct {
	Job
	adequacy, fluency bool
}

func (l learner) learn(ctx context.Context, from corpus.Parallel) (*Filter, error) {
	l.Progress.Report("learning", 0, 3)
	noisy, clean, err := samples(ctx, l.Job, from, samplePairs)
	if err != nil {
		return nil, err
	}
	language, err := learnLanguages(ctx, l.Job, noisy, clean)
	if err != nil {
		return nil, err
	}
	rules := []func() check{rule(readable), rule(Markup{Letters: DefaultMarkup().Letters}.reason), DefaultOverlap().newCheck, language}
	for _, pairs := range []*[]corpus.Pair{&noisy, &clean} {
		if *pairs, err = newFilter(nil, nil, rules...).passing(ctx, l.Threads, *pairs); err != nil {
			return nil, err
		}
	}
	c, err := l.learnTwice(ctx, noisy, clean)
	if err != nil {
		return nil, err
	}
	l.log().Info("learned", "pairs", len(noisy), "clean_pairs", len(clean))
	if !l.adequacy || !l.fluency {
		return newFilter(nil, nil, rule(readable), c.newCheck), nil
	}
	// The classifier weighs lengths itself, but from a few pairs it learns little.
	rules = append(rules, c.newCheck, Ratio{Max: 4}.check(slices.Concat(clean, noisy)))
	return newFilter(new(DefaultDuplicates()), c.columns(), rules...), nil
}

func (l learner) learnTwice(ctx context.Context, noisy, clean []corpus.Pair) (*classifier, error) {
	l.Progress.Report("learning", 1, 3)
	c, err := l.learnFrom(ctx, noisy, noisy, clean)
	if err != nil {
		return nil, err
	}
	l.Progress.Report("learning", 2, 3)
	defer l.Progress.Report("learning", 3, 3)
	good, err := newFilter(nil, nil, c.newCheck).passing(ctx, l.Threads, noisy)
	if err != nil || float64(len(noisy)-len(good)) <= relearnAbove*float64(len(noisy)+len(clean)) {
		return c, err
	}
	return l.learnFrom(ctx, good, noisy, clean)
}

// learnFrom learns the models from good and clean pairs, and then a classifier for the noisy ones.
func (l learner) learnFrom(ctx context.Context, good, noisy, clean []corpus.Pair) (_ *classifier, err error) {
	pairs := slices.Concat(good, clean)
	m := &models{ratio: usualRatio(pairs)}
	if l.adequacy {
		if m.lexicons, err = learnLexicons(ctx, l.Job, pairs); err != nil {
			return nil, err
		}
	}
	if l.fluency {
		m.fluency = new([2]fluency)
		err = parallel.For(ctx, l.Threads, 2, func(_, side int) (err error) {
			m.fluency[side], err = learnFluency(ctx, l.Job, linesOf(head(pairs, fluencyPairs), side))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	c, err := learnClassifier(ctx, l.Threads, m, noisy, clean)
	if err == nil {
		l.log().Debug("estimated noise", "shares", c.noise)
	}
	return c, err
}
