package align

import (
	"context"
	"math"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
)

// estimator is the M-step for translation probabilities.
type estimator struct {
	weight func(count float64) float64            // proportional to the probability
	total  func(sum float64, d, word int) float64 // its normaliser, from the sum of a given word's counts
	keep   func(count, p [2]float32) bool
}

// dirichlet is the concentration of the sparse prior of the fast model.
const dirichlet = 0.01

// variational is the estimator of the fast model: mean-field variational Bayes under a Dirichlet
// prior over the partners[d][word] words that a given word occurs with.
func variational(partners [2][]int32) estimator {
	return estimator{
		weight: func(count float64) float64 { return expDigamma(count + dirichlet) },
		total: func(sum float64, d, word int) float64 {
			return expDigamma(sum + dirichlet*float64(partners[d][word]))
		},
		// The weight of a count of 0.02 is 2e-15, and a later round can only make it smaller.
		keep: func(count, _ [2]float32) bool { return count[forward] >= 0.02 || count[reverse] >= 0.02 },
	}
}

// smoothed is the estimator of the HMM. It holds back some of each word's counts for translations that
// were not seen, so that a rare word does not claim its whole sentence (Moore 2004, "Improving IBM
// Word-Alignment Model 1"). There are fewer of those in a small vocabulary.
func smoothed(vocab [2]*text.Vocab) estimator {
	const perWord, most, least = 0.002, 10, 1e-4
	return estimator{
		weight: func(count float64) float64 { return count },
		total:  func(sum float64, d, _ int) float64 { return sum + min(perWord*float64(vocab[1-d].Len()), most) },
		keep:   func(_, p [2]float32) bool { return p[forward] >= least || p[reverse] >= least },
	}
}

// expDigamma returns exp(ψ(x)) for x > 0, to five digits, by the recurrence of ψ and an asymptotic series.
func expDigamma(x float64) float64 {
	sum, product := 0.0, 1.0 // the sum of the reciprocals passed is sum/product
	for ; x < 4; x++ {
		sum, product = sum*x+product, product*x
	}
	y := x - 0.5
	return (y + (1.0/24-37.0/5760/(y*y))/y) * math.Exp(-sum/product)
}

// estimate turns the counts in the table into probabilities.
// It drops the cells that no longer matter, so that later rounds work on a table that fits the cache.
func (t *trainer) estimate(ctx context.Context, e estimator) error {
	rows := t.table.rows
	scales := [2][]float64{make([]float64, len(rows)), make([]float64, t.vocab[target].Len())}
	for word, r := range rows {
		for _, c := range r.cells {
			if c.target != unknown {
				scales[forward][word] += float64(c.p[forward])
				scales[reverse][c.target] += float64(c.p[reverse])
			}
		}
	}
	for d := range 2 {
		for word, sum := range scales[d] {
			scales[d][word] = reciprocal(e.total(sum, d, word))
		}
		var sum float64
		null := t.table.null[d]
		for _, count := range null {
			sum += float64(count)
		}
		scale := reciprocal(e.total(sum, d, len(scales[d])))
		for word, count := range null {
			null[word] = probability(e.weight(float64(count)) * scale)
		}
	}
	tasks := min(len(rows), 16*len(t.workers))
	return parallel.For(ctx, len(t.workers), tasks, func(_, task int) error {
		var builder rowBuilder
		var kept []cell
		for word := task; word < len(rows); word += tasks {
			kept = kept[:0]
			for _, c := range rows[word].cells {
				if c.target == unknown || c.p == [2]float32{} {
					continue
				}
				p := [2]float32{
					probability(e.weight(float64(c.p[forward])) * scales[forward][word]),
					probability(e.weight(float64(c.p[reverse])) * scales[reverse][c.target]),
				}
				if e.keep(c.p, p) {
					kept = append(kept, cell{c.target, p})
				}
			}
			rows[word] = builder.build(kept, rows[word].cells)
		}
		return nil
	})
}

// reciprocal returns 1/x, or 0 for a word that has no counts.
func reciprocal(x float64) float64 {
	if x > 0 {
		return 1 / x
	}
	return 0
}

// probability rounds p, to 0 where float32 would be subnormal and slow.
func probability(p float64) float32 {
	if p < 1e-30 {
		return 0
	}
	return float32(min(p, 1))
}
