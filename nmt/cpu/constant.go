package cpu

import (
	"math"
	"sync"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// packedB is all of a constant B in panels.
type packedB struct {
	current bool
	panels  []float32
	scales  []float32 // for int8: the unit of each column
	offsets []float32 // and, as int32, what cancels the offset of A's unsigned bytes
}

// constant keeps the packed forms of a buffer, which back ends on several goroutines may share.
type constant struct {
	lock  sync.Mutex
	forms map[form]*packedB
}

type form struct {
	tileCols  int
	precision Precision
	transB    bool
}

// Constant implements kernel.Backend. The view must be used whole.
func (*Backend) Constant(weights kernel.Matrix) kernel.Matrix {
	weights.Buffer = &buffer{floats: weights.Buffer.(*buffer).floats, constant: &constant{forms: map[form]*packedB{}}}
	return weights
}

// Refresh implements kernel.Backend.
func (*Backend) Refresh(m kernel.Matrix) {
	for _, packed := range m.Buffer.(*buffer).constant.forms {
		packed.current = false
	}
}

// packedFor returns the form of c that p needs, and makes it if this is its first use.
func (b *Backend) packedFor(c *constant, p *product) *packedB {
	c.lock.Lock()
	defer c.lock.Unlock()
	n, width, words := p.c.cols, p.simd.TileCols, ceilDiv(p.k, p.perWord)
	key := form{width, p.precision, p.transB}
	if c.forms[key] == nil {
		c.forms[key] = &packedB{panels: aligned(ceilDiv(n, width) * width * words), scales: aligned(n), offsets: aligned(n)}
	}
	out := c.forms[key]
	if !out.current {
		b.eachBlock(n, blockCols/2, func(w *worker, from, to int) {
			if p.precision != Int8 {
				p.pack(w, out.panels[from*words:], block{depth: p.k, words: words, j: from, cols: to - from})
				return
			}
			for col := from; col < to; col += width {
				p.quantizePanel(w, out, col, min(width, to-col))
			}
		})
		out.current = true
	}
	return out
}

// quantizePanel fills out for cols columns from col on.
func (p *product) quantizePanel(w *worker, out *packedB, col, cols int) {
	words := ceilDiv(p.k, p.perWord)
	panel, offsets := out.panels[col*words:], out.offsets[col:col+cols]
	columns := view[float32]{grow(&w.packedB, cols*p.k), cols, p.k, p.k}
	if p.transB {
		columns = p.b.block(col, 0, cols, p.k)
	} else {
		p.simd.Transpose(columns.data, p.k, p.b.data[col:], p.b.stride, p.k, cols)
	}
	p.packPanel(w, panel, columns, out.scales[col:])
	zeros := []float32{math.Float32frombits(0x80808080)} // as A has them
	p.tile(offsets, 0, w.zeros[:], 0, zeros, 0, 0, panel, p.simd.TileCols, 1, cols, words)
	for j, sum := range offsets {
		offsets[j] = math.Float32frombits(-math.Float32bits(sum))
	}
}
