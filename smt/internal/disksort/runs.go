package disksort

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tandem-mt/tandem/core/tempfile"
)

// A run is a stretch of a file with distinct records in order. Each is three varints (the bytes that
// it shares with the record before, the number of its other bytes, its repeats) and those other bytes.
type run struct {
	file       io.ReaderAt
	start, end int64
}

type putFunc func(record []byte, repeats uint64) error

// A runFile holds runs end to end. It is created with the first.
type runFile struct {
	dir  string
	file *tempfile.Scratch
	size int64
	list []run
}

// write adds the run of the records that fill puts.
func (f *runFile) write(fill func(putFunc) error) (err error) {
	if f.file == nil {
		if f.file, err = tempfile.NewScratch(f.dir, "tandem-sort-"); err != nil {
			return err
		}
	}
	start := f.size
	var out, last []byte
	flush := func() error {
		n, err := f.file.WriteAt(out, f.size)
		f.size, out = f.size+int64(n), out[:0]
		return err
	}
	err = fill(func(record []byte, repeats uint64) error {
		shared := 0
		for limit := min(len(last), len(record)); shared < limit && last[shared] == record[shared]; {
			shared++
		}
		last = append(last[:shared], record[shared:]...)
		out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(shared)), uint64(len(record)-shared))
		if out = append(binary.AppendUvarint(out, repeats), record[shared:]...); len(out) >= streamSize {
			return flush()
		}
		return nil
	})
	err = cmp.Or(err, flush())
	f.list = append(f.list, run{f.file, start, f.size})
	return err
}

func (f *runFile) close() error {
	file := f.file
	if f.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// A reader is at one record of a run.
type reader struct {
	key     uint64
	record  []byte
	repeats uint64
	in      *bufio.Reader
}

func (r *reader) advance() (ok bool, err error) {
	head, err := r.in.Peek(3 * binary.MaxVarintLen64)
	if len(head) == 0 && errors.Is(err, io.EOF) {
		return false, nil
	}
	var numbers [3]uint64
	used := 0
	for i := range numbers {
		value, n := binary.Uvarint(head[used:])
		if n <= 0 {
			return false, fmt.Errorf("reading a temporary file: %w", cmp.Or(err, io.ErrUnexpectedEOF))
		}
		numbers[i], used = value, used+n
	}
	_, _ = r.in.Discard(used) // they are buffered
	shared, rest := int(numbers[0]), int(numbers[1])
	r.record = slices.Grow(r.record[:shared], rest)[:shared+rest]
	if _, err := io.ReadFull(r.in, r.record[shared:]); err != nil {
		return false, fmt.Errorf("reading a temporary file: %w", err)
	}
	r.key, r.repeats = prefix(r.record), numbers[2]
	return true, nil
}

func (r *reader) compare(other *reader) int {
	if r.key != other.key {
		return cmp.Compare(r.key, other.key)
	}
	return bytes.Compare(r.record, other.record)
}

// merge puts the records of some runs in order, each once with the sum of its repeats.
func merge(ctx context.Context, runs []run, put putFunc) error {
	heap := make([]*reader, len(runs))
	for i, r := range runs {
		heap[i] = &reader{in: bufio.NewReaderSize(io.NewSectionReader(r.file, r.start, r.end-r.start), streamSize)}
		if _, err := heap[i].advance(); err != nil { // no run is empty
			return err
		}
	}
	slices.SortFunc(heap, (*reader).compare)
	var record []byte
	for done := 0; len(heap) > 0; done++ {
		record = append(record[:0], heap[0].record...)
		key, repeats := heap[0].key, uint64(0)
		for len(heap) > 0 && heap[0].key == key && bytes.Equal(heap[0].record, record) {
			repeats += heap[0].repeats
			if ok, err := heap[0].advance(); err != nil {
				return err
			} else if !ok {
				heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
			}
			siftDown(heap)
		}
		if err := put(record, repeats); err != nil {
			return err
		}
		if done%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func siftDown(heap []*reader) {
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].compare(heap[child]) < 0 {
			child++
		}
		if heap[i].compare(heap[child]) <= 0 {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
