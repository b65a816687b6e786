// Package simd holds the vector routines that the CPU back end is made of: generated AVX-512 and
// AVX2 assembly, and a portable twin of each routine, which also defines it.
//
// The assembly checks no bounds: every slice must be as long as a routine's first.
package simd

//go:generate go run -C gen . -out ../simd_amd64.s -stubs ../stubs_amd64.go -pkg simd

// TileRows is the most rows that Tile computes at once.
const TileRows = 6

// MaxTileCols is the largest TileCols of any Set.
const MaxTileCols = 64

// Set is the routines for one instruction set. Each is described at its twin in portable.go.
type Set struct {
	Name     string
	TileCols int // the most columns that Tile computes at once

	Tile      func(c []float32, ldc int, start []float32, lds int, a []float32, aRow, aStep int, b []float32, ldb, m, n, k int)
	Transpose func(dst []float32, ldd int, src []float32, lds, rows, cols int)

	Sum, Max  func(x []float32) float32
	Dot       func(x, y []float32) float32
	Deviation func(x []float32, mean float32) float32

	Affine      func(dst, x []float32, a, b float32)
	Axpy        func(y, x []float32, a float32)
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
	return append(native(), &Set{
		Name: "portable", TileCols: MaxTileCols, Tile: tile, Transpose: transpose,
		Sum: sum, Max: maximum, Dot: dot, Deviation: deviation,
		Affine: affine, Axpy: axpy, Exp: exp, SoftmaxGrad: softmaxGrad,
		ReLU: relu, ReLUGrad: reluGrad, Dropout: dropout,
		Normalize: normalize, NormGainGrad: normGainGrad, NormInputGrad: normInputGrad, Adam: adam,
	})
}
