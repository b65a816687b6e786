package cpu

import (
	"fmt"
	"unsafe"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

type buffer struct {
	floats   []float32
	ints     []int32
	constant *constant // nil if the contents may change
}

func (b *buffer) Len() int { return len(b.floats) + len(b.ints) }

// Alloc returns n zeros.
func (*Backend) Alloc(t kernel.Type, n int) kernel.Buffer {
	if t == kernel.Int32 {
		return &buffer{ints: make([]int32, n)}
	}
	return &buffer{floats: aligned(n)}
}

// aligned allocates on a cache line, since vector loads that straddle two cost double.
func aligned(n int) []float32 {
	all := make([]float32, n+15)
	skip := -int(uintptr(unsafe.Pointer(&all[0]))/4) & 15
	return all[skip : skip+n : skip+n]
}

// grow returns *scratch with length n and undefined contents.
func grow(scratch *[]float32, n int) []float32 {
	if len(*scratch) < n {
		*scratch = aligned(n)
	}
	return (*scratch)[:n]
}

// view is a matrix resolved to memory.
type view[T any] struct {
	data               []T
	rows, cols, stride int
}

func (v view[T]) row(i int) []T { return v.data[i*v.stride:][:v.cols] }

// block is the view of rows x cols elements from (i, j) on.
func (v view[T]) block(i, j, rows, cols int) view[T] {
	return view[T]{v.data[i*v.stride+j:][:(rows-1)*v.stride+cols], rows, cols, v.stride}
}

// resolve also checks that the view lies within data, which the assembly relies on.
func resolve[T any](data []T, m kernel.Matrix) view[T] {
	return view[T]{data[m.Offset:], m.Rows, m.Cols, m.Stride}.block(0, 0, m.Rows, m.Cols)
}

func floats(m kernel.Matrix) view[float32] { return resolve(m.Buffer.(*buffer).floats, m) }
func ints(m kernel.Matrix) view[int32]     { return resolve(m.Buffer.(*buffer).ints, m) }

// shaped is floats for an operand that must be [rows x cols].
func shaped(m kernel.Matrix, rows, cols int) view[float32] {
	if m.Rows != rows || m.Cols != cols {
		panic(fmt.Sprintf("cpu: operand is %dx%d, want %dx%d", m.Rows, m.Cols, rows, cols))
	}
	return floats(m)
}

func copyRows[T any](dst, src view[T]) {
	for i := range dst.rows {
		copy(dst.row(i), src.row(i))
	}
}

// dense views a slice in the shape of m.
func dense[T any](data []T, m kernel.Matrix) view[T] { return view[T]{data, m.Rows, m.Cols, m.Cols} }

// WriteFloats implements kernel.Backend.
func (*Backend) WriteFloats(dst kernel.Matrix, src []float32) { copyRows(floats(dst), dense(src, dst)) }

// WriteInts implements kernel.Backend.
func (*Backend) WriteInts(dst kernel.Matrix, src []int32) { copyRows(ints(dst), dense(src, dst)) }

// Fetch implements kernel.Backend.
func (*Backend) Fetch(dst []float32, src kernel.Matrix) (wait func()) {
	copyRows(dense(dst, src), floats(src))
	return func() {}
}

// ReadInts implements kernel.Backend.
func (*Backend) ReadInts(dst []int32, src kernel.Matrix) { copyRows(dense(dst, src), ints(src)) }

// Copy implements kernel.Backend.
func (b *Backend) Copy(dst, src kernel.Matrix) {
	to, from := floats(dst), shaped(src, dst.Rows, dst.Cols)
	b.eachRow(dst.Rows, func(_ *worker, i int) { copy(to.row(i), from.row(i)) })
}

// Add implements kernel.Backend.
func (b *Backend) Add(dst, src kernel.Matrix) {
	to, from := floats(dst), shaped(src, dst.Rows, dst.Cols)
	b.eachRow(dst.Rows, func(_ *worker, i int) { b.simd.Axpy(to.row(i), from.row(i), 1) })
}

// Zero implements kernel.Backend.
func (b *Backend) Zero(m kernel.Matrix) {
	out := floats(m)
	b.eachRow(m.Rows, func(_ *worker, i int) { clear(out.row(i)) })
}

// Scale implements kernel.Backend.
func (b *Backend) Scale(m kernel.Matrix, factor float32) {
	out := floats(m)
	b.eachRow(m.Rows, func(_ *worker, i int) { b.simd.Affine(out.row(i), out.row(i), factor, 0) })
}

// Gather implements kernel.Backend.
func (b *Backend) Gather(dst, src, rows kernel.Matrix) {
	to, from, index := shaped(dst, rows.Rows, src.Cols), floats(src), ints(rows)
	b.eachRow(to.rows, func(_ *worker, i int) { copy(to.row(i), from.row(int(index.row(i)[0]))) })
}

// Scatter implements kernel.Backend.
func (b *Backend) Scatter(dst kernel.Gradient, src, rows kernel.Matrix) {
	to, from, index := floats(dst.Matrix), shaped(src, rows.Rows, dst.Cols), ints(rows)
	b.eachRow(from.rows, func(_ *worker, i int) { b.deliver(to.row(int(index.row(i)[0])), from.row(i), dst.Accumulate) })
}
