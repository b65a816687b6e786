// Package simd holds the vector routines that the CPU back end is made of: generated AVX-512 and
// AVX2 assembly, a NEON matrix kernel, and a portable twin of each routine, which also defines it.
//
// The assembly checks no bounds: every slice must be as long as a routine's first.
package simd

//go:generate go run -C gen . -out ../simd_amd64.s -stubs ../stubs_amd64.go -pkg simd

// TileRows is the most rows that Tile computes at once.
const TileRows = 6

// MaxTileCols is the largest TileCols of any Set.
const MaxTileCols = 64

// Tile is the micro-kernel of the matrix product; see tile.
type Tile func(c []float32, ldc int, start []float32, lds int, a []float32, aRow, aStep int, b []float32, ldb, m, n, k int)

// Set is the routines for one instruction set. Each is described at its portable twin.
type Set struct {
	Name     string
	TileCols int // the most columns that Tile computes at once

	BF16 *BF16 // nil if the processor lacks the instructions, as is Int8
	Int8 *Int8

	Tile      Tile
	Prefetch  func(x []float32) // asks for x to be cached, without waiting
	Transpose func(dst []float32, ldd int, src []float32, lds, rows, cols int)

	Sum, Max  func(x []float32) float32
	Dot       func(x, y []float32) float32
	Deviation func(x []float32, mean float32) float32

	Affine      func(dst, x []float32, a, b float32)
	Axpy        func(y, x []float32, a float32)
	Mul, MulAdd func(dst, x, y []float32)
	Logistic    func(dst, x []float32, a, b, c float32)
	Slope       func(dst, dy, y []float32, a, b, c float32)
	NormalCDF   func(dst, x []float32)
	Exp         func(dst, x []float32, a, b float32) float32
	SoftmaxGrad func(d, p []float32, mean, scale float32)
	ReLU        func(x []float32)
	ReLUGrad    func(dx, dy, y []float32)
	Dropout     func(dst, x []float32, key, threshold uint32, scale float32)

	Normalize     func(dst, x, gain, bias []float32, mean, scale float32)
	NormGainGrad  func(dGain, dy, x, gain []float32, mean, scale float32) (sum, moment float32)
	NormInputGrad func(dx, dy, x, gain []float32, mean, scale, sum, moment float32)

	Adam func(w, g, m, v, average []float32, rate, forget1, forget2, epsilon, share float32)
}

// Available lists the sets that this processor can run, fastest first. The last is the portable one.
func Available() []*Set {
	return append(native(), portable())
}

func portable() *Set {
	return &Set{
		Name: "portable", TileCols: MaxTileCols, Tile: tile, Transpose: transpose, Prefetch: func([]float32) {},
		Sum: sum, Max: maximum, Dot: dot, Deviation: deviation,
		Affine: affine, Axpy: axpy, Exp: exp, SoftmaxGrad: softmaxGrad,
		ReLU: relu, ReLUGrad: reluGrad, Dropout: dropout,
		Normalize: normalize, NormGainGrad: normGainGrad, NormInputGrad: normInputGrad, Adam: adam,
		Mul: mul, MulAdd: mulAdd, Logistic: logistic, Slope: slope, NormalCDF: normalCDF,
		BF16: &BF16{tileOf(dotBF16), pairAlong, pairAcross},
		Int8: &Int8{tileOf(dotInt8), 127, absMax, quantize, dequantize},
	}
}
