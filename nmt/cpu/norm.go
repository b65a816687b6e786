package cpu

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// moments returns the mean of x and the reciprocal of its standard deviation.
func (b *Backend) moments(x []float32, epsilon float32) (mean, scale float32) {
	n := float32(len(x))
	mean = b.simd.Sum(x) / n
	return mean, 1 / float32(math.Sqrt(float64(b.simd.Deviation(x, mean)/n+epsilon)))
}

// LayerNorm implements kernel.Backend.
func (b *Backend) LayerNorm(n kernel.LayerNorm, y kernel.Matrix) {
	x := floats(n.X)
	out, gain, bias := shaped(y, x.rows, x.cols), shaped(n.Gain, 1, x.cols), shaped(n.Bias, 1, x.cols)
	b.eachRow(x.rows, func(_ *worker, i int) {
		mean, scale := b.moments(x.row(i), n.Epsilon)
		b.simd.Normalize(out.row(i), x.row(i), gain.data, bias.data, mean, scale)
	})
}

// LayerNormGrad implements kernel.Backend.
func (b *Backend) LayerNormGrad(n kernel.LayerNorm, dy kernel.Matrix, dx kernel.Gradient, dGain, dBias kernel.Matrix) {
	x := floats(n.X)
	width := x.cols
	dOut, dIn, gain := shaped(dy, x.rows, width), shaped(dx.Matrix, x.rows, width), shaped(n.Gain, 1, width)
	sums := b.sumRows(x.rows, 2*width, func(_ *worker, sums []float32, i int) {
		mean, scale := b.moments(x.row(i), n.Epsilon)
		sum, moment := b.simd.NormGainGrad(sums[:width], dOut.row(i), x.row(i), gain.data, mean, scale)
		b.simd.Axpy(sums[width:], dOut.row(i), 1)
		if !dx.Accumulate {
			clear(dIn.row(i))
		}
		b.simd.NormInputGrad(dIn.row(i), dOut.row(i), x.row(i), gain.data, mean, scale, sum/float32(width), moment/float32(width))
	})
	b.simd.Axpy(shaped(dGain, 1, width).data, sums[:width], 1)
	b.simd.Axpy(shaped(dBias, 1, width).data, sums[width:], 1)
}
