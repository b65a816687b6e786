//go:build tandemcuda

package cuda

// Small transfers travel with the list of commands, so that the host need not wait for them.

// #include "args.h"
import "C"

import (
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

const (
	// A transfer of more bytes than this is made at once, by the driver.
	smallTransfer = payloadBytes / 2
	pieceBytes    = 8 << 10
	uploadBlocks  = 128
)

// uploads are the pieces of the payload that one launch will deliver, in any order.
type uploads struct {
	pieces  []C.Piece
	buffers map[kernel.Buffer]bool // that they go to
}

// plain reports whether a matrix lies in memory as its values do in a slice.
func plain(m kernel.Matrix) bool {
	return m.Type != kernel.BFloat16 && (m.Stride == m.Cols || m.Rows == 1)
}

// plainLike returns a new plain matrix that m can be copied to or from.
func (b *Backend) plainLike(m kernel.Matrix) kernel.Matrix {
	return kernel.New(b, kernel.Float32, m.Rows, m.Cols)
}

// WriteFloats implements kernel.Backend.
func (b *Backend) WriteFloats(dst kernel.Matrix, src []float32) {
	b.write(dst, bytesOf(src[:dst.Rows*dst.Cols]))
}

// WriteInts implements kernel.Backend.
func (b *Backend) WriteInts(dst kernel.Matrix, src []int32) {
	b.write(dst, bytesOf(src[:dst.Rows*dst.Cols]))
}

func (b *Backend) write(dst kernel.Matrix, data []byte) {
	switch {
	case !plain(dst):
		through := b.plainLike(dst)
		b.write(through, data)
		b.Copy(dst, through)
	case len(data) > smallTransfer:
		b.transfer(b.out, dst, func(at cu.DevicePtr) error {
			return cu.MemcpyHtoDAsync(at, unsafe.Pointer(&data[0]), int64(len(data)), b.device.streams[onMain])
		})
	default:
		b.upload(dst, data)
	}
}

// transfer has the driver copy a plain matrix, and waits for it.
func (b *Backend) transfer(use func(kernel.Matrix) C.Mat, m kernel.Matrix, start func(cu.DevicePtr) error) {
	b.Flush()
	at := cu.DevicePtr(use(m).at)
	b.device.locked(func() error {
		if err := start(at); err != nil {
			return err
		}
		return b.device.streams[onMain].Synchronize()
	})
}

func (b *Backend) upload(dst kernel.Matrix, data []byte) {
	u := &b.uploads
	if len(u.pieces) == 0 || u.buffers[dst.Buffer] {
		b.begin()
	}
	const slack = 64 // for alignment
	if len(b.payload)+len(data)+(len(u.pieces)+len(data)/pieceBytes+1)*C.sizeof_Piece+slack > payloadBytes {
		b.Flush()
	}
	if len(data) == 0 {
		return
	} else if u.buffers == nil {
		u.buffers = map[kernel.Buffer]bool{}
	}
	u.buffers[dst.Buffer] = true
	to, from := b.out(dst).at, b.addPayload(data)
	for at := 0; at < len(data); at += pieceBytes {
		u.pieces = append(u.pieces, C.Piece{to: to + C.Address(at), from: from + C.Address(at), words: C.int(min(pieceBytes, len(data)-at) / 4)})
	}
}

// addPayload returns where data will be when the list runs.
func (b *Backend) addPayload(data []byte) C.Address {
	at := C.Address(b.device.queue.payload) + C.Address(len(b.payload))
	b.payload = appendAligned(b.payload, data)
	return at
}

func (b *Backend) closeUploads() {
	if u := &b.uploads; len(u.pieces) > 0 {
		launch(b, "upload", grid{uploadBlocks, 1, C.THREADS}, C.UploadArgs{pieces: b.addPayload(bytesOf(u.pieces)), count: C.int(len(u.pieces))})
		u.pieces = u.pieces[:0]
		clear(u.buffers)
	}
}

// Fetch implements kernel.Backend.
func (b *Backend) Fetch(dst []float32, src kernel.Matrix) (wait func()) {
	return b.read(bytesOf(dst[:src.Rows*src.Cols]), src)
}

// ReadInts implements kernel.Backend.
func (b *Backend) ReadInts(dst []int32, src kernel.Matrix) {
	b.read(bytesOf(dst[:src.Rows*src.Cols]), src)()
}

func (b *Backend) read(dst []byte, src kernel.Matrix) (wait func()) {
	if len(dst) <= smallTransfer {
		return b.readLater(dst, src)
	}
	if !plain(src) {
		through := b.plainLike(src)
		b.Copy(through, src)
		src = through
	}
	b.transfer(b.in, src, func(at cu.DevicePtr) error {
		return cu.MemcpyDtoHAsync(unsafe.Pointer(&dst[0]), at, int64(len(dst)), b.device.streams[onMain])
	})
	return func() {}
}

// readLater has a kernel copy src to pinned memory.
func (b *Backend) readLater(dst []byte, src kernel.Matrix) (wait func()) {
	var box *buffer
	if i := slices.IndexFunc(b.outboxes, func(box *buffer) bool { return box.size >= len(dst) }); i >= 0 {
		box = b.outboxes[i]
		b.outboxes = slices.Delete(b.outboxes, i, i+1)
	} else {
		c := classOf(2*len(dst), true)
		box = b.device.alloc(c.size/4, c)
	}
	b.Copy(kernel.Matrix{Buffer: box}.Reshape(0, src.Rows, src.Cols), src)
	if b.ticket == nil {
		b.ticket = new(ticket)
	}
	t := b.ticket
	return func() {
		if box == nil {
			return
		} else if !t.sent {
			b.Flush()
		}
		b.device.must(t.done.Synchronize)
		copy(dst, box.host)
		b.outboxes, box = append(b.outboxes, box), nil
	}
}
