package cpu

// The matrix product follows Goto and van de Geijn, "Anatomy of High-Performance Matrix
// Multiplication" (2008): a block of B is packed into panels that stay in the L2 cache, while strips
// of A pass through L1.

import (
	"sync"

	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

const (
	blockElements = 256 * 512 // of a packed block of B
	blockCols     = 512
	blockDepth    = 512 // at most
	transposeRows = 48  // rows of a transposed A that are gathered at once: whole strips and cache lines

	// taskWork is the number of multiplications that make another thread worth having.
	taskWork = 1 << 19
)

// packedWeights holds a constant in panels, for products with it as B and as B transposed.
type packedWeights struct {
	once   [2]sync.Once
	panels [2][]float32
}

// Constant implements kernel.Backend. The view must be used whole.
func (*Backend) Constant(weights kernel.Matrix) kernel.Matrix {
	weights.Buffer = &buffer{floats: weights.Buffer.(*buffer).floats, packed: new(packedWeights)}
	return weights
}

// product is a kernel.Product resolved to memory.
type product struct {
	simd           *simd.Set
	c, a, b        view[float32]
	k              int
	transA, transB bool
	bias           []float32
	accumulate     bool
	packed         []float32 // all of b, if it is constant
	epilogue       epilogue
}

// Product implements kernel.Backend.
func (b *Backend) Product(in kernel.Product) {
	m, n := in.C.Rows, in.C.Cols
	p := product{
		simd: b.simd, c: floats(in.C), transA: in.TransA, transB: in.TransB,
		accumulate: in.Accumulate, epilogue: b.epilogue(in.Epilogue, m, n),
	}
	if in.TransA {
		p.a, p.k = shaped(in.A, in.A.Rows, m), in.A.Rows
	} else {
		p.a, p.k = shaped(in.A, m, in.A.Cols), in.A.Cols
	}
	form := 0
	if in.TransB {
		p.b, form = shaped(in.B, n, p.k), 1
	} else {
		p.b = shaped(in.B, p.k, n)
	}
	if in.Bias.Present() {
		p.bias = shaped(in.Bias, 1, n).data
	}
	if constant := in.B.Buffer.(*buffer).packed; constant != nil {
		constant.once[form].Do(func() { constant.panels[form] = p.packB(new([]float32), 0, p.k, 0, n) })
		p.packed = constant.panels[form]
	}

	// Dropout masks are drawn a row at a time, so an epilogue keeps rows within one task.
	threads := max(1, min(b.pool.threads(), m*n*p.k/taskWork))
	rows, cols := p.partition(threads, !p.epilogue.none())
	across := ceilDiv(n, cols)
	b.pool.run(ceilDiv(m, rows)*across, func(w *worker, task int) {
		i, j := task/across*rows, task%across*cols
		p.compute(w, i, min(i+rows, m), j, min(j+cols, n))
	})
}

// partition returns the shape of the part of C that each thread takes. It weighs the arithmetic of
// the largest part and the operands that it must fetch.
func (p *product) partition(threads int, wholeRows bool) (rows, cols int) {
	const fetchCost = 16 // of an element, in multiplications
	best := 0
	for across := 1; across <= threads && (across == 1 || !wholeRows); across++ {
		r := ceilDiv(ceilDiv(p.c.rows, threads/across), simd.TileRows) * simd.TileRows
		c := ceilDiv(ceilDiv(p.c.cols, across), p.simd.TileCols) * p.simd.TileCols
		if cost := r*c + fetchCost*(r+c); best == 0 || cost < best {
			best, rows, cols = cost, r, c
		}
	}
	return rows, cols
}

// compute fills rows [top, bottom) and columns [left, right) of C.
func (p *product) compute(w *worker, top, bottom, left, right int) {
	width := p.simd.TileCols
	for j := left; j < right; j += blockCols {
		cols := min(blockCols, right-j)
		step := min(blockDepth, blockElements/cols)
		if p.transA {
			step = blockDepth / 2
		}
		for k := 0; k < p.k; k += step {
			depth := min(step, p.k-k)
			var panels []float32
			panelSize := depth * width
			if p.packed != nil {
				panels, panelSize = p.packed[j*p.k+k*width:], p.k*width
			} else {
				panels = p.packB(&w.packedB, k, depth, j, cols)
			}
			last := k+depth == p.k && j+cols == right
			for i := top; i < bottom; i += simd.TileRows {
				rows := min(simd.TileRows, bottom-i)
				a, aRow, aStep := p.strip(w, top, bottom, i, k, depth)
				for col, panel := j, 0; col < j+cols; col, panel = col+width, panel+panelSize {
					c := p.c.data[i*p.c.stride+col:]
					start, lds := w.zeros[:], 0
					if k > 0 || p.accumulate {
						start, lds = c, p.c.stride
					} else if p.bias != nil {
						start = p.bias[col:]
					}
					p.simd.Tile(c, p.c.stride, start, lds, a, aRow, aStep, panels[panel:], width, rows, min(width, j+cols-col), depth)
				}
				if last && !p.epilogue.none() {
					for row := i; row < i+rows; row++ {
						p.epilogue.apply(p.c.row(row), row)
					}
				}
			}
		}
	}
}

// strip locates A from row i and column k on. A transposed A is gathered first, since its long
// stride would map a strip to a few cache sets.
func (p *product) strip(w *worker, top, bottom, i, k, depth int) (a []float32, aRow, aStep int) {
	if !p.transA {
		return p.a.data[i*p.a.stride+k:], p.a.stride, 1
	}
	gathered, at := grow(&w.packedA, depth*transposeRows), (i-top)%transposeRows
	if at == 0 {
		rows := min(transposeRows, bottom-i)
		copyRows(view[float32]{gathered, depth, rows, transposeRows}, p.a.block(k, i, depth, rows))
	}
	return gathered[at:], 1, transposeRows
}

// packB copies a [depth x cols] block of B, from (k, j) on, into panels of [depth x TileCols].
func (p *product) packB(scratch *[]float32, k, depth, j, cols int) []float32 {
	width := p.simd.TileCols
	panels := grow(scratch, ceilDiv(cols, width)*width*depth)
	if p.transB {
		for col := 0; col < cols; col += width {
			p.simd.Transpose(panels[col*depth:], width, p.b.data[(j+col)*p.b.stride+k:], p.b.stride, min(width, cols-col), depth)
		}
		return panels
	}
	for row := range depth {
		from := p.b.row(k + row)[j : j+cols]
		for col := 0; col < cols; col += width {
			copy(panels[col*depth+row*width:][:width], from[col:])
		}
	}
	return panels
}

// smallProduct computes c = op(a) b, or adds it, in place and on one thread.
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
