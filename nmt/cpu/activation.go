package cpu

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

func (b *Backend) sigmoid(dst, x []float32) { b.simd.Logistic(dst, x, 1, 1, 0) }
func (b *Backend) tanh(dst, x []float32)    { b.simd.Logistic(dst, x, 2, 2, -1) }

// sigmoidGrad and tanhGrad take the function's output y.
func (b *Backend) sigmoidGrad(dx, dy, y []float32) { b.simd.Slope(dx, dy, y, 0, 1, -1) }
func (b *Backend) tanhGrad(dx, dy, y []float32)    { b.simd.Slope(dx, dy, y, 1, 0, -1) }

// gate writes the factor by which GELU or Swish multiplies x.
func (b *Backend) gate(f kernel.Activation, dst, x []float32) {
	if f == kernel.GELU {
		b.simd.NormalCDF(dst, x)
	} else {
		b.sigmoid(dst, x)
	}
}

// Activate implements kernel.Backend.
func (b *Backend) Activate(f kernel.Activation, d kernel.Dropout, x, y kernel.Matrix) {
	in, out, dropout := floats(x), shaped(y, x.Rows, x.Cols), b.dropout(d)
	b.eachRow(in.rows, func(_ *worker, i int) {
		x, y := in.row(i), out.row(i)
		switch f {
		case kernel.Identity:
			copy(y, x)
		case kernel.Tanh:
			b.tanh(y, x)
		default:
			b.gate(f, y, x)
			b.simd.Mul(y, y, x)
		}
		dropout.apply(y, y, i)
	})
}

// ActivateGrad implements kernel.Backend.
func (b *Backend) ActivateGrad(f kernel.Activation, d kernel.Dropout, x, dy kernel.Matrix, dx kernel.Gradient) {
	in, dOut, dIn, dropout := floats(x), shaped(dy, x.Rows, x.Cols), shaped(dx.Matrix, x.Rows, x.Cols), b.dropout(d)
	b.eachRow(in.rows, func(w *worker, i int) {
		scratch := w.rows(3, in.cols)
		x, d, slope := in.row(i), scratch.row(0), scratch.row(1)
		dy := dropout.apply(d, dOut.row(i), i)
		switch f {
		case kernel.Identity:
			copy(d, dy)
		case kernel.Tanh:
			b.tanh(slope, x)
			b.tanhGrad(d, dy, slope)
		default: // gate(x) + x gate'(x)
			b.gate(f, slope, x)
			rest := scratch.row(2)
			if f == kernel.GELU {
				b.simd.Mul(rest, x, x)
				b.simd.Exp(rest, rest, -0.5, float32(-math.Log(2*math.Pi)/2))
				b.simd.Mul(rest, rest, x)
			} else {
				b.sigmoidGrad(rest, x, slope)
			}
			b.simd.Axpy(slope, rest, 1)
			b.simd.Mul(d, dy, slope)
		}
		b.deliver(dIn.row(i), d, dx.Accumulate)
	})
}

// deliver adds d to dst, or copies it there.
func (b *Backend) deliver(dst, d []float32, accumulate bool) {
	if accumulate {
		b.simd.Axpy(dst, d, 1)
	} else {
		copy(dst, d)
	}
}
