package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// part is the i-th of n equal groups of columns.
func part(m kernel.Matrix, i, n int) kernel.Matrix { return m.ColSlice(i*m.Cols/n, (i+1)*m.Cols/n) }

func gradientPart(d kernel.Gradient, i, n int) kernel.Gradient {
	d.Matrix = part(d.Matrix, i, n)
	return d
}

// SelfAttention attends within each sentence. qkv [rows x 3 width] holds queries, keys and values
// side by side; spans is as in kernel.Attention. The result is [rows x width].
func (g *Graph) SelfAttention(qkv *Tensor, spans *Input, heads int, causal bool) *Tensor {
	y := new(Tensor)
	args := func() kernel.Attention {
		return kernel.Attention{
			Q: part(qkv.Value, 0, 3), K: part(qkv.Value, 1, 3), V: part(qkv.Value, 2, 3),
			Spans: spans.Value, Heads: heads, Causal: causal,
		}
	}
	return g.result(y, "self-attention",
		func() { g.backend.Attention(args(), g.outputLike(y, part(qkv.Value, 0, 3))) },
		func() {
			d := g.gradient(qkv)
			g.backend.AttentionGrad(args(), y.grad, gradientPart(d, 0, 3), gradientPart(d, 1, 3), gradientPart(d, 2, 3), kernel.Matrix{})
		},
		qkv)
}

// CrossAttention lets q [rows x width] attend to kv [source rows x 2 width], keys beside values.
// It is additive if vector [1 x width] is not nil.
func (g *Graph) CrossAttention(q, kv, vector *Tensor, spans *Input, heads int) *Tensor {
	y, gradient := new(Tensor), g.gradient
	if g.scan != nil { // a step's spans leave out the sentences that have ended
		gradient = g.accumulator
	}
	args := func() kernel.Attention {
		return kernel.Attention{
			Q: q.Value, K: part(kv.Value, 0, 2), V: part(kv.Value, 1, 2), Vector: value(vector), Spans: spans.Value, Heads: heads,
		}
	}
	return g.result(y, "cross-attention",
		func() { g.backend.Attention(args(), g.outputLike(y, q.Value)) },
		func() {
			d := gradient(kv)
			g.backend.AttentionGrad(args(), y.grad, g.gradient(q), gradientPart(d, 0, 2), gradientPart(d, 1, 2), weightGrad(vector))
		},
		q, kv, vector)
}

// CachedAttention is SelfAttention for one new token of each hypothesis. It appends their keys and
// values to cache, whose rows history names as in kernel.CachedAttention. It has no gradient.
func (g *Graph) CachedAttention(qkv *Tensor, cache *Cache, history *Input, heads int) *Tensor {
	y := new(Tensor)
	return g.result(y, "cached attention", func() {
		q := part(qkv.Value, 0, 3)
		cache.append(g, q.Type, qkv.Value.ColSlice(q.Cols, 3*q.Cols))
		kv := cache.all()
		g.backend.CachedAttention(kernel.CachedAttention{
			Q: q, K: part(kv, 0, 2), V: part(kv, 1, 2), History: history.Value, Heads: heads,
		}, g.outputLike(y, q))
	}, nil, qkv)
}
