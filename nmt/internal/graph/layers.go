package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// Embed looks up tokens [rows x 1] in table [vocabulary x width], scales them, adds the rows of
// encodings that positions [rows x 1] name, and applies dropout. The result is [rows x width].
func (g *Graph) Embed(table *Tensor, tokens, positions *Input, encodings kernel.Matrix, scale, dropoutRate float32) *Tensor {
	y, dropout := new(Tensor), g.dropout(dropoutRate)
	args := func() kernel.Embedding {
		return kernel.Embedding{
			Tokens: tokens.Value, Positions: positions.Value, Table: table.Value,
			Encodings: encodings, Scale: scale, Dropout: dropout(),
		}
	}
	return g.result(y, "embedding",
		func() { g.backend.Embed(args(), g.output(y, tokens.Value.Rows, table.Value.Cols)) },
		func() { g.backend.EmbedGrad(args(), y.grad, table.grad) },
		table)
}

// LayerNorm normalises the rows of x [rows x width]; gain and bias are [1 x width].
func (g *Graph) LayerNorm(x, gain, bias *Tensor, epsilon float32) *Tensor {
	y := new(Tensor)
	args := func() kernel.LayerNorm {
		return kernel.LayerNorm{X: x.Value, Gain: gain.Value, Bias: bias.Value, Epsilon: epsilon}
	}
	return g.result(y, "layer norm",
		func() { g.backend.LayerNorm(args(), g.output(y, x.Value.Rows, x.Value.Cols)) },
		func() { g.backend.LayerNormGrad(args(), y.grad, g.gradient(x), gain.grad, bias.grad) },
		x, gain, bias)
}

// Fused is what Linear does after the product, in this order. ReLU does not go with Residual.
type Fused struct {
	ReLU     bool
	Dropout  float32
	Residual *Tensor // [rows x out], added
}

// Linear is x [rows x in] times weight [in x out], plus bias [1 x out].
func (g *Graph) Linear(x, weight, bias *Tensor, then Fused) *Tensor {
	y, dropout := new(Tensor), g.dropout(then.Dropout)
	epilogue := func() kernel.Epilogue {
		e := kernel.Epilogue{ReLU: then.ReLU, Dropout: dropout()}
		if then.Residual != nil {
			e.Residual = then.Residual.Value
		}
		return e
	}
	forward := func() {
		g.backend.Product(kernel.Product{
			C: g.output(y, x.Value.Rows, weight.Value.Cols), A: x.Value, B: weight.Value,
			Bias: bias.Value, Epilogue: epilogue(),
		})
	}
	backward := func() {
		d := y.grad
		if then.Residual != nil && then.Dropout > 0 { // the residual needs y.grad unmasked
			d = g.borrow(d.Rows, d.Cols)
			defer g.release(&d)
		}
		g.backend.EpilogueGrad(epilogue(), y.Value, y.grad, d, bias.grad)
		g.backend.Product(kernel.Product{C: weight.grad, A: x.Value, TransA: true, B: d, Accumulate: true})
		dx := g.gradient(x)
		g.backend.Product(kernel.Product{C: dx.Matrix, A: d, B: weight.Value, TransB: true, Accumulate: dx.Accumulate})
		switch residual := then.Residual; {
		case residual == nil:
		case residual.grad.Present():
			g.backend.Add(residual.grad, y.grad)
		default: // hand the buffer over
			residual.grad, y.grad = y.grad, kernel.Matrix{}
		}
	}
	return g.result(y, "linear", forward, backward, x, weight, bias, then.Residual)
}
