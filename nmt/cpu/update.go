package cpu

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// parameterBlock is the number of parameters in a task.
const parameterBlock = 1 << 15

// Clip implements kernel.Backend.
func (b *Backend) Clip(grad kernel.Matrix, limit float32) {
	g := shaped(grad, 1, grad.Cols).data
	squares := grow(&b.partials, ceilDiv(len(g), parameterBlock))
	b.eachBlock(len(g), parameterBlock, func(_ *worker, from, to int) { squares[from/parameterBlock] = b.simd.Deviation(g[from:to], 0) })
	if norm := float32(math.Sqrt(float64(b.simd.Sum(squares)))); norm > limit {
		b.eachBlock(len(g), parameterBlock, func(_ *worker, from, to int) { b.simd.Affine(g[from:to], g[from:], limit/norm, 0) })
	}
}

// Penalise implements kernel.Backend.
func (b *Backend) Penalise(p kernel.Penalty) {
	n := p.Weights.Cols
	weights, anchor, grad := shaped(p.Weights, 1, n).data, shaped(p.Anchor, 1, n).data, shaped(p.Grad, 1, n).data
	losses := grow(&b.partials, ceilDiv(n, parameterBlock))
	b.eachBlock(n, parameterBlock, func(w *worker, from, to int) {
		scratch := w.rows(2, to-from)
		drift, pull := scratch.row(0), scratch.row(0)
		copy(drift, weights[from:])
		b.simd.Axpy(drift, anchor[from:], -1)
		if p.Importance.Present() {
			pull = scratch.row(1)
			b.simd.Mul(pull, drift, shaped(p.Importance, 1, n).data[from:])
		}
		losses[from/parameterBlock] = b.simd.Dot(pull, drift)
		b.simd.Axpy(grad[from:to], pull, 2*p.Scale)
	})
	shaped(p.Loss, 1, 1).data[0] = p.Scale * b.simd.Sum(losses)
}

// Update implements kernel.Backend.
func (b *Backend) Update(u kernel.Update) {
	n, schedule := u.Weights.Cols, shaped(u.Schedule, 1, 3).data
	w, g, average := shaped(u.Weights, 1, n).data, shaped(u.Grad, 1, n).data, shaped(u.Average, 1, n).data
	rate, epsilon, share := schedule[0], schedule[1], schedule[2]
	if u.First.Present() {
		first, second := shaped(u.First, 1, n).data, shaped(u.Second, 1, n).data
		b.eachBlock(n, parameterBlock, func(_ *worker, i, end int) {
			b.simd.Adam(w[i:end], g[i:], first[i:], second[i:], average[i:], rate, 1-u.Beta1, 1-u.Beta2, epsilon, share)
		})
		return
	}
	b.eachBlock(n, parameterBlock, func(_ *worker, i, end int) {
		b.simd.Axpy(w[i:end], g[i:], -rate)
		difference := g[i:end]
		copy(difference, w[i:])
		b.simd.Axpy(difference, average[i:], -1)
		b.simd.Axpy(average[i:end], difference, share)
		clear(difference)
	})
}
