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
	branch                  branch
	after                   int32 // the command of the second branch that it waits for, counted from 1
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
	marks              []cu.Event // that tie the branches together in a capture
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
		return cu.MemcpyHtoDAsync(to, unsafe.Pointer(&through[0]), int64(len(data)), d.streams[onMain])
	}
	return s.done, errors.Join(stage(q.arguments, s.memory, l.arguments), stage(q.payload, s.memory[C.ARGUMENT_BYTES:], l.payload),
		d.run(l.commands), s.done.Record(d.streams[onMain]))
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
		if g, err = capture(d.streams[onMain], func() error { return d.issueInBranches(commands) }); err != nil {
			return err
		}
		q.graphs[string(key)] = g
	}
	q.replays++
	return g.launch(d.streams[onMain])
}

func (d *Device) forget() error {
	err := d.streams[onMain].Synchronize()
	for _, g := range d.queue.graphs {
		if g != nil {
			err = errors.Join(err, g.destroy())
		}
	}
	clear(d.queue.graphs)
	return err
}

// issue launches commands one after another.
func (d *Device) issue(commands []command) (err error) {
	for i := 0; i < len(commands) && err == nil; i++ {
		err = d.issueOn(onMain, &commands[i])
	}
	return err
}

func (d *Device) issueOn(on branch, c *command) error {
	if c.threads == 0 {
		return d.blas.multiply(on, &c.gemm)
	}
	return d.functions[c.function].Launch(int(c.x), int(c.y), 1, int(c.threads), 1, 1, 0, d.streams[on], []unsafe.Pointer{unsafe.Pointer(&c.place)})
}

// issueInBranches is issue for a capture. The branches join at the end.
func (d *Device) issueInBranches(commands []command) error {
	q, marks := &d.queue, map[int32]cu.Event{}
	// mark returns an event that follows a branch's commands so far.
	used := 0
	mark := func(on branch) (event cu.Event, err error) {
		if used == len(q.marks) {
			if event, err = cu.MakeEvent(cu.DisableTiming); err != nil {
				return event, err
			}
			q.marks = append(q.marks, event)
		}
		event, used = q.marks[used], used+1
		return event, event.Record(d.streams[on])
	}
	var last int32 // of the second branch
	for i := range commands {
		var err error
		c := &commands[i]
		if c.after > 0 {
			err = d.streams[onMain].Wait(marks[c.after], 0)
		} else if c.branch == aside && (last == 0 || last != int32(i)) {
			var before cu.Event
			if before, err = mark(onMain); err == nil {
				err = d.streams[aside].Wait(before, 0)
			}
		}
		if err == nil {
			err = d.issueOn(c.branch, c)
		}
		if c.branch == aside && err == nil {
			last = int32(i + 1)
			marks[last], err = mark(aside)
		}
		if err != nil {
			return err
		}
	}
	if last == 0 {
		return nil
	}
	return d.streams[onMain].Wait(marks[last], 0)
}

// bytesOf views values that hold no pointers.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
