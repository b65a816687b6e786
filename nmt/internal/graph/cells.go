package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// LSTM completes a step of an LSTM from its gates [rows x 4 width] and its last cell [rows x width].
// Where it has a gradient, it must be within a Scan.
func (g *Graph) LSTM(gates, previous *Tensor) (hidden, cell *Tensor) {
	hidden, cell = new(Tensor), new(Tensor)
	args := func() kernel.LSTM {
		return kernel.LSTM{Gates: gates.Value, Previous: previous.Value, Hidden: hidden.Value, Cell: cell.Value}
	}
	forward := func() {
		g.output(hidden, g.grain.Operand, previous.Value.Rows, previous.Value.Cols)
		g.output(cell, kernel.Float32, previous.Value.Rows, previous.Value.Cols)
		g.backend.LSTM(args())
	}
	backward := func() {
		dGates, dPrevious := g.borrow(g.grain.Operand, gates.Value.Rows, gates.Value.Cols), g.borrow(kernel.Float32, cell.Value.Rows, cell.Value.Cols)
		g.backend.LSTMGrad(args(), hidden.grad, cell.grad, dGates, dPrevious)
		g.contribute(gates, &dGates)
		g.contribute(previous, &dPrevious)
		g.release(&cell.grad)
	}
	cell.node = g.result(hidden, "lstm", forward, backward, gates, previous).node
	return hidden, cell
}

// GRU completes a step of a GRU from the two products [rows x 3 width] and its last state [rows x width].
func (g *Graph) GRU(input, recurrent, previous *Tensor) *Tensor {
	y := new(Tensor)
	args := func() kernel.GRU {
		return kernel.GRU{Input: input.Value, Recurrent: recurrent.Value, Previous: previous.Value, Hidden: y.Value}
	}
	forward := func() {
		g.output(y, kernel.Float32, previous.Value.Rows, previous.Value.Cols)
		g.backend.GRU(args())
	}
	backward := func() {
		rows, cols := input.Value.Rows, input.Value.Cols
		dInput, dRecurrent := g.borrow(g.grain.Operand, rows, cols), g.borrow(g.grain.Operand, rows, cols)
		g.backend.GRUGrad(args(), y.grad, dInput, dRecurrent, g.gradient(previous))
		g.contribute(input, &dInput)
		g.contribute(recurrent, &dRecurrent)
	}
	return g.result(y, "gru", forward, backward, input, recurrent, previous)
}
