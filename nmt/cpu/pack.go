package cpu

// This file brings the operands of a product into the forms that the micro-kernels read.

import (
	"github.com/tandem-mt/tandem/nmt/internal/simd"
)

// A transposed A is gathered in pieces, since its long stride would map a strip to a few cache sets.
const (
	gatherRows  = 240 // whole strips, and an odd number of cache lines
	gatherDepth = 128 // in words
)

// strip is up to simd.TileRows rows of A.
type strip struct {
	words     []float32
	row, step int // strides to the next row, and to the next word of a row
}

// strip returns the rows from i on, as deep as the block. A task asks for rows [top, bottom) in order.
func (p *product) strip(w *worker, b *block, i, rows, top, bottom int) strip {
	if p.transA {
		gathered, at := grow(&w.packedA, b.words*gatherRows), (i-top)%gatherRows
		if at == 0 {
			from := p.a.block(b.k, i, b.depth, min(gatherRows, bottom-i))
			for word := range b.words {
				p.packAcross(w, gathered[word*gatherRows:][:from.cols], from, word, 0)
			}
		}
		return strip{gathered[at:], 1, gatherRows}
	}
	if p.precision == FP32 {
		return strip{p.a.data[i*p.a.stride+b.k:], p.a.stride, 1}
	}
	const unsigned = 128 // the micro-kernel takes A's bytes without a sign
	return strip{p.packAlong(&w.packedA, p.a.block(i, b.k, rows, b.depth), w.stripScales[:], unsigned).data, b.words, 1}
}

// upcoming returns the part of A to prefetch during the strip from row i on: the next strip or, of a
// transposed A, a share of the next piece to be gathered.
func (p *product) upcoming(b *block, i, top, bottom int) view[float32] {
	if !p.transA {
		if i += simd.TileRows; i >= bottom {
			return view[float32]{}
		}
		return p.a.block(i, b.k, min(simd.TileRows, bottom-i), b.depth)
	}
	at := (i - top) % gatherRows
	k, next, rows := b.k, i-at+gatherRows, min(gatherRows, bottom-i+at)
	if next >= bottom {
		k, next = k+b.depth, top
	}
	from, to := k+at*b.depth/rows, min(k+min(at+simd.TileRows, rows)*b.depth/rows, p.k)
	if from >= to {
		return view[float32]{}
	}
	return p.a.block(from, next, to-from, min(gatherRows, bottom-next))
}

// packAcross fills dst from the rows of m that make up the given word, from column j on.
func (p *product) packAcross(w *worker, dst []float32, m view[float32], word, j int) {
	switch {
	case p.precision == FP32:
		copy(dst, m.data[word*m.stride+j:])
	case 2*word+1 < m.rows:
		p.simd.BF16.PairAcross(dst, m.data[2*word*m.stride+j:], m.data[(2*word+1)*m.stride+j:])
	default:
		p.simd.BF16.PairAcross(dst, m.data[2*word*m.stride+j:], w.zeros[:len(dst)])
	}
}

// packAlong returns m with each row narrowed to words. For int8 it stores each row's unit in scales, and a zero of 0 marks weights.
func (p *product) packAlong(scratch *[]float32, m view[float32], scales []float32, zero int32) view[float32] {
	if p.precision == FP32 {
		return m
	}
	words := ceilDiv(m.cols, p.perWord)
	out := view[float32]{grow(scratch, m.rows*words), m.rows, words, words}
	for i := range m.rows {
		to, from := out.row(i), m.row(i)
		to[words-1] = 0
		if p.precision == BF16 {
			p.simd.BF16.PairAlong(to, from)
		} else {
			largest := float32(127)
			if zero == 0 {
				largest = p.simd.Int8.MaxWeight
			}
			scales[i] = max(p.simd.Int8.AbsMax(from), 1e-20) / largest
			p.simd.Int8.Quantize(to, from, 1/scales[i], zero)
		}
	}
	return out
}

// pack copies a block of B into panels. It is not for int8.
func (p *product) pack(w *worker, panels []float32, b block) {
	width := p.simd.TileCols
	if p.transB {
		for col := 0; col < b.cols; col += width {
			p.packPanel(w, panels[col*b.words:], p.b.block(b.j+col, b.k, min(width, b.cols-col), b.depth), nil)
		}
		return
	}
	from := p.b.block(b.k, b.j, b.depth, b.cols)
	for word := range b.words {
		const ahead = 4 // words
		for row := (word + ahead) * p.perWord; row < min((word+ahead+1)*p.perWord, from.rows); row++ {
			p.simd.Prefetch(from.row(row))
		}
		for col := 0; col < b.cols; col += width {
			p.packAcross(w, panels[col*b.words+word*width:][:min(width, b.cols-col)], from, word, col)
		}
	}
}

// packPanel makes a panel from the transpose of its columns.
func (p *product) packPanel(w *worker, panel []float32, columns view[float32], scales []float32) {
	words := p.packAlong(&w.row, columns, scales, 0)
	p.simd.Transpose(panel, p.simd.TileCols, words.data, words.stride, words.rows, words.cols)
}
