package graph

// This file gives results and gradients their buffers. What only products and attention read has the
// back end's operand type, and a gradient has the type of its value. The rest, which takes in the
// residual stream and what a recurrence adds up over time, is Float32.

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

func (g *Graph) typeOf(operand bool) kernel.Type {
	if operand {
		return g.grain.Operand
	}
	return kernel.Float32
}

// output makes room for a result.
func (g *Graph) output(y *Tensor, t kernel.Type, rows, cols int) kernel.Matrix {
	y.Value.Resize(g.backend, t, rows, cols)
	return y.Value
}

// outputLike makes room for a result with the type and the shape of m.
func (g *Graph) outputLike(y *Tensor, m kernel.Matrix) kernel.Matrix {
	return g.output(y, m.Type, m.Rows, m.Cols)
}

// gradient returns where an op's share of t's gradient goes: the first share overwrites, others add.
func (g *Graph) gradient(t *Tensor) kernel.Gradient {
	if t.weights || t.grad.Present() {
		return kernel.Gradient{Matrix: t.grad, Accumulate: true}
	}
	t.grad = g.borrow(t.Value.Type, t.Value.Rows, t.Value.Cols)
	return kernel.Gradient{Matrix: t.grad}
}

// accumulator is gradient for an op that always adds, or that reaches only some rows.
func (g *Graph) accumulator(t *Tensor) kernel.Gradient {
	d := g.gradient(t)
	if !d.Accumulate {
		g.backend.Zero(d.Matrix)
	}
	return kernel.Gradient{Matrix: d.Matrix, Accumulate: true}
}

// contribute adds *share, a borrowed matrix, to t's gradient, and uses it up.
func (g *Graph) contribute(t *Tensor, share *kernel.Matrix) {
	if t.grad.Present() {
		g.backend.Add(t.grad, *share)
		g.release(share)
	} else {
		t.grad, *share = *share, kernel.Matrix{}
	}
}

// borrow returns a scratch matrix for a gradient.
func (g *Graph) borrow(t kernel.Type, rows, cols int) kernel.Matrix {
	return g.borrowPast(g.grain.Slack, t, rows, cols)
}

// borrowPast returns the scratch matrix of that width that was used last, and so is likeliest to be in cache, after passing over some.
func (g *Graph) borrowPast(skip int, t kernel.Type, rows, cols int) (m kernel.Matrix) {
	for i := len(g.spare) - 1; i >= 0 && !m.Present(); i-- {
		if g.spare[i].Stride != cols || g.spare[i].Type != t {
			continue
		} else if skip--; skip < 0 {
			m = g.spare[i]
			g.spare = append(g.spare[:i], g.spare[i+1:]...)
		}
	}
	before := m.Buffer
	if m.Resize(g.backend, t, rows, cols); m.Buffer != before {
		delete(g.ranks, before)
		g.made++
		g.ranks[m.Buffer] = g.made
	}
	return m
}

func (g *Graph) release(m *kernel.Matrix) {
	if m.Present() {
		g.spare = append(g.spare, *m)
		*m = kernel.Matrix{}
	}
}

// flush ends a run of kernels that is likely to recur. Sorting the spare buffers lets the next run
// borrow the same ones as last time, whatever came before it.
func (g *Graph) flush() {
	g.backend.Flush()
	if g.grain.Rows > 0 {
		slices.SortFunc(g.spare, func(a, b kernel.Matrix) int { return g.ranks[a.Buffer] - g.ranks[b.Buffer] })
	}
}
