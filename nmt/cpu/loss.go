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

// Likelihood implements kernel.Backend. It is bound by memory, so it fetches a row during the arithmetic
// of the one before, and goes backwards: a CrossEntropy that follows then finds its first rows in cache.
func (b *Backend) Likelihood(logits, tokens, out kernel.Matrix) {
	const block = 512
	in, ids, results := floats(logits), ints(tokens), shaped(out, logits.Rows, out.Cols)
	b.eachRow(in.rows, func(w *worker, i int) {
		i = in.rows - 1 - i
		row, next, probs := in.row(i), in.row(max(0, i-1)), w.rows(1, in.cols).data
		highest, sum := b.simd.Max(row), float32(0)
		for from := 0; from < len(row); from += block {
			to := min(from+block, len(row))
			b.simd.Prefetch(next[from:to])
			sum += b.simd.Exp(probs[from:to], row[from:], 1, -highest)
		}
		normaliser := highest + float32(math.Log(float64(sum)))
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
	logits, gold := floats(c.Logits), ints(c.Gold)
	allShares := shaped(c.Shares, logits.rows, kernel.FirstTermShare+len(c.Terms))
	allLosses := shaped(c.Losses, logits.rows, kernel.FirstTermLoss+len(c.Terms))
	terms := make([]view[float32], len(c.Terms))
	for k, term := range c.Terms {
		if term.Values.Rows > 0 {
			terms[k] = shaped(term.Values, term.Values.Rows, logits.cols)
		}
	}
	columns := b.sumRows(logits.rows, logits.cols, func(w *worker, columns []float32, i int) {
		row, token, shares, losses := logits.row(i), gold.row(i)[0], allShares.row(i), allLosses.row(i)
		scratch := w.rows(1+len(terms), logits.cols+1) // the probabilities, then each teacher's with their sum

		// A cross-entropy is the normaliser less the mean logit under the target distribution.
		losses[kernel.GoldLoss], losses[kernel.UniformLoss] = row[token], b.simd.Sum(row)/float32(len(row))
		for k, term := range terms {
			if i < term.rows && c.Terms[k].Teacher {
				target := scratch.row(1 + k)
				target[len(row)], _ = b.exponentiate(target[:len(row)], term.row(i), b.simd.Max(term.row(i)))
				losses[kernel.FirstTermLoss+k] = b.simd.Dot(row, target) / target[len(row)]
			}
		}
		normaliser := b.softmaxPart(row, scratch.row(0)[:len(row)], shares)
		for j := range kernel.FirstTermLoss {
			losses[j] = normaliser - losses[j]
		}
		row[token] -= shares[kernel.GoldShare]
		for k, term := range terms {
			share, loss := shares[kernel.FirstTermShare+k], float32(0)
			if target := scratch.row(1 + k); i < term.rows && c.Terms[k].Teacher {
				b.simd.Axpy(row, target, -share/target[len(row)])
				loss = normaliser - losses[kernel.FirstTermLoss+k]
			} else if i < term.rows {
				b.simd.Axpy(row, term.row(i), share)
			}
			losses[kernel.FirstTermLoss+k] = loss
		}
		b.simd.Axpy(columns, row, 1)
	})
	b.simd.Axpy(shaped(c.BiasGrad, 1, logits.cols).data, columns, 1)
}

// softmaxPart replaces a row of logits z by the parts of CrossEntropy's gradient that are neither the
// gold token's nor a term's, and returns the normaliser.
func (b *Backend) softmaxPart(z, scratch, shares []float32) float32 {
	entropy := shares[kernel.EntropyShare]
	if entropy == 0 {
		sum, normaliser := b.exponentiate(z, z, b.simd.Max(z))
		b.simd.Affine(z, z, shares[kernel.SoftmaxShare]/sum, -shares[kernel.UniformShare])
		return normaliser
	}
	// ∂H/∂z = p (Σ p z - z)
	sum, normaliser := b.exponentiate(scratch, z, b.simd.Max(z))
	b.simd.Affine(z, z, -entropy, shares[kernel.SoftmaxShare]+entropy*b.simd.Dot(scratch, z)/sum)
	b.simd.Mul(z, z, scratch)
	b.simd.Affine(z, z, 1/sum, -shares[kernel.UniformShare])
	return normaliser
}
