package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tileRows = 6

// strided addresses up to six rows with two registers.
type strided struct{ first, fourth, stride reg.Register }

func newStrided(base, stride string) strided {
	rows := strided{slice(base), GP64(), bytes(stride)}
	LEAQ(Mem{Base: rows.first, Index: rows.stride, Scale: 2}, rows.fourth)
	ADDQ(rows.stride, rows.fourth)
	return rows
}

func (r strided) row(i int) Mem {
	at := Mem{Base: r.first}
	if i >= 3 {
		at.Base = r.fourth
	}
	if i%3 > 0 {
		at.Index, at.Scale = r.stride, uint8(i%3)
	}
	return at
}

// bytes loads a parameter that counts float32 values, in bytes.
func bytes(name string) reg.Register {
	n := Load(Param(name), GP64())
	SHLQ(Imm(2), n)
	return n
}

// A step of a tile adds the products of b and a to sum.
type step struct {
	multiplyAdd func(b, a, sum vec)
	// fromMemory, if it is set instead, reads whole vectors of b itself, to leave a register for the scratch vector.
	fromMemory func(b Mem, a, scratch, sum vec)
	prepare    func() // its constants, if any
}

// tile emits the micro-kernel of the matrix product, with a branch for each shape of tile.
func (s *isa) tile(name string, step step) {
	s.begin(name, "(c []float32, ldc int, start []float32, lds int, a []float32, aRow, aStep int, "+
		"b []float32, ldb, m, n, k int)")
	m, n := Load(Param("m"), GP64()), Load(Param("n"), GP64())
	last := GP64() // lanes in a row's last vector
	LEAQ(Mem{Base: n, Disp: -1}, last)
	ANDQ(Imm(uint64(s.lanes-1)), last)
	INCQ(last)
	s.setMask(last)
	if step.prepare != nil {
		step.prepare()
	}

	for rows := tileRows; rows > 0; rows-- {
		if rows > 1 {
			CMPQ(m, Imm(uint64(rows)))
			JL(label("rows%d", rows-1))
		}
		for vectors := s.tileVectors; vectors > 0; vectors-- {
			if vectors > 1 {
				CMPQ(n, Imm(uint64((vectors-1)*s.lanes)))
				JLE(label("rows%d_vectors%d", rows, vectors-1))
			}
			s.tileOf(rows, vectors, step)
			if vectors > 1 {
				Label(string(label("rows%d_vectors%d", rows, vectors-1)))
			}
		}
		if rows > 1 {
			Label(string(label("rows%d", rows-1)))
		}
	}
	s.masked = false
}

func (s *isa) tileOf(rows, vectors int, step step) {
	// Registers are chosen here, since one of the instructions has to be encoded by hand.
	var used reg.Index
	next := func() vec {
		used++
		return reg.Vector.Lookup(used-1, map[int]reg.Spec{8: reg.S256, 16: reg.S512}[s.lanes]).(vec)
	}
	// across calls visit for each vector of a row; only the last can be partial.
	across := func(row Mem, visit func(j int, at Mem)) {
		for j := range vectors {
			s.masked = j == vectors-1
			visit(j, row.Offset(4*s.lanes*j))
		}
	}
	var sums [tileRows][4]vec
	start := newStrided("start", "lds")
	for i := range rows {
		across(start.row(i), func(j int, at Mem) { sums[i][j] = s.loadInto(next(), at) })
	}

	a, aStep := newStrided("a", "aRow"), bytes("aStep")
	b, ldb := slice("b"), bytes("ldb")
	k := Load(Param("k"), GP64())
	loop := label("loop%dx%d", rows, vectors)
	Label(string(loop))
	var bRow [4]vec
	var scratch vec
	if step.fromMemory != nil {
		scratch = next()
	} else {
		across(Mem{Base: b}, func(j int, at Mem) { bRow[j] = s.loadInto(next(), at) })
	}
	factor := next()
	for i := range rows {
		VBROADCASTSS(a.row(i), factor)
		for j := range vectors {
			if step.fromMemory != nil {
				step.fromMemory(Mem{Base: b, Disp: 4 * s.lanes * j}, factor, scratch, sums[i][j])
			} else {
				step.multiplyAdd(bRow[j], factor, sums[i][j])
			}
		}
	}
	ADDQ(aStep, a.first)
	ADDQ(aStep, a.fourth)
	ADDQ(ldb, b)
	DECQ(k)
	JNZ(loop)

	c := newStrided("c", "ldc")
	for i := range rows {
		across(c.row(i), func(j int, at Mem) { s.storeTo(at, sums[i][j]) })
	}
	s.end()
}

// transpose emits the transposition of a strip of eight rows, in 8x8 blocks.
func transpose() {
	TEXT("transposeStripAVX2", NOSPLIT, "func(dst []float32, ldd int, src []float32, lds, blocks int)")
	Pragma("noescape")
	dst, ldd, src, lds := slice("dst"), bytes("ldd"), slice("src"), bytes("lds")
	blocks := Load(Param("blocks"), GP64())
	Label("block")
	// Row i shares a vector with row i+4, so that the shuffles stay within 128-bit halves.
	var halves [2][4]vec
	row := GP64()
	MOVQ(src, row)
	for i := range 4 {
		for h := range halves {
			halves[h][i] = YMM()
			VMOVUPS(Mem{Base: row, Disp: 16 * h}, halves[h][i].AsX())
			VINSERTF128(Imm(1), Mem{Base: row, Index: lds, Scale: 4, Disp: 16 * h}, halves[h][i], halves[h][i])
		}
		ADDQ(lds, row)
	}
	for _, r := range halves {
		for _, interleave := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
			top, bottom := YMM(), YMM()
			interleave(r[1], r[0], top)
			interleave(r[3], r[2], bottom)
			for _, join := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
				column := YMM()
				join(bottom, top, column)
				VMOVUPS(column, Mem{Base: dst})
				ADDQ(ldd, dst)
			}
		}
	}
	ADDQ(Imm(32), src)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}

func prefetch() {
	TEXT("prefetchSSE", NOSPLIT, "func(x []float32)")
	Pragma("noescape")
	x, left := slice("x"), Load(Param("x").Len(), GP64())
	Label("line")
	PREFETCHT1(Mem{Base: x})
	ADDQ(Imm(64), x)
	SUBQ(Imm(16), left)
	JG(LabelRef("line"))
	RET()
}
