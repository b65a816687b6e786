package cpu

import (
	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// epilogue is a kernel.Epilogue resolved to memory.
type epilogue struct {
	simd     *simd.Set
	relu     bool
	dropout  dropout
	residual view[float32]
}

func (b *Backend) epilogue(e kernel.Epilogue, rows, cols int) epilogue {
	out := epilogue{simd: b.simd, relu: e.ReLU, dropout: b.dropout(e.Dropout)}
	if e.Residual.Present() {
		out.residual = shaped(e.Residual, rows, cols)
	}
	return out
}

// needsWholeRows reports whether there is dropout, whose masks are drawn a row at a time.
func (e *epilogue) needsWholeRows() bool { return e.dropout.threshold > 0 }

// apply completes y, which is row i from column j on.
func (e *epilogue) apply(y []float32, i, j int) {
	if e.relu {
		e.simd.ReLU(y)
	}
	e.dropout.apply(y, y, i)
	if e.residual.data != nil {
		e.simd.Axpy(y, e.residual.row(i)[j:], 1)
	}
}

// EpilogueGrad implements kernel.Backend.
func (b *Backend) EpilogueGrad(e kernel.Epilogue, y, dy, dx, dBias kernel.Matrix) {
	out, dOut, dIn := floats(y), shaped(dy, y.Rows, y.Cols), shaped(dx, y.Rows, y.Cols)
	dropout := b.dropout(e.Dropout)
	sum := b.sumRows(y.Rows, y.Cols, func(_ *worker, sum []float32, i int) {
		d := dropout.apply(dIn.row(i), dOut.row(i), i)
		if e.ReLU {
			b.simd.ReLUGrad(dIn.row(i), d, out.row(i))
		}
		b.simd.Axpy(sum, dIn.row(i), 1)
	})
	if dBias.Present() {
		b.simd.Axpy(shaped(dBias, 1, y.Cols).data, sum, 1)
	}
}
