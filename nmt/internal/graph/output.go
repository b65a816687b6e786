package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// chunkLogits bounds the logits that exist at one time.
const chunkLogits = 1 << 23

// OutputLayer maps hidden states to logits: Hidden Tableᵀ + Bias.
type OutputLayer struct {
	Hidden *Tensor // [rows x width]
	Table  *Tensor // [vocabulary x width]
	Bias   *Tensor // [1 x vocabulary]
}

// eachChunk calls use with the logits of rows [from, to), for all rows in turn.
func (g *Graph) eachChunk(o OutputLayer, use func(logits kernel.Matrix, from, to int)) {
	rows, vocabulary := o.Hidden.Value.Rows, o.Table.Value.Rows
	chunks := (rows*vocabulary + chunkLogits - 1) / chunkLogits
	size := (rows + chunks - 1) / chunks
	for from := 0; from < rows; from += size {
		to := min(from+size, rows)
		logits := g.borrow(to-from, vocabulary)
		g.backend.Product(kernel.Product{
			C: logits, A: o.Hidden.Value.RowSlice(from, to), B: o.Table.Value, TransB: true, Bias: o.Bias.Value,
		})
		use(logits, from, to)
		g.release(&logits)
	}
}

// CrossEntropy scores the gold tokens [rows x 1]; its result is kernel.CrossEntropy's Losses.
//
// With weights [rows x 1] it is the graph's loss, the weighted sum of the cross-entropies. It then
// takes its own gradient at once, so that logits need not be kept for the backward pass.
func (g *Graph) CrossEntropy(o OutputLayer, gold, weights *Input, smoothing float32) *Tensor {
	y := new(Tensor)
	forward := func() {
		losses := g.output(y, o.Hidden.Value.Rows, 2)
		var dHidden kernel.Gradient
		if weights != nil {
			dHidden = g.gradient(o.Hidden)
		}
		g.eachChunk(o, func(logits kernel.Matrix, from, to int) {
			args := kernel.CrossEntropy{
				Logits: logits, Gold: gold.Value.RowSlice(from, to), Smoothing: smoothing, Losses: losses.RowSlice(from, to),
			}
			if weights == nil {
				g.backend.CrossEntropy(args)
				return
			}
			args.Weights = weights.Value.RowSlice(from, to)
			g.backend.CrossEntropy(args)
			g.backend.EpilogueGrad(kernel.Epilogue{}, logits, logits, logits, o.Bias.grad)
			g.backend.Product(kernel.Product{C: dHidden.RowSlice(from, to), A: logits, B: o.Table.Value, Accumulate: dHidden.Accumulate})
			g.backend.Product(kernel.Product{C: o.Table.grad, A: logits, TransA: true, B: o.Hidden.Value.RowSlice(from, to), Accumulate: true})
		})
	}
	return g.result(y, "cross-entropy", forward, func() {}, o.Hidden, o.Table, o.Bias)
}

// TopK returns the *k most probable tokens of each row and their log-probabilities, both [rows x *k].
func (g *Graph) TopK(o OutputLayer, k *int) (tokens, logProbs *Tensor) {
	tokens, logProbs = new(Tensor), new(Tensor)
	return tokens, g.result(logProbs, "top k", func() {
		tokens.Value.Resize(g.backend, kernel.Int32, o.Hidden.Value.Rows, *k)
		g.output(logProbs, o.Hidden.Value.Rows, *k)
		g.eachChunk(o, func(logits kernel.Matrix, from, to int) {
			g.backend.TopK(logits, tokens.Value.RowSlice(from, to), logProbs.Value.RowSlice(from, to))
		})
	}, nil, o.Hidden, o.Table, o.Bias)
}
