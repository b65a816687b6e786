//go:build tandemcuda

package cuda

// #include "args.h"
import "C"

import (
	"errors"
	"unsafe"

	"gorgonia.org/cu"
)

const (
	payloadBytes = 2 << 20 // of the uploads between two flushes
	// slots is how many flushes the host may be ahead. An update of a recurrent model has over a dozen.
	slots = 24
	// maxLists bounds the lists that are remembered. A recurrent model has some for each length of sentence.
	maxLists = 4096
)

// command launches a kernel or, if it has no threads, a product. Equal commands make equal nodes of a graph.
type command struct {
	gemm                    C.Gemm
	function, x, y, threads int32
	place                   uint64 // of its arguments
}

// list is what a flush sends.
type list struct {
	commands           []command
	arguments, payload []byte
}

// queue sends lists to the GPU.
type queue struct {
	arguments, payload cu.DevicePtr // which every list overwrites
	slots              [slots]slot
	sent               int
	graphs             map[string]*graph // by the bytes of the commands; nil for those that have come once
	replays            int
}

// slot is the pinned memory that a list is copied from.
type slot struct {
	memory []byte
	done   cu.Event // follows the list
}

func (q *queue) open(arguments cu.DevicePtr) (err error) {
	q.arguments, q.graphs = arguments, map[string]*graph{}
	if q.payload, err = cu.MemAlloc(payloadBytes); err != nil {
		return err
	}
	const size = C.ARGUMENT_BYTES + payloadBytes
	memory, err := allocPinned(slots * size)
	for i := 0; i < slots && err == nil; i++ {
		q.slots[i].memory = memory[i*size:][:size]
		q.slots[i].done, err = cu.MakeEvent(cu.DisableTiming)
	}
	return err
}

// send starts a list, and returns an event that is not reached before its end.
func (d *Device) send(l *list) (done cu.Event, err error) {
	q := &d.queue
	s := &q.slots[q.sent%slots]
	q.sent++
	if err := s.done.Synchronize(); err != nil {
		return done, err
	}
	stage := func(to cu.DevicePtr, through, data []byte) error {
		if copy(through, data) == 0 {
			return nil
		}
		return cu.MemcpyHtoDAsync(to, unsafe.Pointer(&through[0]), int64(len(data)), d.stream)
	}
	return s.done, errors.Join(stage(q.arguments, s.memory, l.arguments), stage(q.payload, s.memory[C.ARGUMENT_BYTES:], l.payload),
		d.run(l.commands), s.done.Record(d.stream))
}

// run launches commands, as a graph from their second time on. By then cuBLAS has loaded what they need.
func (d *Device) run(commands []command) (err error) {
	q, key := &d.queue, bytesOf(commands)
	g, known := q.graphs[string(key)]
	switch {
	case len(commands) < 4:
		return d.issue(commands)
	case !known:
		if len(q.graphs) == maxLists {
			err = d.forget()
		}
		q.graphs[string(key)] = nil
		return errors.Join(err, d.issue(commands))
	case g == nil:
		if g, err = capture(d.stream, func() error { return d.issue(commands) }); err != nil {
			return err
		}
		q.graphs[string(key)] = g
	}
	q.replays++
	return g.launch(d.stream)
}

func (d *Device) forget() error {
	err := d.stream.Synchronize()
	for _, g := range d.queue.graphs {
		if g != nil {
			err = errors.Join(err, g.destroy())
		}
	}
	clear(d.queue.graphs)
	return err
}

func (d *Device) issue(commands []command) (err error) {
	for i := 0; i < len(commands) && err == nil; i++ {
		if c := &commands[i]; c.threads == 0 {
			err = d.blas.multiply(&c.gemm)
		} else {
			err = d.functions[c.function].Launch(int(c.x), int(c.y), 1, int(c.threads), 1, 1, 0, d.stream, []unsafe.Pointer{unsafe.Pointer(&c.place)})
		}
	}
	return err
}

// bytesOf views values that hold no pointers.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
