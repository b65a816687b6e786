package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// dotBF16 emits VDPBF16PS, which Go's assembler lacks: sum += a · b, on pairs of bf16 values.
func dotBF16(b, a, sum vec) {
	index := func(v vec) uint32 { return uint32(v.(reg.Physical).PhysicalIndex()) }
	d, x, y := index(sum), index(a), index(b)
	p0 := 0x02 | (^d>>3&1)<<7 | (^y>>4&1)<<6 | (^y>>3&1)<<5 | (^d>>4&1)<<4
	p1, p2 := (^x&15)<<3|0x06, 0x40|(^x>>4&1)<<3
	Instruction(&ir.Instruction{Opcode: "LONG", Operands: []Op{U32(0x62 | p0<<8 | p1<<16 | p2<<24)}})
	Instruction(&ir.Instruction{Opcode: "WORD", Operands: []Op{U16(0x52 | (0xc0|(d&7)<<3|y&7)<<8)}})
}

// storeNarrow stores the low bytes of each lane of v where the loop stands.
func (s *isa) storeNarrow(instruction func(...Op), size uint8, base reg.Register, v vec) {
	to := Mem{Base: base, Index: s.index, Scale: size}
	if s.masked {
		instruction(v, s.opmask, to)
	} else {
		instruction(v, to)
	}
}

func (s *isa) bf16() {
	s.tile("tileBF16", step{multiplyAdd: dotBF16})

	s.begin("pairAlong", "(dst, x []float32)")
	dst, x, half := slice("dst"), slice("x"), s.bits(0x8000)
	s.loop("x", func() {
		v := s.op(VPADDD, s.load(x), half)
		VPSRLD(Imm(16), v, v)
		s.storeNarrow(VPMOVDW, 2, dst, v)
	})
	s.end()

	s.begin("pairAcross", "(dst, even, odd []float32)")
	dst, even, odd := slice("dst"), slice("even"), slice("odd")
	half, upper := s.bits(0x8000), s.bits(0xffff0000)
	s.loop("dst", func() {
		low := s.op(VPADDD, s.load(even), half)
		VPSRLD(Imm(16), low, low)
		s.store(dst, s.op(VORPS, low, s.op(VANDPS, s.op(VPADDD, s.load(odd), half), upper)))
	})
	s.end()
}

// dotInt8 is sum += a · b, on groups of four bytes. Without VNNI, pairs of products pass through 16 bits.
func (s *isa) dotInt8() step {
	if s.lanes == 16 {
		return step{multiplyAdd: func(b, a, sum vec) { VPDPBUSD(b, a, sum) }}
	}
	var ones vec
	return step{prepare: func() { ones = s.bits(0x00010001) }, fromMemory: func(b Mem, a, scratch, sum vec) {
		VPMADDUBSW(b, a, scratch)
		VPMADDWD(ones, scratch, scratch)
		VPADDD(scratch, sum, sum)
	}}
}

// storeBytes stores the low byte of each lane where the loop stands. AVX2 cannot mask that, so it stores whole vectors only.
func (s *isa) storeBytes(base reg.Register, v vec) {
	if s.lanes == 16 {
		s.storeNarrow(VPMOVDB, 1, base, v)
	} else if !s.masked {
		high := XMM()
		VPSLLD(Imm(24), v, v)
		VPSRLD(Imm(24), v, v)
		VEXTRACTI128(Imm(1), v, high)
		VPACKUSDW(high, v.AsX(), high)
		VPACKUSWB(high, high, high)
		VMOVQ(high, Mem{Base: base, Index: s.index, Scale: 1})
	}
}

func (s *isa) int8() {
	s.tile("tileInt8", s.dotInt8())

	s.begin("absMax", "(x []float32) float32")
	x, most, magnitude := slice("x"), s.zero(), s.bits(1<<31-1)
	s.loop("x", func() { VPMAXSD(s.op(VANDPS, s.load(x), magnitude), most, most) })
	s.result(0, VPMAXSD, most)
	s.end()

	s.begin("quantize", "(dst, x []float32, scale float32, zero int32)")
	dst, x, scale, zero := slice("dst"), slice("x"), s.scalar("scale"), s.scalar("zero")
	s.loop("x", func() {
		v := s.op(VMULPS, s.load(x), scale)
		VCVTPS2DQ(v, v)
		s.storeBytes(dst, s.op(VPADDD, v, zero))
	})
	s.end()

	s.begin("dequantize", "(c, scales, bias []float32, scale float32)")
	c, scales, bias, scale := slice("c"), slice("scales"), slice("bias"), s.scalar("scale")
	s.loop("c", func() {
		v := s.load(c)
		VCVTDQ2PS(v, v)
		VFMADD213PS(s.load(bias), s.op(VMULPS, s.load(scales), scale), v)
		s.store(c, v)
	})
	s.end()
}
