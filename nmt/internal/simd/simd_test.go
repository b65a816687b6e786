package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// operands hands out the same random slices for each set, and keeps them with their guard values.
type operands struct {
	random *rand.Rand
	made   [][]float32
}

func (o *operands) slice(n int) []float32 {
	const guard = 17
	all := make([]float32, n+2*guard)
	for i := range all {
		all[i] = float32(o.random.NormFloat64())
	}
	o.made = append(o.made, all)
	return all[guard : guard+n : guard+n]
}

func (o *operands) positive(n int) []float32 {
	x := o.slice(n)
	relu(x)
	return x
}

func (o *operands) result(values ...float32) { o.made = append(o.made, values) }

// compare runs call with set and with the portable twins, and compares all that it could touch.
func compare(t *testing.T, set *Set, name string, call func(*Set, *operands)) {
	t.Helper()
	got, want := operands{random: rand.New(rand.NewPCG(1, 2))}, operands{random: rand.New(rand.NewPCG(1, 2))}
	call(set, &got)
	call(portable(), &want)
	for i := range want.made {
		for j, w := range want.made[i] {
			if g := got.made[i][j]; math.Float32bits(g) != math.Float32bits(w) && !(math.Abs(float64(g-w)) <= 2e-5*(1+math.Abs(float64(w)))) {
				t.Fatalf("%s %s: operand %d, element %d is %g, want %g", set.Name, name, i, j, g, w)
			}
		}
	}
}

func nativeSets(t *testing.T) []*Set {
	sets := native()
	if len(sets) == 0 {
		t.Skip("this processor runs the portable routines only")
	}
	return sets
}

func TestRowRoutinesMatchTheirTwins(t *testing.T) {
	routines := map[string]func(s *Set, o *operands, n int){
		"sum": func(s *Set, o *operands, n int) { o.result(s.Sum(o.slice(n))) },
		"dot": func(s *Set, o *operands, n int) { o.result(s.Dot(o.slice(n), o.slice(n))) },
		"max of negatives": func(s *Set, o *operands, n int) {
			x := o.slice(n)
			affine(x, x, 1, -10)
			o.result(s.Max(x))
		},
		"deviation":      func(s *Set, o *operands, n int) { o.result(s.Deviation(o.slice(n), 0.3)) },
		"affine":         func(s *Set, o *operands, n int) { s.Affine(o.slice(n), o.slice(n), 2, 3) },
		"axpy":           func(s *Set, o *operands, n int) { s.Axpy(o.slice(n), o.slice(n), 2) },
		"exp":            func(s *Set, o *operands, n int) { o.result(s.Exp(o.slice(n), o.slice(n), 2, 1)) },
		"exp, wide":      func(s *Set, o *operands, n int) { o.result(s.Exp(o.slice(n), o.slice(n), 30, -70)) },
		"mul":            func(s *Set, o *operands, n int) { s.Mul(o.slice(n), o.slice(n), o.slice(n)) },
		"mulAdd":         func(s *Set, o *operands, n int) { s.MulAdd(o.slice(n), o.slice(n), o.slice(n)) },
		"logistic":       func(s *Set, o *operands, n int) { s.Logistic(o.slice(n), o.slice(n), 2, 3, -1) },
		"logistic, wide": func(s *Set, o *operands, n int) { s.Logistic(o.slice(n), o.slice(n), 100, 1, 0) },
		"slope":          func(s *Set, o *operands, n int) { s.Slope(o.slice(n), o.slice(n), o.slice(n), 1, 2, 3) },
		"normalCDF": func(s *Set, o *operands, n int) {
			x := o.slice(n)
			affine(x, x, 4, 0)
			s.NormalCDF(o.slice(n), x)
		},
		"softmaxGrad": func(s *Set, o *operands, n int) { s.SoftmaxGrad(o.slice(n), o.slice(n), 0.2, 3) },
		"relu":        func(s *Set, o *operands, n int) { s.ReLU(o.slice(n)) },
		"reluGrad":    func(s *Set, o *operands, n int) { s.ReLUGrad(o.slice(n), o.slice(n), o.positive(n)) },
		"dropout":     func(s *Set, o *operands, n int) { s.Dropout(o.slice(n), o.slice(n), 12345, 1<<29, 1.5) },
		"normalize":   func(s *Set, o *operands, n int) { s.Normalize(o.slice(n), o.slice(n), o.slice(n), o.slice(n), 0.1, 2) },
		"normGainGrad": func(s *Set, o *operands, n int) {
			o.result(s.NormGainGrad(o.slice(n), o.slice(n), o.slice(n), o.slice(n), 0.1, 2))
		},
		"normInputGrad": func(s *Set, o *operands, n int) {
			s.NormInputGrad(o.slice(n), o.slice(n), o.slice(n), o.slice(n), 0.1, 2, 0.3, 0.4)
		},
		"adam": func(s *Set, o *operands, n int) {
			s.Adam(o.slice(n), o.slice(n), o.slice(n), o.positive(n), o.slice(n), 0.1, 0.1, 0.02, 1e-3, 0.3)
		},
	}
	for _, set := range nativeSets(t) {
		for name, routine := range routines {
			for n := 1; n < 70; n++ {
				compare(t, set, fmt.Sprint(name, " of ", n), func(s *Set, o *operands) { routine(s, o, n) })
			}
		}
	}
}

func TestTileMatchesItsTwin(t *testing.T) {
	for _, set := range nativeSets(t) {
		for m := 1; m <= TileRows; m++ {
			for n := 1; n <= set.TileCols; n++ {
				k, ld := 1+(m*n)%11, n+3
				compare(t, set, fmt.Sprint("tile ", m, n, k), func(s *Set, o *operands) {
					c, a, b := o.slice(m*ld), o.slice(m*k), o.slice(k*ld)
					s.Tile(c, ld, o.slice(n), 0, a, k, 1, b, ld, m, n, k)
					s.Tile(c, ld, c, ld, a, 1, m, b, ld, m, n, k)
				})
			}
		}
	}
}

func TestTransposeMatchesItsTwin(t *testing.T) {
	for _, set := range nativeSets(t) {
		for rows := 1; rows < 27; rows++ {
			for cols := 1; cols < 27; cols++ {
				compare(t, set, fmt.Sprint("transpose ", rows, cols), func(s *Set, o *operands) {
					s.Transpose(o.slice(cols*(rows+1)), rows+1, o.slice(rows*(cols+2)), cols+2, rows, cols)
				})
			}
		}
	}
}

// exact lists the bytes of words as results, so that they are not compared as approximate numbers.
func (o *operands) exact(words []float32) {
	for _, word := range words {
		bits := math.Float32bits(word)
		o.result(float32(bits&255), float32(bits>>8&255), float32(bits>>16&255), float32(bits>>24))
	}
}

func TestNarrowRoutinesMatchTheirTwins(t *testing.T) {
	for _, set := range nativeSets(t) {
		for n := 1; n <= set.TileCols; n++ {
			compareNarrow(t, set, 1+n%TileRows, n, 1+n%7)
		}
	}
}

func compareNarrow(t *testing.T, set *Set, m, n, k int) {
	if set.BF16 != nil {
		compare(t, set, fmt.Sprint("bf16 of ", n), func(s *Set, o *operands) {
			a, b, odd := o.slice(m*k), o.slice(k*n), o.slice(n)
			s.BF16.PairAlong(a, o.slice(2*m*k))
			s.BF16.PairAlong(odd, o.slice(2*n-1))
			s.BF16.PairAcross(b, o.slice(k*n), o.slice(k*n))
			s.BF16.Tile(o.slice(m*n), n, o.slice(n), 0, a, k, 1, b, n, m, n, k)
			o.exact(slices.Concat(a, b, odd))
		})
	}
	if set.Int8 != nil {
		compare(t, set, fmt.Sprint("int8 of ", n), func(s *Set, o *operands) {
			a, b, c, x := o.slice(m*k), o.slice(k*n), o.slice(m*n), o.slice(4*m*k-1)
			s.Int8.Quantize(a, x, 127/s.Int8.AbsMax(x), 128)
			weights := o.slice(4 * k * n)
			if n%2 == 0 { // the largest products that there may be
				affine(x, x, 0, 1)
				affine(weights, weights, 0, float32(n%4-1))
				s.Int8.Quantize(a, x, 127, 128)
			}
			s.Int8.Quantize(b, weights, set.Int8.MaxWeight/s.Int8.AbsMax(weights), 0)
			s.Int8.Tile(c, n, make([]float32, n), 0, a, k, 1, b, n, m, n, k)
			o.exact(slices.Concat(a, b, c))
			s.Int8.Dequantize(c, o.slice(m*n), o.slice(m*n), 1e-4)
		})
	}
}
