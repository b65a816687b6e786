package cpu

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// head is one head's share of one span.
type head struct {
	span                      int
	query, queries, key, keys int // as in kernel.Attention.Spans
	col, width                int
}

func (h head) ofQueries(m view[float32]) view[float32] {
	return m.block(h.query, h.col, h.queries, h.width)
}

func (h head) ofKeys(m view[float32]) view[float32] { return m.block(h.key, h.col, h.keys, h.width) }

func scoreScale(headWidth int) float32 { return float32(1 / math.Sqrt(float64(headWidth))) }

func (b *Backend) eachHead(a kernel.Attention, do func(w *worker, h head)) {
	spans, width := ints(a.Spans), a.Q.Cols/a.Heads
	b.pool.run(spans.rows, func(w *worker, i int) {
		span := spans.row(i)
		for col := 0; col < a.Q.Cols; col += width {
			do(w, head{i, int(span[0]), int(span[1]), int(span[2]), int(span[3]), col, width})
		}
	})
}

// dots returns x yᵀ, in scratch.
func (b *Backend) dots(w *worker, scratch *[]float32, x, y view[float32]) view[float32] {
	stride := ceilDiv(y.rows, 16) * 16
	out := view[float32]{grow(scratch, x.rows*stride), x.rows, y.rows, stride}
	if y.cols > 2*simd.MaxTileCols { // a recurrent model's one query does not repay a transposition
		for i := range x.rows {
			for j := range y.rows {
				out.row(i)[j] = b.simd.Dot(x.row(i), y.row(j))
			}
		}
		return out
	}
	transposed := view[float32]{grow(&w.packedB, y.cols*stride), y.cols, y.rows, stride}
	b.simd.Transpose(transposed.data, stride, y.data, y.stride, y.rows, y.cols)
	b.smallProduct(w, out, x, false, transposed, false)
	return out
}

// additive writes tanh(q + k).
func (b *Backend) additive(dst, q, k []float32) {
	copy(dst, q)
	b.simd.Axpy(dst, k, 1)
	b.tanh(dst, dst)
}

// scores returns [queries x keys], and the factor that they still lack.
func (b *Backend) scores(w *worker, a kernel.Attention, q, k view[float32]) (view[float32], float32) {
	if !a.Vector.Present() {
		return b.dots(w, &w.probs, q, k), scoreScale(q.cols)
	}
	out := view[float32]{grow(&w.probs, q.rows*k.rows), q.rows, k.rows, k.rows}
	vector, hidden := shaped(a.Vector, 1, q.cols).data, grow(&w.row, q.cols)
	for i := range q.rows {
		for j := range k.rows {
			b.additive(hidden, q.row(i), k.row(j))
			out.row(i)[j] = b.simd.Dot(hidden, vector)
		}
	}
	return out, 1
}

// softmax replaces x by softmax(scale*x).
func (b *Backend) softmax(x []float32, scale float32) {
	sum := b.simd.Exp(x, x, scale, -scale*b.simd.Max(x))
	b.simd.Affine(x, x, 1/sum, 0)
}

// probabilities returns the attention weights, [queries x keys], and the factor of the scores.
func (b *Backend) probabilities(w *worker, a kernel.Attention, q, k view[float32]) (view[float32], float32) {
	p, scale := b.scores(w, a, q, k)
	for i := range p.rows {
		row := p.row(i)
		if a.Causal {
			clear(row[i+1:])
			row = row[:i+1]
		}
		b.softmax(row, scale)
	}
	return p, scale
}

// Attention implements kernel.Backend.
func (b *Backend) Attention(a kernel.Attention, y kernel.Matrix) {
	q, k, v, out := floats(a.Q), floats(a.K), floats(a.V), shaped(y, a.Q.Rows, a.Q.Cols)
	b.eachHead(a, func(w *worker, h head) {
		p, _ := b.probabilities(w, a, h.ofQueries(q), h.ofKeys(k))
		b.smallProduct(w, h.ofQueries(out), p, false, h.ofKeys(v), false)
	})
}

// AttentionGrad implements kernel.Backend. It recomputes the weights, which is cheaper than storing them.
func (b *Backend) AttentionGrad(a kernel.Attention, dy kernel.Matrix, dq, dk, dv kernel.Gradient, dVector kernel.Matrix) {
	q, k, v, dOut := floats(a.Q), floats(a.K), floats(a.V), shaped(dy, a.Q.Rows, a.Q.Cols)
	dQ, dK, dV := floats(dq.Matrix), floats(dk.Matrix), floats(dv.Matrix)
	var dVectors view[float32] // a row for each span
	if a.Vector.Present() {
		dVectors = view[float32]{grow(&b.partials, a.Spans.Rows*q.cols), a.Spans.Rows, q.cols, q.cols}
	}
	b.eachHead(a, func(w *worker, h head) {
		p, scale := b.probabilities(w, a, h.ofQueries(q), h.ofKeys(k))
		b.smallProduct(w, h.ofKeys(dV), p, true, h.ofQueries(dOut), dv.Accumulate)
		d := b.dots(w, &w.dProbs, h.ofQueries(dOut), h.ofKeys(v))
		for i := range d.rows {
			b.simd.SoftmaxGrad(d.row(i), p.row(i), b.simd.Dot(d.row(i), p.row(i)), scale)
		}
		if !a.Vector.Present() {
			b.smallProduct(w, h.ofQueries(dQ), d, false, h.ofKeys(k), dq.Accumulate)
			b.smallProduct(w, h.ofKeys(dK), d, true, h.ofQueries(q), dk.Accumulate)
			return
		}
		vector, hidden := floats(a.Vector).data, grow(&w.row, q.cols)
		clear(dVectors.row(h.span))
		for i := range d.rows {
			for j, dScore := range d.row(i) {
				b.additive(hidden, q.row(h.query+i), k.row(h.key+j))
				b.simd.Axpy(dVectors.row(h.span), hidden, dScore)
				b.simd.Slope(hidden, vector, hidden, dScore, 0, -dScore)
				b.deliver(dQ.row(h.query+i), hidden, dq.Accumulate || j > 0)
				b.deliver(dK.row(h.key+j), hidden, dk.Accumulate || i > 0)
			}
		}
	})
	for span := range dVectors.rows {
		b.simd.Axpy(shaped(dVector, 1, q.cols).data, dVectors.row(span), 1)
	}
}

// CachedAttention implements kernel.Backend.
func (b *Backend) CachedAttention(a kernel.CachedAttention, y kernel.Matrix) {
	q, history, out := floats(a.Q), ints(a.History), shaped(y, a.Q.Rows, a.Q.Cols)
	k, v := shaped(a.K, a.K.Rows, q.cols), shaped(a.V, a.K.Rows, q.cols)
	width := q.cols / a.Heads
	scale := scoreScale(width)
	b.eachRow(q.rows, func(w *worker, i int) {
		seen := history.row(i)[1:][:history.row(i)[0]]
		p := view[float32]{grow(&w.probs, a.Heads*history.cols), a.Heads, len(seen), len(seen)}
		query, sum := q.row(i), out.row(i)
		for j, row := range seen { // whole rows at a time, since they lie scattered in memory
			b.simd.Prefetch(v.row(int(row)))
			key := k.row(int(row))
			for h := range a.Heads {
				p.data[h*p.stride+j] = b.simd.Dot(query[h*width:][:width], key[h*width:])
			}
		}
		for h := range a.Heads {
			b.softmax(p.row(h), scale)
		}
		clear(sum)
		for j, row := range seen {
			value := v.row(int(row))
			for h := range a.Heads {
				b.simd.Axpy(sum[h*width:][:width], value[h*width:], p.data[h*p.stride+j])
			}
		}
	})
}
