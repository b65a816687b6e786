package cpu

import (
	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// dropout is a kernel.Dropout with its seed read.
type dropout struct {
	simd      *simd.Set
	key       uint64
	threshold uint32 // 0 for no dropout
	scale     float32
}

func (b *Backend) dropout(d kernel.Dropout) dropout {
	if d.Rate == 0 {
		return dropout{}
	}
	key := mix(uint64(ints(d.Seed).data[0])<<32 | uint64(d.Stream))
	return dropout{b.simd, key, uint32(d.Rate * (1 << 31)), 1 / (1 - d.Rate)}
}

// mix is the output function of SplitMix64 (Steele et al., 2014).
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// apply masks row i, and returns where the result is: dst, or x if there is no dropout.
func (d *dropout) apply(dst, x []float32, i int) []float32 {
	if d.threshold == 0 {
		return x
	}
	d.simd.Dropout(dst, x, uint32(mix(d.key+uint64(i))), d.threshold, d.scale)
	return dst
}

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

func (e *epilogue) none() bool { return !e.relu && e.dropout.threshold == 0 && e.residual.data == nil }

func (e *epilogue) apply(y []float32, i int) {
	if e.relu {
		e.simd.ReLU(y)
	}
	e.dropout.apply(y, y, i)
	if e.residual.data != nil {
		e.simd.Axpy(y, e.residual.row(i), 1)
	}
}

// EpilogueGrad implements kernel.Backend.
func (b *Backend) EpilogueGrad(e kernel.Epilogue, y, dy, dx, dBias kernel.Matrix) {
	out, dOut, dIn := floats(y), shaped(dy, y.Rows, y.Cols), shaped(dx, y.Rows, y.Cols)
	dropout := b.dropout(e.Dropout)
	sum := b.sumRows(y.Rows, y.Cols, func(sum []float32, i int) {
		d := dropout.apply(dIn.row(i), dOut.row(i), i)
		if e.ReLU {
			b.simd.ReLUGrad(dIn.row(i), d, out.row(i))
		}
		b.simd.Axpy(sum, dIn.row(i), 1)
	})
	b.simd.Axpy(shaped(dBias, 1, y.Cols).data, sum, 1)
}
