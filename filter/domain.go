package filter

import (
	"context"
	"errors"

	"github.com/tandem-mt/tandem/core/corpus"
)

// MooreLewis scores how much more like a domain than like the corpus itself a pair is: by the difference of its
// cross-entropies under two language models (Moore and Lewis 2010), averaged over the sides (Axelrod et al. 2011).
// The score is the logistic function of that, in nats a token.
type MooreLewis struct {
	Order int `toml:"order" min:"1" max:"6" help:"length of the longest n-grams"`

	Domain corpus.Parallel // text of the domain; one side may be ""
}

// DefaultMooreLewis returns the defaults.
func DefaultMooreLewis() MooreLewis { return MooreLewis{Order: 3} }

// Learn implements [Kind].
func (m MooreLewis) Learn(ctx context.Context, job Job) (*Filter, error) {
	const folds, vocabulary = 4, 100_000
	type contrast struct {
		side            int
		domain, general *ngrams
	}
	general, err := sample(ctx, job.Corpus, samplePairs)
	if err != nil {
		return nil, err
	}
	var contrasts []contrast
	for side, path := range [2]string{m.Domain.Source, m.Domain.Target} {
		if path == "" {
			continue
		}
		domain, err := sample(ctx, corpus.Parallel{Source: path, Target: path}, 2*samplePairs)
		if err != nil {
			return nil, err
		}
		// Both models have the domain's vocabulary, and learn from as many lines.
		lines, c := linesOf(domain, side), contrast{side: side}
		words := newAlphabet(lines, vocabulary, 2, false)
		if len(words) == 0 {
			return nil, errors.New(path + " has too little text to learn a domain from")
		}
		if c.domain, err = learnNgrams(ctx, job, words, lines, m.Order, folds); err != nil {
			return nil, err
		}
		if c.general, err = learnNgrams(ctx, job, words, linesOf(head(general, len(lines)), side), m.Order, folds); err != nil {
			return nil, err
		}
		contrasts = append(contrasts, c)
	}
	if len(contrasts) == 0 {
		return nil, errors.New("selection by domain needs text of the domain")
	}
	return newFilter(nil, []string{"source_difference", "target_difference"}, rule(readable), func() check {
		return func(p *pair, v *Verdict) {
			for _, c := range contrasts {
				s, gain := &p[c.side], 0.0
				c.domain.score(s, func(logProb, _ float64) { gain += logProb })
				c.general.score(s, func(logProb, _ float64) { gain -= logProb })
				v.Columns[c.side] = gain / float64(len(s.tokens)+1)
			}
			v.Score, v.Suspect = sigmoid((v.Columns[source]+v.Columns[target])/float64(len(contrasts))), OutOfDomain
		}
	}), nil
}
