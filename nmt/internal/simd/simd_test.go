package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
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
	sets := Available()
	got, want := operands{random: rand.New(rand.NewPCG(1, 2))}, operands{random: rand.New(rand.NewPCG(1, 2))}
	call(set, &got)
	call(sets[len(sets)-1], &want)
	for i := range want.made {
		for j, w := range want.made[i] {
			if g := got.made[i][j]; !(math.Abs(float64(g-w)) <= 2e-5*(1+math.Abs(float64(w)))) {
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
		"deviation":   func(s *Set, o *operands, n int) { o.result(s.Deviation(o.slice(n), 0.3)) },
		"affine":      func(s *Set, o *operands, n int) { s.Affine(o.slice(n), o.slice(n), 2, 3) },
		"axpy":        func(s *Set, o *operands, n int) { s.Axpy(o.slice(n), o.slice(n), 2) },
		"exp":         func(s *Set, o *operands, n int) { o.result(s.Exp(o.slice(n), o.slice(n), 2, 1)) },
		"exp, wide":   func(s *Set, o *operands, n int) { o.result(s.Exp(o.slice(n), o.slice(n), 30, -70)) },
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
