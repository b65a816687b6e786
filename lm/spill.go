package lm

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/tandem-mt/tandem/core/tempfile"
)

// A spill keeps arrays in memory up to a budget, and the rest in a temporary file.
// It is safe for concurrent use. Its first error sticks: reads after it give zeros, so check err
// between reading and using.
type spill struct {
	dir string

	mu      sync.Mutex
	free    int // bytes of the budget
	file    *tempfile.Scratch
	closed  bool
	end     int64
	failure error
}

// A chunk is an array in a spill. T holds no pointers.
type chunk[T any] struct {
	items  []T // nil if they are in the file
	offset int64
	len    int
}

func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(*new(T))))
}

// put stores a copy of items.
func put[T any](s *spill, items []T) chunk[T] {
	data := bytesOf(items)
	file, offset, inMemory := s.reserve(len(data))
	if inMemory {
		return chunk[T]{items: append([]T{}, items...), len: len(items)}
	}
	if file != nil {
		_, err := file.WriteAt(data, offset)
		s.fail(err)
	}
	return chunk[T]{offset: offset, len: len(items)}
}

// get returns the items, which the caller must not change.
func (c *chunk[T]) get(s *spill) []T {
	if c.items != nil || c.len == 0 {
		return c.items
	}
	items := make([]T, c.len)
	c.read(s, items, 0)
	return items
}

// read fills items with those of the chunk from start on.
func (c *chunk[T]) read(s *spill, items []T, start int) {
	if c.items != nil {
		copy(items, c.items[start:])
		return
	}
	_, err := s.file.ReadAt(bytesOf(items), c.offset+int64(start)*int64(unsafe.Sizeof(items[0])))
	s.fail(err)
}

// take returns the items for the last time.
func (c *chunk[T]) take(s *spill) []T {
	items := c.get(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free += len(bytesOf(c.items))
	*c = chunk[T]{}
	return items
}

// reserve finds room for size bytes.
func (s *spill) reserve(size int) (file *tempfile.Scratch, offset int64, inMemory bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size <= s.free {
		s.free -= size
		return nil, 0, true
	}
	if s.file == nil && s.failure == nil {
		s.file, s.failure = tempfile.NewScratch(s.dir, "tandem-lm-")
	}
	s.end += int64(size)
	return s.file, s.end - int64(size), false
}

func (s *spill) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = err
	}
}

func (s *spill) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return fmt.Errorf("sorting n-grams on disk: %w", s.failure)
	}
	return nil
}

func (s *spill) close() error {
	if s.file == nil || s.closed {
		return nil
	}
	s.closed = true
	return s.file.Close()
}
