//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import "github.com/tandem-mt/tandem/nmt/kernel"

// Product implements kernel.Backend. The dimension that counts a batch's rows is rounded up to its bucket
// where the operands have room, since a shape that is new to cuBLAS costs four times as much, and a new graph.
func (b *Backend) Product(p kernel.Product) {
	m, n, k := p.C.Rows, p.C.Cols, p.A.Cols
	if p.TransA {
		k = p.A.Rows
		shaped(p.A, k, m)
	} else {
		shaped(p.A, m, k)
	}
	if p.TransB {
		shaped(p.B, n, k)
	} else {
		shaped(p.B, k, n)
	}
	shaped(p.Bias, 1, n)
	shaped(p.Epilogue.Residual, m, n)
	left, right, on := b.operand(0, p.A), b.operand(1, p.B), onMain
	if spare := b.grain.Bucket(m) - m; !p.TransA && min(left.Room, p.C.Room) >= spare {
		m += spare // whatever these rows hold, they reach no others
	} else if spare := b.grain.Bucket(k) - k; p.TransA && !p.TransB && min(left.Room, right.Room) >= spare {
		on = aside
		b.zero(on, left.RowSlice(k, k+spare))
		b.zero(on, right.RowSlice(k, k+spare))
		k += spare
	}
	b.begin()
	x, y, c := b.in(left), b.in(right), b.out(p.C)
	g := C.Gemm{
		a: x.at, b: y.at, c: c.at, m: C.int(m), n: C.int(n), k: C.int(k), lda: x.stride, ldb: y.stride, ldc: c.stride,
		transA: C.char(flag(p.TransA)), transB: C.char(flag(p.TransB)), narrowIn: C.char(x.narrow), narrowOut: C.char(c.narrow), accumulate: flag(p.Accumulate),
	}
	fused := x.narrow != 0 && x.aligned != 0 && y.aligned != 0 && c.aligned != 0 && b.fuse(&g, p)
	b.note(on, split(nil, g)...)
	if e := p.Epilogue; !fused && (p.Bias.Present() || e.ReLU || e.Dropout.Rate > 0 || e.Residual.Present()) {
		b.epilogue = kernel.Product{C: p.C, Bias: p.Bias, Epilogue: e}
	}
}

// fuse has cuBLAS complete a product in bf16, and reports whether it can. It takes a bias with or without
// ReLU, or else a residual, if that has the type of the result.
func (b *Backend) fuse(g *C.Gemm, p kernel.Product) bool {
	e := p.Epilogue
	switch {
	case e.Dropout.Rate > 0 || p.Accumulate || p.TransA || g.n%8 != 0 || g.k%8 != 0:
	case p.Bias.Present() && !e.Residual.Present() && p.C.Type == kernel.BFloat16 && p.Bias.Buffer.(*buffer).mirrored:
		if bias := b.in(b.mirrorOf(p.Bias)); bias.aligned != 0 {
			g.bias, g.relu = bias.at, flag(e.ReLU)
		}
	case !p.Bias.Present() && e.Residual.Present() && e.Residual.Type == p.C.Type && e.Residual.Rows+e.Residual.Room >= int(g.m):
		if residual := b.in(e.Residual); residual.aligned != 0 {
			g.residual, g.ldResidual = residual.at, residual.stride
		}
	}
	return g.bias != 0 || g.residual != 0
}

// split appends the commands of a product. cuBLAS's fast methods need the length of each operand's rows to be a multiple
// of 8, so a long dimension that is not, such as an imported vocabulary, has its last few done apart.
func split(commands []command, g C.Gemm) []command {
	odd := func(n C.int) bool { return g.narrowIn != 0 && n > 1024 && n%8 != 0 }
	// skip is the distance to the n-th row or column of an operand.
	skip := func(narrow C.char, n, stride C.int, rows bool) C.Address {
		if !rows {
			stride = 1
		}
		return C.Address(n) * C.Address(stride) * 4 >> narrow
	}
	rest := g
	switch {
	case odd(g.n):
		g.n, rest.n = g.n&^7, g.n&7
		rest.b, rest.c = g.b+skip(g.narrowIn, g.n, g.ldb, g.transB != 0), g.c+skip(g.narrowOut, g.n, g.ldc, false)
	case odd(g.m) && g.transA != 0:
		g.m, rest.m = g.m&^7, g.m&7
		rest.a, rest.c = g.a+skip(g.narrowIn, g.m, g.lda, false), g.c+skip(g.narrowOut, g.m, g.ldc, true)
	case odd(g.k) && g.transA == 0:
		g.k, rest.k, rest.accumulate = g.k&^7, g.k&7, 1
		rest.a, rest.b = g.a+skip(g.narrowIn, g.k, g.lda, false), g.b+skip(g.narrowIn, g.k, g.ldb, g.transB == 0)
	default:
		return append(commands, command{gemm: g})
	}
	return split(split(commands, g), rest)
}

// operand returns m in the precision of products.
func (b *Backend) operand(side int, m kernel.Matrix) kernel.Matrix {
	if m.Type == b.grain.Operand {
		return m
	} else if m.Buffer.(*buffer).mirrored {
		return b.mirrorOf(m)
	}
	converted := &b.operands[side]
	converted.Resize(b, b.grain.Operand, m.Rows, m.Cols)
	b.Copy(*converted, m)
	return *converted
}

// takeEpilogue hands the pending epilogue to a kernel.
func (b *Backend) takeEpilogue() C.EpilogueArgs {
	p, e := b.epilogue, b.epilogue.Epilogue
	b.epilogue = kernel.Product{}
	return C.EpilogueArgs{c: b.out(p.C), bias: b.in(p.Bias), residual: b.in(e.Residual), drop: b.dropout(e.Dropout), relu: flag(e.ReLU)}
}

// pendingOn reports whether m still lacks its epilogue.
func (b *Backend) pendingOn(m kernel.Matrix) bool { return b.epilogue.C == m }

// EpilogueGrad implements kernel.Backend.
func (b *Backend) EpilogueGrad(e kernel.Epilogue, y, dy, dx, dBias kernel.Matrix) {
	b.begin()
	args := C.EpilogueGradArgs{
		dy: b.in(dy), dBias: b.out(shaped(dBias, 1, dy.Cols)), drop: b.dropout(e.Dropout), relu: flag(e.ReLU),
	}
	on := aside
	if e.ReLU {
		args.y = b.in(shaped(y, dy.Rows, dy.Cols))
	}
	if e.ReLU || e.Dropout.Rate > 0 {
		args.dx, on = b.out(shaped(dx, dy.Rows, dy.Cols)), onMain
	}
	var g grid
	g, args.sums = b.overColumns(on, dy)
	launchOn(b, on, "epilogueGrad", g, args)
}

// addRows adds the sum of m's rows to sum [1 x cols].
func (b *Backend) addRows(sum, m kernel.Matrix) { b.EpilogueGrad(kernel.Epilogue{}, m, m, m, sum) }
