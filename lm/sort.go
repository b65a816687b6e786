package lm

import (
	"math/bits"
	"slices"
)

// sortHigh sorts keys whose low 32 bits are already in rising order. It returns the sorted keys
// and a spare slice for the next call: one is keys, the other is spare.
func sortHigh(keys, spare []uint64) (sorted, rest []uint64) {
	if len(keys) < 48 {
		slices.Sort(keys)
		return keys, spare
	}
	var varying uint64
	for _, key := range keys {
		varying |= key ^ keys[0]
	}
	// A least-significant-digit radix sort, with fewer buckets for fewer keys.
	const maxDigit = 11
	width, digit := bits.Len64(varying>>32), min(bits.Len(uint(len(keys))), maxDigit)
	if width == 0 {
		return keys, spare
	}
	passes := (width + digit - 1) / digit
	digit = (width + passes - 1) / passes
	spare = slices.Grow(spare[:0], len(keys))[:len(keys)]
	var buckets [1 << maxDigit]uint32
	starts, mask := buckets[:1<<digit], uint64(1)<<digit-1
	for shift := 32; shift < 32+width; shift += digit {
		clear(starts)
		for _, key := range keys {
			starts[key>>(shift&63)&mask]++
		}
		var sum uint32
		for i, count := range starts {
			starts[i], sum = sum, sum+count
		}
		for _, key := range keys {
			next := &starts[key>>(shift&63)&mask]
			spare[*next] = key
			*next++
		}
		keys, spare = spare, keys
	}
	return keys, spare
}
