//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import "github.com/tandem-mt/tandem/nmt/kernel"

func (b *Backend) attention(a kernel.Attention, y C.Mat) C.AttentionArgs {
	return C.AttentionArgs{
		q: b.in(a.Q), k: b.in(shaped(a.K, a.K.Rows, a.Q.Cols)), v: b.in(shaped(a.V, a.K.Rows, a.Q.Cols)), spans: b.in(a.Spans),
		vector: b.in(shaped(a.Vector, 1, a.Q.Cols)), y: y, heads: C.int(a.Heads), causal: flag(a.Causal),
	}
}

// overHeads returns a grid with a block for each head of each span, and whether tensor cores can take the operands.
func (b *Backend) overHeads(a C.AttentionArgs) (g grid, tensorCores bool) {
	tensorCores = a.vector.at == 0 && a.q.cols/a.heads%C.LANES == 0
	for _, m := range []C.Mat{a.q, a.k, a.v, a.y} {
		tensorCores = tensorCores && m.narrow != 0 && m.aligned != 0
	}
	if g = b.overRows(a.spans.rows, int(a.heads)*C.THREADS); tensorCores {
		g.threads = C.MMA_THREADS
	}
	return g, tensorCores
}

// Attention implements kernel.Backend.
func (b *Backend) Attention(a kernel.Attention, y kernel.Matrix) {
	b.begin()
	args := b.attention(a, b.out(shaped(y, a.Q.Rows, a.Q.Cols)))
	if g, tensorCores := b.overHeads(args); tensorCores {
		launch(b, "attentionMMA", g, args)
	} else {
		launch(b, "attention", g, args)
	}
}

// AttentionGrad implements kernel.Backend.
func (b *Backend) AttentionGrad(a kernel.Attention, dy kernel.Matrix, dq, dk, dv kernel.Gradient, dVector kernel.Matrix) {
	b.begin()
	args := C.AttentionGradArgs{
		forward: b.attention(a, b.in(shaped(dy, a.Q.Rows, a.Q.Cols))), dq: b.gradient(dq, a.Q), dk: b.gradient(dk, a.K), dv: b.gradient(dv, a.V),
	}
	switch g, tensorCores := b.overHeads(args.forward); {
	case tensorCores:
		args.scratch = b.out(b.temporary(a.Q.Rows, 2*a.Heads))
		launch(b, "attentionGradMMA", g, args)
	case a.Vector.Present():
		ofSpans := b.temporary(a.Spans.Rows, a.Q.Cols)
		args.scratch = b.out(ofSpans)
		launch(b, "attentionGrad", g, args)
		b.addRows(dVector, ofSpans)
	default:
		launch(b, "attentionGrad", g, args)
	}
}

// CachedAttention implements kernel.Backend.
func (b *Backend) CachedAttention(a kernel.CachedAttention, y kernel.Matrix) {
	b.begin()
	args := b.attention(kernel.Attention{Q: a.Q, K: a.K, V: a.V, Spans: a.History, Heads: a.Heads}, b.out(shaped(y, a.Q.Rows, a.Q.Cols)))
	launch(b, "cachedAttention", b.overRows(args.q.rows, a.Heads*warpThreads), args)
}
