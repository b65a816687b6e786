// Command gen writes package simd's assembly. Each routine is described once, for any vector width.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	// Sixteen set lanes, then sixteen clear ones: a load from the right place masks the first n.
	masks := GLOBL("masks", RODATA|NOPTR)
	for i := range 32 {
		DATA(4*i, U32(uint32(math.MaxUint32)*uint32(1-i/16)))
	}
	ordinals := GLOBL("ordinals", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}
	for _, set := range []*isa{
		{name: "AVX2", lanes: 8, tileVectors: 2, masks: masks, ordinals: ordinals},
		{name: "AVX512", lanes: 16, tileVectors: 4, masks: masks, ordinals: ordinals},
	} {
		set.tile("tile", step{multiplyAdd: func(b, a, sum vec) { VFMADD231PS(b, a, sum) }})
		set.reductions()
		set.maps()
		set.exp()
		set.layerNorm()
		set.dropout()
		set.adam()
		set.activations()
		if set.lanes == 16 {
			set.bf16()
		}
		set.int8()
	}
	transpose()
	prefetch()
	Generate()
}

type vec interface {
	reg.Register
	reg.Vec
}

// isa emits instructions for one instruction set.
type isa struct {
	name            string
	lanes           int // float32 values in a vector
	tileVectors     int // vectors in a row of the matrix product's tile
	masks, ordinals Mem

	index  reg.Register // the element that a loop has reached
	masked bool         // whether loads and stores touch the masked lanes only
	mask   vec
	opmask reg.Register
}

func (s *isa) begin(name, signature string) {
	TEXT(name+s.name, NOSPLIT, "func"+signature)
	Pragma("noescape")
}

func (s *isa) end() {
	VZEROUPPER()
	RET()
}

func (s *isa) vec() vec {
	if s.lanes == 16 {
		return ZMM()
	}
	return YMM()
}

// op applies a three-operand instruction: op(VSUBPS, a, b) is a - b.
func (s *isa) op(instruction func(...Op), a, b vec) vec {
	out := s.vec()
	instruction(b, a, out)
	return out
}

func (s *isa) zero() vec {
	return s.bits(0)
}

func (s *isa) constant(value float32) vec {
	return s.bits(math.Float32bits(value))
}

func (s *isa) bits(value uint32) vec {
	word := GP32()
	MOVL(U32(value), word)
	return s.broadcastWord(word)
}

func (s *isa) broadcastWord(word reg.Register) vec {
	low, out := XMM(), s.vec()
	VMOVD(word, low)
	VPBROADCASTD(low, out)
	return out
}

// scalar broadcasts a 32-bit parameter.
func (s *isa) scalar(name string) vec {
	param, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	out := s.vec()
	VBROADCASTSS(param.Addr, out)
	return out
}

func slice(name string) reg.Register {
	return Load(Param(name).Base(), GP64())
}

// setMask makes masked accesses touch the first n lanes. It overwrites n.
func (s *isa) setMask(n reg.Register) {
	table := GP64()
	LEAQ(s.masks, table)
	NEGQ(n)
	s.mask = s.vec()
	VMOVUPS(Mem{Base: table, Index: n, Scale: 4, Disp: 64}, s.mask)
	if s.lanes == 16 {
		s.opmask = reg.K1
		VPMOVD2M(s.mask, s.opmask)
	}
}

func (s *isa) loadInto(out vec, from Mem) vec {
	switch {
	case !s.masked:
		VMOVUPS(from, out)
	case s.lanes == 16:
		VMOVUPS_Z(from, s.opmask, out)
	default:
		VMASKMOVPS(from, s.mask, out)
	}
	return out
}

func (s *isa) storeTo(to Mem, v vec) {
	switch {
	case !s.masked:
		VMOVUPS(v, to)
	case s.lanes == 16:
		VMOVUPS(v, s.opmask, to)
	default:
		VMASKMOVPS(v, s.mask, to)
	}
}

// load and store access a slice where the loop stands.
func (s *isa) load(base reg.Register) vec {
	return s.loadInto(s.vec(), Mem{Base: base, Index: s.index, Scale: 4})
}

func (s *isa) store(base reg.Register, v vec) {
	s.storeTo(Mem{Base: base, Index: s.index, Scale: 4}, v)
}

// inside clears the lanes that lie past the end of the slices.
func (s *isa) inside(v vec) vec {
	if s.masked {
		return s.op(VANDPS, v, s.mask)
	}
	return v
}

// loop emits body for each whole vector of the named slice, and once more, masked, for the rest.
func (s *isa) loop(name string, body func()) {
	left := Load(Param(name).Len(), GP64())
	s.index = GP64()
	XORQ(s.index, s.index)
	CMPQ(left, Imm(uint64(s.lanes)))
	JL(LabelRef("rest"))
	Label("whole")
	body()
	ADDQ(Imm(uint64(s.lanes)), s.index)
	SUBQ(Imm(uint64(s.lanes)), left)
	CMPQ(left, Imm(uint64(s.lanes)))
	JGE(LabelRef("whole"))
	Label("rest")
	TESTQ(left, left)
	JZ(LabelRef("done"))
	s.setMask(left)
	s.masked = true
	body()
	s.masked = false
	Label("done")
}

// result folds the lanes of v with instruction into the routine's i-th result.
func (s *isa) result(i int, instruction func(...Op), v vec) {
	if s.lanes == 16 {
		high := YMM()
		VEXTRACTF32X8(Imm(1), v, high)
		instruction(high, v.AsY(), v.AsY())
	}
	other := XMM()
	VEXTRACTF128(Imm(1), v.AsY(), other)
	instruction(other, v.AsX(), v.AsX())
	for _, swap := range []uint64{0b01001110, 0b10110001} {
		VPERMILPS(Imm(swap), v.AsX(), other)
		instruction(other, v.AsX(), v.AsX())
	}
	out, err := ReturnIndex(i).Resolve()
	if err != nil {
		panic(err)
	}
	VMOVSS(v.AsX(), out.Addr)
}

func label(format string, args ...any) LabelRef {
	return LabelRef(fmt.Sprintf(format, args...))
}
