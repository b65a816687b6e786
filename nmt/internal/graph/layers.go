package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// Embedding describes Embed's work beyond the look-up.
type Embedding struct {
	Scale                float32
	Positions            *Input        // [rows x 1]
	Encodings            kernel.Matrix // [positions x width], added; optional
	Dropout, WordDropout float32
}

// Embed looks up tokens [rows x 1] in table [vocabulary x width]. The result is [rows x width].
func (g *Graph) Embed(table *Tensor, tokens *Input, e Embedding) *Tensor {
	y, dropout, wordDropout := new(Tensor), g.dropout(e.Dropout), g.dropout(e.WordDropout)
	args := func() kernel.Embedding {
		return kernel.Embedding{
			Tokens: tokens.Value, Positions: e.Positions.Value, Table: table.Value,
			Encodings: e.Encodings, Scale: e.Scale, Dropout: dropout(), WordDropout: wordDropout(),
		}
	}
	return g.result(y, "embedding",
		func() { g.backend.Embed(args(), g.output(y, kernel.Float32, tokens.Value.Rows, table.Value.Cols)) },
		func() { g.backend.EmbedGrad(args(), y.grad, table.grad) },
		table)
}

// LayerNorm normalises the rows of x [rows x width]; gain and bias are [1 x width].
// operand says that only products read the result.
func (g *Graph) LayerNorm(x, gain, bias *Tensor, epsilon float32, operand bool) *Tensor {
	y, t := new(Tensor), g.typeOf(operand)
	args := func() kernel.LayerNorm {
		return kernel.LayerNorm{X: x.Value, Gain: gain.Value, Bias: bias.Value, Epsilon: epsilon}
	}
	return g.result(y, "layer norm",
		func() { g.backend.LayerNorm(args(), g.output(y, t, x.Value.Rows, x.Value.Cols)) },
		func() { g.backend.LayerNormGrad(args(), y.grad, g.gradient(x), gain.grad, bias.grad) },
		x, gain, bias)
}

// Activate applies f and then dropout to each element of x.
func (g *Graph) Activate(x *Tensor, f kernel.Activation, dropoutRate float32) *Tensor {
	if f == kernel.Identity && dropoutRate == 0 {
		return x
	}
	y, dropout := new(Tensor), g.dropout(dropoutRate)
	return g.result(y, "activation",
		func() { g.backend.Activate(f, dropout(), x.Value, g.outputLike(y, x.Value)) },
		func() { g.backend.ActivateGrad(f, dropout(), x.Value, y.grad, g.gradient(x)) },
		x)
}

// Fused is what Linear does after the product, in this order. ReLU does not go with Residual.
type Fused struct {
	ReLU     bool
	Dropout  float32
	Residual *Tensor // [rows x out], added
}

// Linear is x [rows x in] times weight [in x out], plus bias [1 x out] unless that is nil.
func (g *Graph) Linear(x, weight, bias *Tensor, then Fused) *Tensor {
	y, t, dropout, scan := new(Tensor), g.typeOf(then.Residual == nil), g.dropout(then.Dropout), g.scan
	epilogue := func() kernel.Epilogue {
		return kernel.Epilogue{ReLU: then.ReLU, Dropout: dropout(), Residual: value(then.Residual)}
	}
	matrix := func() kernel.Matrix {
		if scan != nil {
			return scan.shared(weight).value
		}
		return weight.Value
	}
	forward := func() {
		g.backend.Product(kernel.Product{
			C: g.output(y, t, x.Value.Rows, weight.Value.Cols), A: x.Value, B: matrix(), Bias: value(bias), Epilogue: epilogue(),
		})
	}
	backward := func() {
		d := y.grad
		if then.Residual != nil && then.Dropout > 0 { // the residual needs y.grad unmasked
			d = g.borrow(g.grain.Operand, d.Rows, d.Cols)
			defer g.release(&d)
		}
		if bias != nil || then.ReLU || then.Dropout > 0 {
			g.backend.EpilogueGrad(epilogue(), y.Value, y.grad, d, weightGrad(bias))
		}
		if scan != nil {
			shared := scan.shared(weight)
			shared.inputs.append(g, g.grain.Operand, x.Value)
			shared.grads.append(g, g.grain.Operand, d)
		} else {
			g.addWeightGrad(weight, x.Value, d)
		}
		dx := g.gradient(x)
		g.backend.Product(kernel.Product{C: dx.Matrix, A: d, B: matrix(), TransB: true, Accumulate: dx.Accumulate})
		if then.Residual != nil {
			g.contribute(then.Residual, &y.grad)
		}
	}
	return g.result(y, "linear", forward, backward, x, weight, bias, then.Residual)
}

// addWeightGrad adds xᵀ d to a parameter's gradient.
func (g *Graph) addWeightGrad(weight *Tensor, x, d kernel.Matrix) {
	g.backend.Product(kernel.Product{C: weight.grad, A: x, TransA: true, B: d, Accumulate: true})
}
