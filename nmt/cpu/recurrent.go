package cpu

// The gradients recompute the gates, which is cheaper than storing them.

import "github.com/tandem-mt/tandem/nmt/kernel"

// lstmGates returns i, f, o and g after their activations, and a spare row.
func (b *Backend) lstmGates(w *worker, gates []float32) (i, f, o, g, spare []float32) {
	n := len(gates) / 4
	s := w.rows(5, n)
	b.sigmoid(s.data[:3*n], gates)
	b.tanh(s.row(3), gates[3*n:])
	return s.row(0), s.row(1), s.row(2), s.row(3), s.row(4)
}

// LSTM implements kernel.Backend.
func (b *Backend) LSTM(l kernel.LSTM) {
	rows, n := l.Previous.Rows, l.Previous.Cols
	gates, previous, hidden, cell := shaped(l.Gates, rows, 4*n), floats(l.Previous), shaped(l.Hidden, rows, n), shaped(l.Cell, rows, n)
	b.eachRow(rows, func(w *worker, row int) {
		i, f, o, g, squashed := b.lstmGates(w, gates.row(row))
		b.simd.Mul(cell.row(row), f, previous.row(row))
		b.simd.MulAdd(cell.row(row), i, g)
		b.tanh(squashed, cell.row(row))
		b.simd.Mul(hidden.row(row), o, squashed)
	})
}

// LSTMGrad implements kernel.Backend.
func (b *Backend) LSTMGrad(l kernel.LSTM, dHidden, dCell, dGates, dPrevious kernel.Matrix) {
	rows, n := l.Previous.Rows, l.Previous.Cols
	gates, previous, cell := shaped(l.Gates, rows, 4*n), floats(l.Previous), shaped(l.Cell, rows, n)
	dOut, dIn, dBefore := shaped(dHidden, rows, n), shaped(dGates, rows, 4*n), shaped(dPrevious, rows, n)
	var dAfter view[float32]
	if dCell.Present() {
		dAfter = shaped(dCell, rows, n)
	}
	b.eachRow(rows, func(w *worker, row int) {
		i, f, o, g, squashed := b.lstmGates(w, gates.row(row))
		b.tanh(squashed, cell.row(row))
		dh, dc, d := dOut.row(row), dBefore.row(row), dIn.row(row)
		b.simd.Mul(dc, dh, o)
		b.tanhGrad(dc, dc, squashed)
		if dAfter.data != nil {
			b.simd.Axpy(dc, dAfter.row(row), 1)
		}
		di, df, do, dg := d[:n], d[n:2*n], d[2*n:3*n], d[3*n:]
		b.simd.Mul(di, dc, g)
		b.simd.Mul(df, dc, previous.row(row))
		b.simd.Mul(do, dh, squashed)
		b.simd.Mul(dg, dc, i)
		b.sigmoidGrad(di, di, i)
		b.sigmoidGrad(df, df, f)
		b.sigmoidGrad(do, do, o)
		b.tanhGrad(dg, dg, g)
		b.simd.Mul(dc, dc, f)
	})
}

// gruGates returns r, z and the candidate state after their activations, and the previous state less the candidate.
func (b *Backend) gruGates(w *worker, input, recurrent, previous []float32) (r, z, candidate, change []float32) {
	n := len(previous)
	s := w.rows(4, n)
	r, z, candidate, change = s.row(0), s.row(1), s.row(2), s.row(3)
	copy(s.data, input)
	b.simd.Axpy(s.data[:2*n], recurrent, 1)
	b.sigmoid(s.data[:2*n], s.data)
	b.simd.MulAdd(candidate, r, recurrent[2*n:])
	b.tanh(candidate, candidate)
	copy(change, previous)
	b.simd.Axpy(change, candidate, -1)
	return r, z, candidate, change
}

// GRU implements kernel.Backend.
func (b *Backend) GRU(g kernel.GRU) {
	rows, n := g.Previous.Rows, g.Previous.Cols
	input, recurrent, previous, hidden := shaped(g.Input, rows, 3*n), shaped(g.Recurrent, rows, 3*n), floats(g.Previous), shaped(g.Hidden, rows, n)
	b.eachRow(rows, func(w *worker, row int) {
		_, z, candidate, change := b.gruGates(w, input.row(row), recurrent.row(row), previous.row(row))
		copy(hidden.row(row), candidate)
		b.simd.MulAdd(hidden.row(row), z, change)
	})
}

// GRUGrad implements kernel.Backend.
func (b *Backend) GRUGrad(g kernel.GRU, dHidden, dInput, dRecurrent kernel.Matrix, dPrevious kernel.Gradient) {
	rows, n := g.Previous.Rows, g.Previous.Cols
	input, recurrent, previous := shaped(g.Input, rows, 3*n), shaped(g.Recurrent, rows, 3*n), floats(g.Previous)
	dOut, dBefore := shaped(dHidden, rows, n), shaped(dPrevious.Matrix, rows, n)
	dIn, dRec := shaped(dInput, rows, 3*n), shaped(dRecurrent, rows, 3*n)
	b.eachRow(rows, func(w *worker, row int) {
		r, z, candidate, change := b.gruGates(w, input.row(row), recurrent.row(row), previous.row(row))
		dh, d := dOut.row(row), dIn.row(row)
		dr, dz, dn := d[:n], d[n:2*n], d[2*n:]
		b.simd.Slope(dn, dh, z, 1, -1, 0) // dh (1 - z)
		b.tanhGrad(dn, dn, candidate)
		b.simd.Mul(dz, dh, change)
		b.sigmoidGrad(dz, dz, z)
		b.simd.Mul(dr, dn, recurrent.row(row)[2*n:])
		b.sigmoidGrad(dr, dr, r)
		copy(dRec.row(row), d[:2*n])
		b.simd.Mul(dRec.row(row)[2*n:], dn, r)
		b.simd.Mul(z, z, dh)
		b.deliver(dBefore.row(row), z, dPrevious.Accumulate)
	})
}
