// Package cpu runs neural kernels on the processor's vector units.
//
// Threads divide a kernel's outputs among them, and sums across rows run over blocks of a fixed
// size in a fixed order, so results are the same for any number of threads. Nor does a row's
// result depend on the other rows of its batch.
package cpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/nmt/internal/simd"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Backend implements kernel.Backend.
type Backend struct {
	simd      *simd.Set
	precision Precision
	pool      pool
	partials  []float32 // see sumRows
	product   product   // the one under way, kept here to spare an allocation
}

// Precision is the type of the operands of matrix products. Sums, and all other kernels, are float32 or wider.
type Precision string

// The precisions.
const (
	FP32 Precision = "fp32"
	BF16 Precision = "bf16"
	// Int8 serves products with a constant: each column of it and each row of the other operand has its own scale.
	Int8 Precision = "int8"
	// Auto is BF16 where the processor has instructions for it, and FP32 elsewhere.
	Auto Precision = "auto"
)

// InstructionSets lists what this processor can run, fastest first: avx512, avx2 or neon, and portable.
func InstructionSets() []string {
	var names []string
	for _, set := range simd.Available() {
		names = append(names, set.Name)
	}
	return names
}

// New returns a back end for one of InstructionSets, or for the fastest if that is "auto".
// Each kernel asks threads how many it may use.
func New(instructionSet string, precision Precision, threads func() int) (*Backend, error) {
	names, i := InstructionSets(), 0
	if instructionSet != "auto" {
		if i = slices.Index(names, instructionSet); i < 0 {
			return nil, fmt.Errorf("this processor cannot run the %s kernels; it can run %s", instructionSet, strings.Join(names, ", "))
		}
	}
	set := simd.Available()[i]
	if precision == Auto {
		precision = FP32
		if set.BF16 != nil && i < len(names)-1 { // the portable twin is a slow reference
			precision = BF16
		}
	}
	if precision != FP32 && (precision != BF16 || set.BF16 == nil) && (precision != Int8 || set.Int8 == nil) {
		return nil, fmt.Errorf("the %s kernels on this processor lack the precision %s; use fp32", set.Name, precision)
	}
	return &Backend{simd: set, precision: precision, pool: pool{threads: threads}}, nil
}

// String names the instruction set and the precision in use.
func (b *Backend) String() string { return b.simd.Name + " " + string(b.precision) }

// Grain implements kernel.Backend. Small chunks and searches stay in cache.
func (*Backend) Grain() kernel.Grain {
	return kernel.Grain{Operand: kernel.Float32, Logits: 1 << 23, Pieces: 8192}
}

// Flush implements kernel.Backend. No kernel is held back.
func (*Backend) Flush() {}

// rowBlock is the number of rows that are summed together. It fixes the order of sums across rows.
const rowBlock = 64

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// eachBlock cuts [0, n) into tasks of the given size.
func (b *Backend) eachBlock(n, size int, do func(w *worker, from, to int)) {
	b.pool.run(ceilDiv(n, size), func(w *worker, task int) { do(w, task*size, min((task+1)*size, n)) })
}

func (b *Backend) eachRow(rows int, do func(w *worker, i int)) {
	const fewest, tasks = 8, 32
	b.eachBlock(rows, max(fewest, min(rowBlock, rows/tasks)), func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			do(w, i)
		}
	})
}

// sumRows is eachRow with an accumulator of the given width for each block. It returns their sum,
// which is valid until the next call.
func (b *Backend) sumRows(rows, width int, do func(w *worker, sum []float32, i int)) []float32 {
	blocks := ceilDiv(rows, rowBlock)
	sums := view[float32]{grow(&b.partials, blocks*width), blocks, width, width}
	b.eachBlock(rows, rowBlock, func(w *worker, from, to int) {
		sum := sums.row(from / rowBlock)
		clear(sum)
		for i := from; i < to; i++ {
			do(w, sum, i)
		}
	})
	for block := 1; block < blocks; block++ {
		b.simd.Axpy(sums.row(0), sums.row(block), 1)
	}
	return sums.row(0)
}
