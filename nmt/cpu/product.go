package cpu

// The matrix product follows Goto and van de Geijn, "Anatomy of High-Performance Matrix
// Multiplication" (2008): a block of B is packed into panels that stay in the L2 cache, while strips
// of A pass through L1. Narrow types change only the packing and the micro-kernel.

import (
	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Sizes count 32-bit words, which hold one, two or four values.
const (
	blockWords = 256 * 512 // of a packed block of B
	blockCols  = 512
	blockDepth = 512 // at most

	// taskWork is the number of multiplications of words that make another thread worth having.
	taskWork = 1 << 18
)

// product is a kernel.Product resolved to memory.
type product struct {
	simd           *simd.Set
	precision      Precision
	tile           simd.Tile
	perWord        int
	c, a, b        view[float32]
	k              int
	transA, transB bool
	bias           []float32
	accumulate     bool
	packed         *packedB // if b is constant
	epilogue       epilogue
}

// Product implements kernel.Backend.
func (b *Backend) Product(in kernel.Product) {
	m, n := in.C.Rows, in.C.Cols
	p := &b.product
	*p = product{
		simd: b.simd, precision: FP32, tile: b.simd.Tile, perWord: 1, c: floats(in.C), transA: in.TransA, transB: in.TransB,
		accumulate: in.Accumulate, epilogue: b.epilogue(in.Epilogue, m, n),
	}
	if in.TransA {
		p.a, p.k = shaped(in.A, in.A.Rows, m), in.A.Rows
	} else {
		p.a, p.k = shaped(in.A, m, in.A.Cols), in.A.Cols
	}
	if in.TransB {
		p.b = shaped(in.B, n, p.k)
	} else {
		p.b = shaped(in.B, p.k, n)
	}
	if in.Bias.Present() {
		p.bias = shaped(in.Bias, 1, n).data
	}
	constant := in.B.Buffer.(*buffer).constant
	if b.precision == BF16 {
		p.precision, p.tile, p.perWord = BF16, b.simd.BF16.Tile, 2
	} else if b.precision == Int8 && constant != nil && !in.TransA && !in.Accumulate {
		p.precision, p.tile, p.perWord = Int8, b.simd.Int8.Tile, 4
	}
	if constant != nil {
		p.packed = b.packedFor(constant, p)
	}

	// With few rows, the time goes into fetching B.
	threads := max(1, min(b.pool.threads(), max(m, 8)*n*p.k/(taskWork*p.perWord)))
	if threads == 1 {
		p.compute(b.pool.hire(1)[0], 0, m, 0, n)
		return
	}
	rows, cols := p.partition(threads)
	across := ceilDiv(n, cols)
	b.pool.run(ceilDiv(m, rows)*across, func(w *worker, task int) {
		i, j := task/across*rows, task%across*cols
		p.compute(w, i, min(i+rows, m), j, min(j+cols, n))
	})
}

// partition returns the shape of the part of C that each thread takes. It weighs the arithmetic of
// the largest part and the operands that it must fetch.
func (p *product) partition(threads int) (rows, cols int) {
	const fetchCost = 16 // of an element, in multiplications
	best := 0
	for across := 1; across <= threads && (across == 1 || !p.epilogue.needsWholeRows()); across++ {
		r := ceilDiv(ceilDiv(p.c.rows, threads/across), simd.TileRows) * simd.TileRows
		c := ceilDiv(ceilDiv(p.c.cols, across), p.simd.TileCols) * p.simd.TileCols
		if cost := r*c + fetchCost*(r+c); best == 0 || cost < best {
			best, rows, cols = cost, r, c
		}
	}
	return rows, cols
}

// block is the part of B that a sweep over the strips of A uses.
type block struct {
	k, depth, words int // the first row, and the number of rows in values and in words
	j, cols         int
	panels          []float32 // each [words x TileCols]
	panelStride     int
}

// compute fills rows [top, bottom) and columns [left, right) of C.
func (p *product) compute(w *worker, top, bottom, left, right int) {
	width := p.simd.TileCols
	wide := min(blockCols, right-left)
	deep := p.perWord * min(blockDepth, blockWords/wide)
	if p.precision == Int8 { // integer sums are scaled once, at their end
		wide, deep = min(wide, max(1, blockWords/ceilDiv(p.k, 4)/width)*width), p.k
	} else if p.transA {
		deep = p.perWord * gatherDepth
	}
	for j := left; j < right; j += wide {
		for k := 0; k < p.k; k += deep {
			b := block{k: k, depth: min(deep, p.k-k), j: j, cols: min(wide, right-j)}
			b.words = ceilDiv(b.depth, p.perWord)
			if p.packed != nil {
				words := ceilDiv(p.k, p.perWord)
				b.panels, b.panelStride = p.packed.panels[j*words+k/p.perWord*width:], words*width
			} else {
				b.panels, b.panelStride = grow(&w.packedB, ceilDiv(b.cols, width)*width*b.words), b.words*width
				p.pack(w, b.panels, b)
			}
			for i := top; i < bottom; i += simd.TileRows {
				rows := min(simd.TileRows, bottom-i)
				p.sweep(w, &b, p.strip(w, &b, i, rows, top, bottom), p.upcoming(&b, i, top, bottom), i, rows)
				if k+b.depth == p.k {
					p.finish(w, &b, i, rows)
				}
			}
		}
	}
}

// sweep multiplies a strip of A, whose first row is i, by each panel of a block.
// Between tiles it asks for the rows of upcoming, so that they arrive during the arithmetic.
func (p *product) sweep(w *worker, b *block, a strip, upcoming view[float32], i, rows int) {
	width, fetched := p.simd.TileCols, 0
	for col, panel := b.j, 0; col < b.j+b.cols; col, panel = col+width, panel+b.panelStride {
		for ; fetched < upcoming.rows && fetched*b.cols < (col-b.j+width)*upcoming.rows; fetched++ {
			p.simd.Prefetch(upcoming.row(fetched))
		}
		c := p.c.data[i*p.c.stride+col:]
		start, lds := w.zeros[:], 0
		switch {
		case p.precision == Int8:
			start = p.packed.offsets[col:]
		case b.k > 0 || p.accumulate:
			start, lds = c, p.c.stride
		case p.bias != nil:
			start = p.bias[col:]
		}
		p.tile(c, p.c.stride, start, lds, a.words, a.row, a.step, b.panels[panel:], width, rows, min(width, b.j+b.cols-col), b.words)
	}
}

// finish completes the sums of a strip and a block.
func (p *product) finish(w *worker, b *block, first, rows int) {
	for i := first; i < first+rows; i++ {
		if p.precision == Int8 {
			bias := w.zeros[:]
			if p.bias != nil {
				bias = p.bias[b.j:]
			}
			p.simd.Int8.Dequantize(p.c.row(i)[b.j:b.j+b.cols], p.packed.scales[b.j:], bias, w.stripScales[i-first])
		}
		if !p.epilogue.needsWholeRows() {
			p.epilogue.apply(p.c.row(i)[b.j:b.j+b.cols], i, b.j)
		} else if b.j+b.cols == p.c.cols {
			p.epilogue.apply(p.c.row(i), i, 0)
		}
	}
}

// smallProduct computes c = op(a) b, or adds it, in float32, unpacked and on one thread.
func (b *Backend) smallProduct(w *worker, c, a view[float32], transA bool, right view[float32], accumulate bool) {
	aRow, aStep := a.stride, 1
	if transA {
		aRow, aStep = 1, a.stride
	}
	for j := 0; j < c.cols; j += b.simd.TileCols {
		for i := 0; i < c.rows; i += simd.TileRows {
			out := c.data[i*c.stride+j:]
			start, lds := w.zeros[:], 0
			if accumulate {
				start, lds = out, c.stride
			}
			b.simd.Tile(out, c.stride, start, lds, a.data[i*aRow:], aRow, aStep, right.data[j:], right.stride,
				min(simd.TileRows, c.rows-i), min(b.simd.TileCols, c.cols-j), right.rows)
		}
	}
}
