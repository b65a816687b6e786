//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import "github.com/tandem-mt/tandem/nmt/kernel"

type buffer struct {
	block
	length int
	// mirror is a copy in bf16 of weights, which is up to date if mirrored is set.
	mirror   kernel.Matrix
	mirrored bool
}

func (b *buffer) Len() int { return b.length }

func sizeOf(t kernel.Type) int {
	if t == kernel.BFloat16 {
		return 2
	}
	return 4
}

// Alloc returns n zeros.
func (b *Backend) Alloc(t kernel.Type, n int) kernel.Buffer {
	return b.device.alloc(n, classOf(n*sizeOf(t), false))
}

// whole is all of m's buffer, as one row.
func whole(m kernel.Matrix) kernel.Matrix {
	return kernel.Matrix{Buffer: m.Buffer, Type: m.Type}.Reshape(0, 1, m.Buffer.Len())
}

// Constant implements kernel.Backend. Products then read the mirror of the weights' buffer.
func (b *Backend) Constant(weights kernel.Matrix) kernel.Matrix {
	b.Refresh(weights)
	return weights
}

// Refresh implements kernel.Backend. Update keeps a mirror up to date itself.
func (b *Backend) Refresh(constant kernel.Matrix) {
	if memory := constant.Buffer.(*buffer); !memory.mirrored && b.mirrorOf(constant).Present() {
		b.Copy(memory.mirror, whole(constant))
		memory.mirrored = true
	}
}

// mirrorOf returns the view of the mirror that matches m, if products need one. It may be out of date.
func (b *Backend) mirrorOf(m kernel.Matrix) kernel.Matrix {
	if b.grain.Operand != kernel.BFloat16 || m.Type != kernel.Float32 {
		return kernel.Matrix{}
	}
	memory := m.Buffer.(*buffer)
	if !memory.mirror.Present() {
		memory.mirror = kernel.New(b, kernel.BFloat16, 1, memory.length)
	}
	m.Buffer, m.Type = memory.mirror.Buffer, kernel.BFloat16
	return m
}

// copyRows copies or adds, with a list of the rows of src or of dst if one is present. Without src it writes zeros.
func (b *Backend) copyRows(on branch, dst kernel.Gradient, src, gather, scatter kernel.Matrix) {
	b.begin()
	args := C.CopyArgs{dst: C.Grad{m: b.out(dst.Matrix), accumulate: flag(dst.Accumulate)}, src: b.in(src), gather: b.in(gather), scatter: b.in(scatter)}
	moved := args.dst.m
	if scatter.Present() {
		moved = args.src
	}
	args.rows, args.cols = moved.rows, moved.cols
	b.noteCopy(on, args, b.overRows(max(1, moved.rows), ceilDiv(int(moved.cols), C.LANES)))
}

// Copy implements kernel.Backend.
func (b *Backend) Copy(dst, src kernel.Matrix) {
	b.copyRows(onMain, kernel.Gradient{Matrix: dst}, shaped(src, dst.Rows, dst.Cols), kernel.Matrix{}, kernel.Matrix{})
}

// Add implements kernel.Backend.
func (b *Backend) Add(dst, src kernel.Matrix) {
	b.copyRows(onMain, kernel.Gradient{Matrix: dst, Accumulate: true}, shaped(src, dst.Rows, dst.Cols), kernel.Matrix{}, kernel.Matrix{})
}

// Gather implements kernel.Backend.
func (b *Backend) Gather(dst, src, rows kernel.Matrix) {
	b.copyRows(onMain, kernel.Gradient{Matrix: shaped(dst, rows.Rows, src.Cols)}, src, rows, kernel.Matrix{})
}

// Scatter implements kernel.Backend.
func (b *Backend) Scatter(dst kernel.Gradient, src, rows kernel.Matrix) {
	b.copyRows(onMain, dst, shaped(src, rows.Rows, dst.Cols), kernel.Matrix{}, rows)
}

// Zero implements kernel.Backend.
func (b *Backend) Zero(m kernel.Matrix) { b.zero(onMain, m) }

func (b *Backend) zero(on branch, m kernel.Matrix) {
	b.copyRows(on, kernel.Gradient{Matrix: m}, kernel.Matrix{}, kernel.Matrix{}, kernel.Matrix{})
}

// Scale implements kernel.Backend.
func (b *Backend) Scale(m kernel.Matrix, factor float32) {
	b.begin()
	args := C.ScaleArgs{m: b.out(m), factor: C.float(factor)}
	launch(b, "scaleRows", b.overVecs(args.m), args)
}
