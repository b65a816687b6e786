//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import "github.com/tandem-mt/tandem/nmt/kernel"

const warpThreads = 32

// Activate implements kernel.Backend.
func (b *Backend) Activate(f kernel.Activation, d kernel.Dropout, x, y kernel.Matrix) {
	b.begin()
	args := C.ActivateArgs{x: b.in(x), y: b.out(shaped(y, x.Rows, x.Cols)), drop: b.dropout(d), f: C.int(f)}
	launch(b, "activate", b.overVecs(args.x), args)
}

// ActivateGrad implements kernel.Backend.
func (b *Backend) ActivateGrad(f kernel.Activation, d kernel.Dropout, x, dy kernel.Matrix, dx kernel.Gradient) {
	b.begin()
	args := C.ActivateArgs{x: b.in(x), y: b.in(shaped(dy, x.Rows, x.Cols)), dx: b.gradient(dx, x), drop: b.dropout(d), f: C.int(f)}
	launch(b, "activateGrad", b.overVecs(args.x), args)
}

func (b *Backend) embedding(e kernel.Embedding, table, y C.Mat) C.EmbedArgs {
	return C.EmbedArgs{
		tokens: b.in(e.Tokens), positions: b.in(e.Positions), table: table, encodings: b.in(e.Encodings), y: y,
		drop: b.dropout(e.Dropout), words: b.dropout(e.WordDropout), scale: C.float(e.Scale),
	}
}

// Embed implements kernel.Backend.
func (b *Backend) Embed(e kernel.Embedding, y kernel.Matrix) {
	b.begin()
	args := b.embedding(e, b.in(e.Table), b.out(shaped(y, e.Tokens.Rows, e.Table.Cols)))
	launch(b, "embed", b.overVecs(args.y), args)
}

// EmbedGrad implements kernel.Backend.
func (b *Backend) EmbedGrad(e kernel.Embedding, dy, dTable kernel.Matrix) {
	b.begin()
	args := b.embedding(e, b.out(dTable), b.in(shaped(dy, e.Tokens.Rows, dTable.Cols)))
	launchOn(b, aside, "embedGrad", b.overRows(args.y.rows, C.THREADS), args)
}

// LayerNorm implements kernel.Backend. It takes in the bias, the dropout and the residual of the product before it.
func (b *Backend) LayerNorm(n kernel.LayerNorm, y kernel.Matrix) {
	var args C.NormArgs
	if b.pendingOn(n.X) && n.X.Type == kernel.Float32 {
		args.epilogue = b.takeEpilogue()
	} else {
		b.begin()
	}
	args.x, args.y, args.epsilon = b.in(n.X), b.out(shaped(y, n.X.Rows, n.X.Cols)), C.float(n.Epsilon)
	args.gain, args.bias = b.in(shaped(n.Gain, 1, y.Cols)), b.in(shaped(n.Bias, 1, y.Cols))
	launch(b, "layerNorm", b.overRows(args.x.rows, warpThreads), args)
}

// LayerNormGrad implements kernel.Backend.
func (b *Backend) LayerNormGrad(n kernel.LayerNorm, dy kernel.Matrix, dx kernel.Gradient, dGain, dBias kernel.Matrix) {
	b.begin()
	rows, width := n.X.Rows, n.X.Cols
	moments := b.temporary(rows, 2)
	args := C.NormGradArgs{
		x: b.in(n.X), gain: b.in(shaped(n.Gain, 1, width)), dy: b.in(shaped(dy, rows, width)), moments: b.out(moments), dx: b.gradient(dx, n.X), epsilon: C.float(n.Epsilon),
	}
	launch(b, "normInputGrad", b.overRows(args.x.rows, warpThreads), args)
	columns, sums := b.overColumns(aside, n.X)
	launchOn(b, aside, "normWeightGrad", columns, C.NormGradArgs{
		x: b.in(n.X), dy: b.in(dy), moments: b.in(moments), dGain: b.out(shaped(dGain, 1, width)), dBias: b.out(shaped(dBias, 1, width)), sums: sums,
	})
}

func (b *Backend) lstm(l kernel.LSTM) (C.LSTMArgs, grid) {
	b.begin()
	rows, n := l.Previous.Rows, l.Previous.Cols
	return C.LSTMArgs{
		gates: b.in(shaped(l.Gates, rows, 4*n)), previous: b.in(l.Previous), hidden: b.out(shaped(l.Hidden, rows, n)), cell: b.out(shaped(l.Cell, rows, n)),
	}, b.overRows(C.int(rows), n)
}

// LSTM implements kernel.Backend.
func (b *Backend) LSTM(l kernel.LSTM) {
	args, g := b.lstm(l)
	launch(b, "lstm", g, args)
}

// LSTMGrad implements kernel.Backend.
func (b *Backend) LSTMGrad(l kernel.LSTM, dHidden, dCell, dGates, dPrevious kernel.Matrix) {
	forward, g := b.lstm(l)
	rows, n := l.Previous.Rows, l.Previous.Cols
	launch(b, "lstmGrad", g, C.LSTMGradArgs{
		forward: forward, dHidden: b.in(shaped(dHidden, rows, n)), dCell: b.in(shaped(dCell, rows, n)),
		dGates: b.out(shaped(dGates, rows, 4*n)), dPrevious: b.out(shaped(dPrevious, rows, n)),
	})
}

func (b *Backend) gru(u kernel.GRU) (C.GRUArgs, grid) {
	b.begin()
	rows, n := u.Previous.Rows, u.Previous.Cols
	return C.GRUArgs{
		input: b.in(shaped(u.Input, rows, 3*n)), recurrent: b.in(shaped(u.Recurrent, rows, 3*n)), previous: b.in(u.Previous), hidden: b.out(shaped(u.Hidden, rows, n)),
	}, b.overRows(C.int(rows), n)
}

// GRU implements kernel.Backend.
func (b *Backend) GRU(u kernel.GRU) {
	args, g := b.gru(u)
	launch(b, "gru", g, args)
}

// GRUGrad implements kernel.Backend.
func (b *Backend) GRUGrad(u kernel.GRU, dHidden, dInput, dRecurrent kernel.Matrix, dPrevious kernel.Gradient) {
	forward, g := b.gru(u)
	rows, n := u.Previous.Rows, u.Previous.Cols
	launch(b, "gruGrad", g, C.GRUGradArgs{
		forward: forward, dHidden: b.in(shaped(dHidden, rows, n)), dInput: b.out(shaped(dInput, rows, 3*n)),
		dRecurrent: b.out(shaped(dRecurrent, rows, 3*n)), dPrevious: b.gradient(dPrevious, u.Previous),
	})
}
