package cpu

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// exponentiate writes unnormalised probabilities to dst, which may be logits. It returns their sum, and
// what to subtract from a logit to get its log-probability.
func (b *Backend) exponentiate(dst, logits []float32, highest float32) (sum, normaliser float32) {
	sum = b.simd.Exp(dst, logits, 1, -highest)
	return sum, highest + float32(math.Log(float64(sum)))
}

// Likelihood implements kernel.Backend.
func (b *Backend) Likelihood(logits, tokens, out kernel.Matrix) {
	in, ids, results := floats(logits), ints(tokens), shaped(out, logits.Rows, out.Cols)
	b.eachRow(in.rows, func(w *worker, i int) {
		row, probs := in.row(i), w.rows(1, in.cols).data
		sum, normaliser := b.exponentiate(probs, row, b.simd.Max(row))
		for j, id := range ids.row(i) {
			results.row(i)[j] = row[id] - normaliser
		}
		if results.cols > ids.cols {
			results.row(i)[ids.cols] = normaliser - b.simd.Dot(probs, row)/sum
		}
	})
}

// CrossEntropy implements kernel.Backend.
func (b *Backend) CrossEntropy(c kernel.CrossEntropy) {
	e := crossEntropy{Backend: b, logits: floats(c.Logits), gold: ints(c.Gold), losses: shaped(c.Losses, c.Logits.Rows, kernel.FirstTermLoss+len(c.Terms))}
	for _, t := range c.Terms {
		if e.terms = append(e.terms, term{teacher: t.Teacher}); t.Values.Rows > 0 {
			e.terms[len(e.terms)-1].view = shaped(t.Values, t.Values.Rows, e.logits.cols)
		}
	}
	var sums view[float32]
	if c.Sums.Present() {
		sums = shaped(c.Sums, e.logits.rows, 1)
	}
	if !c.Shares.Present() {
		b.eachRow(e.logits.rows, func(w *worker, i int) { sums.row(i)[0] = e.score(e.scratch(w), i, e.logits.row(i)) })
		return
	}
	allShares := shaped(c.Shares, e.logits.rows, kernel.FirstTermShare+len(c.Terms))
	columns := b.sumRows(e.logits.rows, e.logits.cols, func(w *worker, columns []float32, i int) {
		row, shares, scratch := e.logits.row(i), allShares.row(i), e.scratch(w)
		scale := shares[kernel.SoftmaxShare]
		switch entropy := shares[kernel.EntropyShare]; {
		case c.Sums.Present():
			scale /= sums.row(i)[0]
		case entropy == 0:
			scale /= e.score(scratch, i, row)
		default: // ∂H/∂z = p (Σ p z - z)
			probs := scratch.row(len(e.terms))[:len(row)]
			sum := e.score(scratch, i, probs)
			b.simd.Affine(row, row, -entropy, scale+entropy*b.simd.Dot(probs, row)/sum)
			b.simd.Mul(row, row, probs)
			scale = 1 / sum
		}
		b.simd.Affine(row, row, scale, -shares[kernel.UniformShare])
		row[e.gold.row(i)[0]] -= shares[kernel.GoldShare]
		for k, t := range e.terms {
			if share, target := shares[kernel.FirstTermShare+k], scratch.row(k); i < t.rows && t.teacher {
				b.simd.Axpy(row, target, -share/target[len(row)])
			} else if i < t.rows {
				b.simd.Axpy(row, t.row(i), share)
			}
		}
		b.simd.Axpy(columns, row, 1)
	})
	b.simd.Axpy(shaped(c.BiasGrad, 1, e.logits.cols).data, columns, 1)
}

// crossEntropy is a kernel.CrossEntropy resolved to memory.
type crossEntropy struct {
	*Backend
	logits, losses view[float32]
	gold           view[int32]
	terms          []term
}

type term struct {
	view[float32]
	teacher bool
}

// scratch has a row for each term's unnormalised probabilities, followed by their sum, and a spare one.
func (e *crossEntropy) scratch(w *worker) view[float32] {
	return w.rows(len(e.terms)+1, e.logits.cols+1)
}

// score writes the losses of row i, its teachers' probabilities to scratch, and its own to probs, which
// may be the row. It returns their sum.
func (e *crossEntropy) score(scratch view[float32], i int, probs []float32) float32 {
	row, losses := e.logits.row(i), e.losses.row(i)
	// A cross-entropy is the normaliser less the mean logit under the target distribution.
	losses[kernel.GoldLoss], losses[kernel.UniformLoss] = row[e.gold.row(i)[0]], e.simd.Sum(row)/float32(len(row))
	for k, t := range e.terms {
		if target := scratch.row(k); i < t.rows && t.teacher {
			target[len(row)], _ = e.exponentiate(target[:len(row)], t.row(i), e.simd.Max(t.row(i)))
			losses[kernel.FirstTermLoss+k] = e.simd.Dot(row, target) / target[len(row)]
		}
	}
	sum, normaliser := e.exponentiate(probs, row, e.simd.Max(row))
	for j := range losses {
		if k := j - kernel.FirstTermLoss; k < 0 || i < e.terms[k].rows && e.terms[k].teacher {
			losses[j] = normaliser - losses[j]
		} else {
			losses[j] = 0
		}
	}
	return sum
}
