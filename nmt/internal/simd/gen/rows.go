package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The routines of this file are documented by their twins in package simd.

func (s *isa) reductions() {
	s.begin("sum", "(x []float32) float32")
	x, total := slice("x"), s.zero()
	s.loop("x", func() { VADDPS(s.load(x), total, total) })
	s.result(0, VADDPS, total)
	s.end()

	s.begin("dot", "(x, y []float32) float32")
	x, y, total := slice("x"), slice("y"), s.zero()
	s.loop("x", func() { VFMADD231PS(s.load(x), s.load(y), total) })
	s.result(0, VADDPS, total)
	s.end()

	s.begin("deviation", "(x []float32, mean float32) float32")
	x, mean, total := slice("x"), s.scalar("mean"), s.zero()
	s.loop("x", func() {
		d := s.inside(s.op(VSUBPS, s.load(x), mean))
		VFMADD231PS(d, d, total)
	})
	s.result(0, VADDPS, total)
	s.end()

	s.begin("max", "(x []float32) float32")
	x, most := slice("x"), s.constant(float32(math.Inf(-1)))
	s.loop("x", func() {
		v := s.load(x)
		if s.masked {
			v = s.op(VORPS, v, s.op(VANDNPS, s.mask, most))
		}
		VMAXPS(v, most, most)
	})
	s.result(0, VMAXPS, most)
	s.end()
}

func (s *isa) maps() {
	s.begin("affine", "(dst, x []float32, a, b float32)")
	dst, x, a, b := slice("dst"), slice("x"), s.scalar("a"), s.scalar("b")
	s.loop("dst", func() {
		v := s.load(x)
		VFMADD213PS(b, a, v)
		s.store(dst, v)
	})
	s.end()

	s.begin("axpy", "(y, x []float32, a float32)")
	y, x, a := slice("y"), slice("x"), s.scalar("a")
	s.loop("y", func() {
		v := s.load(y)
		VFMADD231PS(s.load(x), a, v)
		s.store(y, v)
	})
	s.end()

	s.begin("mul", "(dst, x, y []float32)")
	dst, x, y = slice("dst"), slice("x"), slice("y")
	s.loop("dst", func() { s.store(dst, s.op(VMULPS, s.load(x), s.load(y))) })
	s.end()

	s.begin("mulAdd", "(dst, x, y []float32)")
	dst, x, y = slice("dst"), slice("x"), slice("y")
	s.loop("dst", func() {
		v := s.load(dst)
		VFMADD231PS(s.load(x), s.load(y), v)
		s.store(dst, v)
	})
	s.end()

	s.begin("softmaxGrad", "(d, p []float32, mean, scale float32)")
	d, p, mean, scale := slice("d"), slice("p"), s.scalar("mean"), s.scalar("scale")
	s.loop("d", func() {
		s.store(d, s.op(VMULPS, s.op(VSUBPS, s.load(d), mean), s.op(VMULPS, s.load(p), scale)))
	})
	s.end()

	s.begin("relu", "(x []float32)")
	x, zero := slice("x"), s.zero()
	s.loop("x", func() { s.store(x, s.op(VMAXPS, s.load(x), zero)) })
	s.end()

	s.begin("reluGrad", "(dx, dy, y []float32)")
	dx, dy, y, zero := slice("dx"), slice("dy"), slice("y"), s.zero()
	s.loop("dx", func() {
		positive := s.op(VPSUBD, zero, s.load(y)) // as an integer, negative just where y > 0
		VPSRAD(Imm(31), positive, positive)
		s.store(dx, s.op(VANDPS, s.load(dy), positive))
	})
	s.end()
}

func (s *isa) layerNorm() {
	// standardised returns a function that loads (x - mean) * scale.
	standardised := func() func() vec {
		x, mean, scale := slice("x"), s.scalar("mean"), s.scalar("scale")
		return func() vec { return s.op(VMULPS, s.op(VSUBPS, s.load(x), mean), scale) }
	}

	s.begin("normalize", "(dst, x, gain, bias []float32, mean, scale float32)")
	dst, gain, bias, z := slice("dst"), slice("gain"), slice("bias"), standardised()
	s.loop("dst", func() {
		v := s.load(bias)
		VFMADD231PS(z(), s.load(gain), v)
		s.store(dst, v)
	})
	s.end()

	s.begin("normGainGrad", "(dGain, dy, x, gain []float32, mean, scale float32) (float32, float32)")
	dGain, dy, gain, z := slice("dGain"), slice("dy"), slice("gain"), standardised()
	sum, moment := s.zero(), s.zero()
	s.loop("dGain", func() {
		d, g := s.load(dy), s.load(gain)
		dz := s.op(VMULPS, d, z())
		s.store(dGain, s.op(VADDPS, s.load(dGain), dz))
		VFMADD231PS(d, g, sum)
		VFMADD231PS(dz, g, moment)
	})
	s.result(0, VADDPS, sum)
	s.result(1, VADDPS, moment)
	s.end()

	s.begin("normInputGrad", "(dx, dy, x, gain []float32, mean, scale, sum, moment float32)")
	dx, dy, gain, z := slice("dx"), slice("dy"), slice("gain"), standardised()
	scale, sum, moment := s.scalar("scale"), s.scalar("sum"), s.scalar("moment")
	s.loop("dx", func() {
		v := s.load(dy)
		VFMSUB213PS(sum, s.load(gain), v)
		VFNMADD231PS(z(), moment, v)
		VFMADD213PS(s.load(dx), scale, v)
		s.store(dx, v)
	})
	s.end()
}

func (s *isa) dropout() {
	s.begin("dropout", "(dst, x []float32, key, threshold uint32, scale float32)")
	dst, x, key, threshold, scale := slice("dst"), slice("x"), s.scalar("key"), s.scalar("threshold"), s.scalar("scale")
	column, step := s.loadInto(s.vec(), s.ordinals), s.bits(uint32(s.lanes))
	multipliers := []vec{s.bits(0x9e3779b1), s.bits(0x85ebca6b), s.bits(0xc2b2ae35)}
	s.loop("dst", func() {
		h, shifted := s.op(VXORPS, s.op(VPMULLD, column, multipliers[0]), key), s.vec()
		for i, shift := range []uint64{16, 13} {
			VPSRLD(Imm(shift), h, shifted)
			h = s.op(VPMULLD, s.op(VXORPS, h, shifted), multipliers[i+1])
		}
		VPSRLD(Imm(1), h, h)
		dropped := s.op(VPSUBD, h, threshold)
		VPSRAD(Imm(31), dropped, dropped)
		s.store(dst, s.op(VANDNPS, dropped, s.op(VMULPS, s.load(x), scale)))
		VPADDD(step, column, column)
	})
	s.end()
}

func (s *isa) adam() {
	s.begin("adam", "(w, g, m, v, average []float32, rate, forget1, forget2, epsilon, share float32)")
	w, g, m, v, average := slice("w"), slice("g"), slice("m"), slice("v"), slice("average")
	rate, epsilon, zero := s.scalar("rate"), s.scalar("epsilon"), s.zero()
	forget1, forget2, share := s.scalar("forget1"), s.scalar("forget2"), s.scalar("share")
	approach := func(value, target, by vec) vec {
		VFMADD231PS(s.op(VSUBPS, target, value), by, value)
		return value
	}
	s.loop("w", func() {
		grad, weight, root := s.load(g), s.load(w), s.vec()
		first := approach(s.load(m), grad, forget1)
		second := approach(s.load(v), s.op(VMULPS, grad, grad), forget2)
		VSQRTPS(second, root)
		VFNMADD231PS(s.op(VDIVPS, first, s.op(VADDPS, root, epsilon)), rate, weight)
		s.store(m, first)
		s.store(v, second)
		s.store(w, weight)
		s.store(g, zero)
		s.store(average, approach(s.load(average), weight, share))
	})
	s.end()
}
