package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// Likelihood is the log-probability of each gold token, [rows x 1]. It has no gradient.
func (g *Graph) Likelihood(e Ensemble, gold *Input) *Tensor {
	y := new(Tensor)
	return g.result(y, "likelihood", func() {
		out := g.output(y, kernel.Float32, e.rows(), 1)
		g.eachChunk(e, func(logits kernel.Matrix, from, to int) {
			g.backend.Likelihood(logits, gold.Value.RowSlice(from, to), out.RowSlice(from, to))
		})
	}, nil, e.inputs()...)
}

// Objective is a loss on logits, which it sees a chunk of rows at a time.
type Objective interface {
	// ChunkEnd returns the end of the chunk that starts at a row and has about size rows.
	ChunkEnd(from, size int) int
	// Differentiate replaces the logits of the rows that start at from by the loss's gradient, and
	// adds its column sums to biasGrad.
	Differentiate(logits kernel.Matrix, from int, biasGrad kernel.Matrix)
}

// Loss fuses an output layer with an objective. It takes its own gradient at once, so that logits
// need not be kept for the backward pass. The result has no value.
func (g *Graph) Loss(o OutputLayer, objective Objective) *Tensor {
	e := Ensemble{o}
	forward := func() {
		dHidden, size := g.gradient(o.Hidden), g.chunkRows(e)
		for from, to := 0, 0; from < e.rows(); from = to {
			to = min(objective.ChunkEnd(from, size), e.rows())
			logits := g.logits(g.grain.Operand, e, nil, from, to)
			objective.Differentiate(logits, from, o.Bias.grad)
			g.backend.Product(kernel.Product{C: dHidden.RowSlice(from, to), A: logits, B: o.Table.Value, Accumulate: dHidden.Accumulate})
			g.addWeightGrad(o.Table, logits, o.Hidden.Value.RowSlice(from, to))
			g.release(&logits)
		}
	}
	return g.result(new(Tensor), "loss", forward, func() {}, e.inputs()...)
}

// ChunkLogits replaces *logits, which is absent or its last result, by those of rows [from, to) in g's last run.
func (g *Graph) ChunkLogits(logits *kernel.Matrix, e Ensemble, from, to int) {
	g.release(logits)
	*logits = g.logits(g.grain.Operand, e, nil, from, to)
}
