package disksort

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A buffer holds the records of one worker until they make a run.
type buffer struct {
	size  int // of data and items together
	data  []byte
	items []item
	runs  runFile
	_     [64]byte // keeps workers off each other's cache lines
}

// An item locates a record, and holds the eight bytes of it that are being sorted on.
type item struct {
	key        uint64
	start, end uint32
}

const (
	itemSize    = 16
	firstBuffer = 256 << 10
)

func (b *buffer) add(record []byte) error {
	if len(b.items) == cap(b.items) || len(b.data)+len(record) > cap(b.data) {
		size := b.size
		if b.items == nil { // a small job needs no large buffer
			size = min(size, firstBuffer)
		}
		if err := b.spill(); err != nil {
			return err
		}
		if items := size * 2 / 5 / itemSize; items > cap(b.items) {
			b.data, b.items = make([]byte, 0, size*3/5), make([]item, 0, items)
		}
	}
	b.items = append(b.items, item{prefix(record), uint32(len(b.data)), uint32(len(b.data) + len(record))})
	b.data = append(b.data, record...)
	return nil
}

func (b *buffer) record(i item) []byte { return b.data[i.start:i.end] }

// prefix returns the first eight bytes of a record, padded with zeros, as a number that sorts as they do.
func prefix(record []byte) uint64 {
	if len(record) >= 8 {
		return binary.BigEndian.Uint64(record)
	}
	var padded [8]byte
	copy(padded[:], record)
	return binary.BigEndian.Uint64(padded[:])
}

func (b *buffer) spill() error {
	items := b.items
	if len(items) == 0 {
		return nil
	}
	b.sort(items, 0)
	defer func() { b.data, b.items = b.data[:0], b.items[:0] }()
	return b.runs.write(func(put putFunc) error {
		for len(items) > 0 {
			record, n := b.record(items[0]), 1
			for n < len(items) && items[n].key == items[0].key && bytes.Equal(b.record(items[n]), record) {
				n++
			}
			if err := put(record, uint64(n)); err != nil {
				return err
			}
			items = items[n:]
		}
		return nil
	})
}

// sort is an in-place radix sort of records that agree before the offset depth, where their keys start.
func (b *buffer) sort(items []item, depth int) {
	if len(items) <= 48 {
		b.insertionSort(items)
		return
	}
	var differing uint64
	for i := range items {
		differing |= items[i].key ^ items[0].key
	}
	if differing == 0 {
		b.sortDeeper(items, depth+8)
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var next, end [256]int32
	for i := range items {
		end[uint8(items[i].key>>shift)]++
	}
	for digit := 1; digit < len(end); digit++ {
		next[digit] = end[digit-1]
		end[digit] += end[digit-1]
	}
	start := int32(0)
	for digit := range end {
		// Each sweep sends items home without following them, so that cache misses overlap.
		for next[digit] < end[digit] {
			for i := next[digit]; i < end[digit]; i++ {
				home := uint8(items[i].key >> shift)
				items[i], items[next[home]] = items[next[home]], items[i]
				next[home]++
			}
		}
		if end[digit]-start > 1 {
			b.sort(items[start:end[digit]], depth)
		}
		start = end[digit]
	}
}

// sortDeeper sorts records with equal keys by their bytes from depth on.
func (b *buffer) sortDeeper(items []item, depth int) {
	longest := 0
	for i := range items {
		record := b.record(items[i])
		items[i].key, longest = prefix(record[min(depth, len(record)):]), max(longest, len(record))
	}
	if longest > depth {
		b.sort(items, depth)
	} else {
		slices.SortFunc(items, func(x, y item) int { return int(x.end-x.start) - int(y.end-y.start) })
	}
}

func (b *buffer) insertionSort(items []item) {
	for i := 1; i < len(items); i++ {
		x, j := items[i], i
		for ; j > 0; j-- {
			if y := items[j-1]; y.key < x.key || y.key == x.key && bytes.Compare(b.record(y), b.record(x)) <= 0 {
				break
			}
			items[j] = items[j-1]
		}
		items[j] = x
	}
}
