// Package disksort sorts byte strings within a limit on memory: it writes sorted runs to temporary
// files and merges them (Knuth 1973, "The Art of Computer Programming", volume 3, section 5.4).
package disksort

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"

	"github.com/tandem-mt/tandem/core/parallel"
)

const (
	maxBuffer  = 128 << 20 // larger buffers sort more slowly than their runs merge
	streamSize = 32 << 10  // bytes buffered for each run that is read or written
	batchSize  = 64 << 10
)

// A Sorter collects records from several workers and gives them back in the order of bytes.Compare.
type Sorter struct {
	buffers []buffer // by worker
	fanIn   int      // the most runs to merge at once
}

// New returns a sorter that keeps to about so many bytes of memory. Its files are in dir, or in the
// system's temporary folder if that is empty.
func New(dir string, memory, workers int) *Sorter {
	memory /= 2 // the garbage collector lets the heap grow to twice what is in use
	s := &Sorter{buffers: make([]buffer, workers), fanIn: max(2, memory/4/streamSize)}
	for i := range s.buffers {
		s.buffers[i] = buffer{runs: runFile{dir: dir}, size: min(memory/workers, maxBuffer)}
	}
	return s
}

// Add keeps a copy of a record. Calls with the same worker must not overlap.
func (s *Sorter) Add(worker int, record []byte) error { return s.buffers[worker].add(record) }

// Close removes the temporary files.
func (s *Sorter) Close() (err error) {
	for i := range s.buffers {
		err = errors.Join(err, s.buffers[i].runs.close())
	}
	return err
}

// A Batch holds distinct records in order.
type Batch []byte

// Next returns the first record, the number of times that it was added, and the records after it.
func (b Batch) Next() (record []byte, repeats int, rest Batch) {
	length, n := binary.Uvarint(b)
	count, m := binary.Uvarint(b[n:])
	return b[n+m:][:length], int(count), b[n+m+int(length):]
}

// Sorted ends the adding and yields all records. Those for which key gives the same prefix are in
// the same batch.
func (s *Sorter) Sorted(ctx context.Context, key func(record []byte) []byte) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		stop := errors.New("stop")
		var batch Batch
		var last []byte
		runs, err := s.finish(ctx)
		if err == nil {
			err = merge(ctx, runs, func(record []byte, repeats uint64) error {
				if len(batch) >= batchSize && string(key(last)) != string(key(record)) {
					if !yield(batch, nil) {
						return stop
					}
					batch = make(Batch, 0, batchSize+batchSize/8)
				}
				batch = append(binary.AppendUvarint(binary.AppendUvarint(batch, uint64(len(record))), repeats), record...)
				last = batch[len(batch)-len(record):]
				return nil
			})
		}
		if !errors.Is(err, stop) && (err != nil || len(batch) > 0) {
			yield(batch, err)
		}
	}
}

// finish empties the buffers, and merges runs until there are few enough to read at once.
func (s *Sorter) finish(ctx context.Context) (runs []run, err error) {
	err = parallel.For(ctx, len(s.buffers), len(s.buffers), func(_, i int) error {
		b := &s.buffers[i]
		defer func() { b.data, b.items = nil, nil }()
		return b.spill()
	})
	for i := range s.buffers {
		runs = append(runs, s.buffers[i].runs.list...)
	}
	for file := &s.buffers[0].runs; err == nil && len(runs) > s.fanIn; {
		n := min(s.fanIn, len(runs)-s.fanIn+1)
		if err = file.write(func(put putFunc) error { return merge(ctx, runs[:n], put) }); err == nil {
			runs = append(runs[n:], file.list[len(file.list)-1])
		}
	}
	return runs, err
}
