package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (s *isa) constants(values ...float32) (vectors []vec) {
	for _, value := range values {
		vectors = append(vectors, s.constant(value))
	}
	return vectors
}

// polynomial evaluates coefficients, highest first, at x.
func (s *isa) polynomial(x vec, coefficients ...vec) vec {
	p := s.vec()
	VMOVAPS(coefficients[0], p)
	for _, coefficient := range coefficients[1:] {
		VFMADD213PS(coefficient, x, p)
	}
	return p
}

// exponential loads its constants, and returns a function for e^max(z, -60) that overwrites z.
// It reduces z to r = z - n ln 2, sums the series of e^r and adds n to the exponent.
func (s *isa) exponential() (exp func(z vec) vec, one vec) {
	floor, log2e, ln2 := s.constant(-60), s.constant(math.Log2E), s.constant(math.Ln2)
	series := s.constants(1./720, 1./120, 1./24, 1./6, 1./2, 1)
	one = series[len(series)-1]
	return func(z vec) vec {
		VMAXPS(z, floor, z) // a NaN passes
		n, whole := s.op(VMULPS, z, log2e), s.vec()
		VCVTPS2DQ(n, n)
		VCVTDQ2PS(n, whole)
		VFNMADD231PS(whole, ln2, z)
		VPSLLD(Imm(23), n, n)
		return s.op(VPADDD, s.polynomial(z, append(series, one)...), n)
	}, one
}

func (s *isa) exp() {
	s.begin("exp", "(dst, x []float32, a, b float32) float32")
	dst, x, a, b, total := slice("dst"), slice("x"), s.scalar("a"), s.scalar("b"), s.zero()
	exp, _ := s.exponential()
	s.loop("dst", func() {
		y := exp(s.polynomial(s.load(x), a, b))
		s.store(dst, y)
		VADDPS(s.inside(y), total, total)
	})
	s.result(0, VADDPS, total)
	s.end()
}

func (s *isa) activations() {
	s.begin("logistic", "(dst, x []float32, a, b, c float32)")
	dst, x, minusA := slice("dst"), slice("x"), s.op(VSUBPS, s.zero(), s.scalar("a"))
	exp, one := s.exponential()
	ceiling := s.constant(60)
	s.loop("dst", func() {
		e := exp(s.op(VMINPS, ceiling, s.op(VMULPS, s.load(x), minusA)))
		s.store(dst, s.op(VADDPS, s.op(VDIVPS, s.scalar("b"), s.op(VADDPS, e, one)), s.scalar("c")))
	})
	s.end()

	s.begin("slope", "(dst, dy, y []float32, a, b, c float32)")
	dst, dy, y, a, b, c := slice("dst"), slice("dy"), slice("y"), s.scalar("a"), s.scalar("b"), s.scalar("c")
	s.loop("dst", func() { s.store(dst, s.op(VMULPS, s.load(dy), s.polynomial(s.load(y), c, b, a))) })
	s.end()

	// Formula 26.2.17 of Abramowitz and Stegun, within 1e-7: the tail beyond |x| is the density times
	// a polynomial in t = 1/(1 + p|x|). AVX2 has too few registers to keep its constants.
	s.begin("normalCDF", "(dst, x []float32)")
	dst, x = slice("dst"), slice("x")
	exp, one = s.exponential()
	s.loop("dst", func() {
		v := s.load(x)
		density := exp(s.polynomial(s.op(VMULPS, v, v), s.constants(-0.5, float32(-math.Log(2*math.Pi)/2))...))
		t := s.op(VDIVPS, one, s.polynomial(s.op(VANDPS, v, s.bits(1<<31-1)), s.constant(0.2316419), one))
		tail := s.constant(1.330274429)
		for _, coefficient := range []float32{-1.821255978, 1.781477937, -0.356563782, 0.319381530, 0} {
			VFMADD213PS(s.constant(coefficient), t, tail)
		}
		VMULPS(density, tail, tail)
		VPSRAD(Imm(31), v, v) // set where x is negative
		s.store(dst, s.op(VORPS, s.op(VANDPS, v, tail), s.op(VANDNPS, v, s.op(VSUBPS, one, tail))))
	})
	s.end()
}
