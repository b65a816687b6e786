package cpu

import "github.com/tandem-mt/tandem/nmt/kernel"

// Pick implements kernel.Backend.
func (b *Backend) Pick(logits, tokens, logProbs kernel.Matrix) {
	in, ids, out := floats(logits), ints(tokens), shaped(logProbs, logits.Rows, tokens.Cols)
	b.eachRow(in.rows, func(_ *worker, i int) {
		row, picked := in.row(i), out.row(i)
		for j, id := range ids.row(i) {
			picked[j] = row[id]
		}
		_, normaliser := b.exponentiate(row, row, b.simd.Max(row))
		for j := range picked {
			picked[j] -= normaliser
		}
	})
}
