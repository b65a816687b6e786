// Package cpu runs neural kernels on the processor's vector units.
//
// Threads divide a kernel's outputs among them, and sums across rows run over blocks of a fixed
// size in a fixed order, so results are the same for any number of threads.
package cpu

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Backend implements kernel.Backend.
type Backend struct {
	simd     *simd.Set
	pool     pool
	partials []float32 // see sumRows
}

// InstructionSets lists what this processor can run, fastest first: avx512, avx2, portable.
func InstructionSets() []string {
	var names []string
	for _, set := range simd.Available() {
		names = append(names, set.Name)
	}
	return names
}

// New returns a back end for one of InstructionSets, or for the fastest if that is "auto".
// Each kernel asks threads how many it may use.
func New(instructionSet string, threads func() int) (*Backend, error) {
	for _, set := range simd.Available() {
		if instructionSet == set.Name || instructionSet == "auto" {
			return &Backend{simd: set, pool: pool{threads: threads}}, nil
		}
	}
	return nil, fmt.Errorf("this processor cannot run the %s kernels; it can run %s",
		instructionSet, strings.Join(InstructionSets(), ", "))
}

// InstructionSet names the kernels in use.
func (b *Backend) InstructionSet() string { return b.simd.Name }

type buffer struct {
	floats []float32
	ints   []int32
	packed *packedWeights // of a constant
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

// ReadFloats implements kernel.Backend.
func (*Backend) ReadFloats(dst []float32, src kernel.Matrix) { copyRows(dense(dst, src), floats(src)) }

// ReadInts implements kernel.Backend.
func (*Backend) ReadInts(dst []int32, src kernel.Matrix) { copyRows(dense(dst, src), ints(src)) }

// Copy implements kernel.Backend.
func (*Backend) Copy(dst, src kernel.Matrix) { copyRows(floats(dst), shaped(src, dst.Rows, dst.Cols)) }

// Add implements kernel.Backend.
func (b *Backend) Add(dst, src kernel.Matrix) {
	to, from := floats(dst), shaped(src, dst.Rows, dst.Cols)
	b.eachRow(dst.Rows, func(_ *worker, i int) { b.simd.Axpy(to.row(i), from.row(i), 1) })
}

// rowBlock is the number of rows in a task. It fixes the order of sums across rows.
const rowBlock = 64

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (b *Backend) eachRow(rows int, do func(w *worker, i int)) {
	b.pool.run(ceilDiv(rows, rowBlock), func(w *worker, block int) {
		for i := block * rowBlock; i < min((block+1)*rowBlock, rows); i++ {
			do(w, i)
		}
	})
}

// sumRows is eachRow with an accumulator of the given width for each block. It returns their sum,
// which is valid until the next call.
func (b *Backend) sumRows(rows, width int, do func(sum []float32, i int)) []float32 {
	blocks := ceilDiv(rows, rowBlock)
	sums := view[float32]{grow(&b.partials, blocks*width), blocks, width, width}
	b.eachRow(rows, func(_ *worker, i int) {
		sum := sums.row(i / rowBlock)
		if i%rowBlock == 0 {
			clear(sum)
		}
		do(sum, i)
	})
	for block := 1; block < blocks; block++ {
		b.simd.Axpy(sums.row(0), sums.row(block), 1)
	}
	return sums.row(0)
}
