//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import (
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Backend implements kernel.Backend.
type Backend struct {
	device *Device
	grain  kernel.Grain

	list
	order
	held   []*buffer // that the list uses
	ticket *ticket   // of the list, if something waits for it

	// At most one of these is pending. Uploads in a row share a launch, and the next kernel may take in an epilogue.
	uploads  uploads
	epilogue kernel.Product

	outboxes          []*buffer        // pinned, and not in use
	operands          [2]kernel.Matrix // of a product, converted to its precision
	scratch           [4]kernel.Matrix // taken in turn, since the second branch may still read the last
	turn              int
	partials, tickets [2]kernel.Matrix // of each branch; see C.Sums
}

// ticket tells when a list has run.
type ticket struct {
	sent bool
	done cu.Event
}

// String names the GPU and the precision in use.
func (b *Backend) String() string {
	if b.grain.Operand == kernel.BFloat16 {
		return b.device.name + " bf16"
	}
	return b.device.name + " fp32"
}

// Grain implements kernel.Backend.
func (b *Backend) Grain() kernel.Grain { return b.grain }

// Flush implements kernel.Backend.
func (b *Backend) Flush() {
	if b.settle(); len(b.commands) == 0 {
		return
	}
	b.device.locked(func() error {
		done, err := b.device.send(&b.list)
		if b.ticket != nil {
			*b.ticket = ticket{true, done}
		}
		return err
	})
	clear(b.held)
	b.order, b.turn = order{b.next[:0], b.last[:0], b.aside[:0]}, 0
	b.list, b.held, b.ticket = list{b.commands[:0], b.arguments[:0], b.payload[:0]}, b.held[:0], nil
}

// settle notes what is pending.
func (b *Backend) settle() {
	b.closeUploads()
	if b.epilogue.C.Present() {
		args := b.takeEpilogue()
		launch(b, "epilogue", b.overVecs(args.c), args)
	}
}

// begin opens every call. It makes room for the call's commands, so that no flush comes between them.
func (b *Backend) begin() {
	const room = 4 << 10
	if b.settle(); len(b.arguments) > C.ARGUMENT_BYTES-room {
		b.Flush()
	}
}

// grid is the shape of a launch. It depends only on buckets of rows, and every kernel loops over what its grid does not cover.
type grid struct{ x, y, threads int }

// maxBlocks fills the largest GPU about twice. It is the same for all, as it fixes the order of sums.
const maxBlocks = 2048

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func overThreads(n int) grid {
	return grid{min(maxBlocks, max(1, ceilDiv(n, C.THREADS))), 1, C.THREADS}
}

// overRows has so many threads for each row.
func (b *Backend) overRows(rows C.int, threads int) grid {
	return overThreads(b.grain.Bucket(int(rows)) * threads)
}

func (b *Backend) overVecs(m C.Mat) grid { return b.overRows(m.rows, ceilDiv(int(m.cols), C.LANES)) }

// launch notes a kernel, whose operands have been described since the last command.
func launch[Args any](b *Backend, name string, g grid, args Args) { launchOn(b, onMain, name, g, args) }

func launchOn[Args any](b *Backend, on branch, name string, g grid, args Args) {
	function, ok := b.device.numbers[name]
	if !ok {
		panic("cuda: there is no kernel " + name)
	}
	b.note(on, command{function: function, x: int32(g.x), y: int32(g.y), threads: int32(g.threads), place: uint64(len(b.arguments))})
	b.arguments = appendArguments(b.arguments, args)
}

func appendArguments[Args any](to []byte, args Args) []byte {
	return appendAligned(to, bytesOf(unsafe.Slice(&args, 1)))
}

func appendAligned(to, data []byte) []byte {
	return append(append(to, data...), make([]byte, -len(data)&15)...)
}

// in describes a matrix that a kernel reads. One that is left out stays so.
func (b *Backend) in(m kernel.Matrix) C.Mat { return b.describe(m, false) }

func (b *Backend) describe(m kernel.Matrix, writes bool) C.Mat {
	if !m.Present() {
		return C.Mat{}
	}
	memory := m.Buffer.(*buffer)
	if m.Rows > 0 && m.Offset+(m.Rows-1)*m.Stride+m.Cols > memory.length {
		panic(fmt.Sprintf("cuda: a %dx%d operand overruns its buffer", m.Rows, m.Cols))
	}
	b.held = append(b.held, memory)
	size := sizeOf(m.Type)
	at := C.Address(memory.at) + C.Address(m.Offset*size)
	rows, stride, width := m.Rows, uint64(max(1, m.Stride*size)), uint64(m.Cols*size)
	if writes { // what a product reads there changes none of the rows that count
		rows += m.Room
	}
	if rows > 0 {
		b.next = append(b.next, access{uint64(at), uint64(at) + uint64(rows-1)*stride + width, stride, width, writes, 0})
	}
	return C.Mat{
		at: at, rows: C.int(m.Rows), cols: C.int(m.Cols), stride: C.int(m.Stride),
		narrow: C.short(flag(size == 2)), aligned: C.short(flag(at%16 == 0 && (m.Rows == 1 || m.Stride*size%16 == 0))),
	}
}

// out is in for a matrix that a kernel writes.
func (b *Backend) out(m kernel.Matrix) C.Mat {
	if m.Present() {
		m.Buffer.(*buffer).mirrored = false
	}
	return b.describe(m, true)
}

func (b *Backend) gradient(g kernel.Gradient, like kernel.Matrix) C.Grad {
	return C.Grad{m: b.out(shaped(g.Matrix, like.Rows, like.Cols)), accumulate: flag(g.Accumulate)}
}

func (b *Backend) dropout(d kernel.Dropout) C.Drop {
	if d.Rate == 0 {
		return C.Drop{}
	}
	return C.Drop{seed: b.in(d.Seed).at, stream: C.uint(d.Stream), threshold: C.uint(d.Rate * (1 << 31)), scale: C.float(1 / (1 - d.Rate))}
}

// shaped returns an operand that is left out or [rows x cols].
func shaped(m kernel.Matrix, rows, cols int) kernel.Matrix {
	if m.Present() && (m.Rows != rows || m.Cols != cols) {
		panic(fmt.Sprintf("cuda: operand is %dx%d, want %dx%d", m.Rows, m.Cols, rows, cols))
	}
	return m
}

func flag(set bool) C.int {
	if set {
		return 1
	}
	return 0
}

// temporary returns scratch memory [rows x cols].
func (b *Backend) temporary(rows, cols int) kernel.Matrix {
	b.turn = (b.turn + 1) % len(b.scratch)
	b.scratch[b.turn].Resize(b, kernel.Float32, rows, cols)
	return b.scratch[b.turn]
}

// overColumns returns the grid and the scratch for two sums over m's rows.
func (b *Backend) overColumns(on branch, m kernel.Matrix) (grid, C.Sums) {
	const strip, mostStrips = C.THREADS * C.LANES / C.SUM_COLS, 64
	across := ceilDiv(m.Cols, C.SUM_COLS)
	g := grid{across, max(1, min(mostStrips, maxBlocks/across, ceilDiv(b.grain.Bucket(m.Rows), strip))), C.THREADS}
	return g, C.Sums{partials: b.out(b.atLeast(&b.partials[on], 2*g.x*g.y*C.SUM_COLS)).at, tickets: b.out(b.atLeast(&b.tickets[on], across)).at}
}

// atLeast returns the first n elements of *row, which it replaces by zeros if that is shorter.
func (b *Backend) atLeast(row *kernel.Matrix, n int) kernel.Matrix {
	if row.Cols < n {
		*row = kernel.New(b, kernel.Float32, 1, n)
	}
	return row.ColSlice(0, n)
}
