package cpu

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// TopK implements kernel.Backend. It looks only into blocks of the vocabulary whose maximum is among
// the k largest.
func (b *Backend) TopK(logits, tokens, logProbs kernel.Matrix) {
	const block = 64
	in, ids, out := floats(logits), ints(tokens), shaped(logProbs, logits.Rows, tokens.Cols)
	b.eachRow(in.rows, func(w *worker, i int) {
		row, best := in.row(i), ranking{ids: ids.row(i), values: out.row(i)}
		maxima := grow(&w.row, ceilDiv(in.cols, block))
		for j := range maxima {
			maxima[j] = b.simd.Max(row[j*block : min((j+1)*block, len(row))])
			best.offer(j, maxima[j])
		}
		floor := best.floor()
		best.size = 0
		for j, most := range maxima {
			if most < floor {
				continue
			}
			for id := j * block; id < min((j+1)*block, len(row)); id++ {
				if !(row[id] < floor) { // so that NaN logits still fill the ranking
					best.offer(id, row[id])
				}
			}
		}
		_, normaliser := b.exponentiate(row, row, best.values[0])
		b.simd.Affine(best.values, best.values, 1, -normaliser)
	})
}

// ranking keeps the largest values offered, in order.
type ranking struct {
	ids    []int32
	values []float32
	size   int
}

// floor is the value below which an offer is turned down.
func (r *ranking) floor() float32 {
	if r.size < len(r.values) {
		return float32(math.Inf(-1))
	}
	return r.values[r.size-1]
}

func (r *ranking) offer(id int, value float32) {
	if r.size < len(r.values) {
		r.size++
	} else if value <= r.floor() {
		return
	}
	at := r.size - 1
	for ; at > 0 && r.values[at-1] < value; at-- {
		r.ids[at], r.values[at] = r.ids[at-1], r.values[at-1]
	}
	r.ids[at], r.values[at] = int32(id), value
}
