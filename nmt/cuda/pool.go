//go:build tandemcuda

package cuda

// Buffers live as long as they are referenced. The garbage collector does not see what they hold, so
// the pool runs it, and then takes back the blocks of the buffers that it has freed. Work runs in the order
// of one stream, so a block can be given out again while earlier kernels still use it.

import (
	"errors"
	"math/bits"
	"runtime"
	"slices"
	"unsafe"
	"weak"

	"gorgonia.org/cu"
)

// leastGarbage is how many bytes are allocated between collections, at least.
const leastGarbage = 256 << 20

type block struct {
	class
	at   cu.DevicePtr
	host []byte // of pinned memory
}

type class struct {
	size   int
	pinned bool
}

// classOf rounds a size up by at most an eighth.
func classOf(size int, pinned bool) class {
	step := max(512, 1<<bits.Len(uint(size))/16)
	return class{(max(size, 1) + step - 1) / step * step, pinned}
}

type pool struct {
	lent        []loan
	free        map[class][]block
	live, fresh int // bytes that the last collection left, and that have been allocated since
}

type loan struct {
	block
	owner weak.Pointer[buffer]
}

// lend gives a buffer a block.
func (p *pool) lend(owner *buffer, c class, stream cu.Stream) (err error) {
	if len(p.free[c]) == 0 && p.fresh > max(leastGarbage, p.live/2) {
		if err := p.collect(stream); err != nil {
			return err
		}
	}
	if owner.block, err = p.take(c); errors.Is(err, cu.OutOfMemory) {
		if err := errors.Join(p.collect(stream), p.release(stream)); err != nil {
			return err
		}
		owner.block, err = p.take(c)
	}
	if err == nil {
		p.lent = append(p.lent, loan{owner.block, weak.Make(owner)})
	}
	return err
}

func (p *pool) take(c class) (b block, err error) {
	if free := p.free[c]; len(free) > 0 {
		p.free[c] = free[:len(free)-1]
		return free[len(free)-1], nil
	}
	p.fresh += c.size
	if b.class = c; c.pinned {
		b.host, err = allocPinned(c.size)
		b.at = cu.DevicePtr(uintptr(unsafe.Pointer(unsafe.SliceData(b.host))))
	} else {
		b.at, err = cu.MemAlloc(int64(c.size))
	}
	return b, err
}

// collect takes back the blocks of dead buffers, in place of those that nothing has wanted since the last time.
func (p *pool) collect(stream cu.Stream) error {
	runtime.GC()
	err := p.release(stream)
	p.live, p.fresh = 0, 0
	p.lent = slices.DeleteFunc(p.lent, func(l loan) bool {
		if l.owner.Value() != nil {
			p.live += l.size
			return false
		}
		p.free[l.class] = append(p.free[l.class], l.block)
		return true
	})
	return err
}

// release returns the free blocks to the driver.
func (p *pool) release(stream cu.Stream) error {
	err := stream.Synchronize()
	for _, blocks := range p.free {
		for _, b := range blocks {
			if b.pinned {
				err = errors.Join(err, cu.MemFreeHost(unsafe.Pointer(&b.host[0])))
			} else {
				err = errors.Join(err, cu.MemFree(b.at))
			}
		}
	}
	p.free = map[class][]block{}
	return err
}

// alloc returns a buffer of n elements, which are zeros unless it is pinned.
func (d *Device) alloc(n int, c class) *buffer {
	b := &buffer{length: n}
	d.locked(func() error {
		if err := d.pool.lend(b, c, d.streams[onMain]); err != nil || c.pinned {
			return err
		}
		return cu.MemsetD8Async(b.at, 0, int64(c.size), d.streams[onMain])
	})
	return b
}
