package align

import (
	"math"
	"slices"
)

// table holds the word translation probabilities of both directions, so that one look-up serves both.
type table struct {
	rows []row        // by source word
	null [2][]float32 // by direction and generated word: its probability given the empty word
}

// cell is a pair of words that occur together.
type cell struct {
	target int32      // unknown in a free slot
	p      [2]float32 // p(target | source) and p(source | target); between E-step and M-step, their counts
}

var freeCell = cell{target: unknown}

// row holds the cells of one source word under a perfect hash (Pibiri and Trani 2021, "PTHash"):
// a word's hash selects a bucket, and the bucket's pilot leads each of its words to a slot of its own.
// A look-up thus has no branch and touches one cell, and many cache misses can overlap.
type row struct {
	pilots []uint8
	cells  []cell
}

func hashWord(word int32) uint64 {
	h := uint64(word+2) * 0x9e3779b97f4a7c15
	return (h ^ h>>32) * 0xd6e8feb86659fd93
}

// scale maps a hash evenly onto [0, n).
func scale(hash uint64, n int) int { return int(hash >> 32 * uint64(n) >> 32) }

func displace(hash uint64, pilot uint8) uint64 {
	return (hash ^ uint64(pilot)*0x517cc1b727220a95) * 0xbf58476d1ce4e5b9
}

// slot returns the only place where the word with this hash can be.
func (r *row) slot(hash uint64) int {
	return scale(displace(hash, r.pilots[scale(hash, len(r.pilots))]), len(r.cells))
}

// gather writes the probabilities of the word with each of the targets, or 0, to given[k*stride] for
// the forward direction and to generated[k] for the reverse.
func (r *row) gather(targets []int32, hashes []uint64, given []float32, stride int, generated []float32) {
	pilots, cells := r.pilots, r.cells
	hashes, generated = hashes[:len(targets)], generated[:len(targets)]
	for k, hash := range hashes {
		c := &cells[scale(displace(hash, pilots[scale(hash, len(pilots))]), len(cells))]
		found := uint32((uint64(uint32(c.target^targets[k])) - 1) >> 32) // all ones or zero
		given[k*stride] = math.Float32frombits(math.Float32bits(c.p[forward]) & found)
		generated[k] = math.Float32frombits(math.Float32bits(c.p[reverse]) & found)
	}
}

// rowBuilder holds the buffers for hashing rows.
type rowBuilder struct {
	first, next []int32 // the cells of each bucket, as linked lists
	sizes       []int32
	taken       []bool
	slots       []int
}

// build returns a row with a copy of cells, whose targets must differ.
func (b *rowBuilder) build(cells []cell) row {
	for spare := len(cells)/5 + 1; ; spare *= 2 {
		r := row{make([]uint8, len(cells)/3+spare), make([]cell, len(cells)+spare)}
		if b.fill(r, cells) {
			return r
		}
	}
}

// fill places the largest buckets first, while most slots are free. It can fail, though rarely.
func (b *rowBuilder) fill(r row, cells []cell) bool {
	b.first, b.sizes = resize(b.first, len(r.pilots)), resize(b.sizes, len(r.pilots))
	b.next, b.taken = resize(b.next, len(cells)), resize(b.taken, len(r.cells))
	clear(b.sizes)
	clear(b.taken)
	for k := range r.cells {
		r.cells[k] = freeCell
	}
	for k, c := range cells {
		bucket := scale(hashWord(c.target), len(r.pilots))
		b.next[k], b.first[bucket] = b.first[bucket], int32(k)
		b.sizes[bucket]++
	}
	for size := slices.Max(b.sizes); size > 0; size-- {
		b.slots = resize(b.slots, int(size))
		for bucket, s := range b.sizes {
			if s == size && !b.place(r, cells, bucket) {
				return false
			}
		}
	}
	return true
}

// place finds a pilot for a bucket of len(b.slots) cells, and stores them.
func (b *rowBuilder) place(r row, cells []cell, bucket int) bool {
pilots:
	for pilot := range 256 {
		k := b.first[bucket]
		for n := range b.slots {
			slot := scale(displace(hashWord(cells[k].target), uint8(pilot)), len(r.cells))
			if b.taken[slot] || slices.Contains(b.slots[:n], slot) {
				continue pilots
			}
			b.slots[n], k = slot, b.next[k]
		}
		r.pilots[bucket], k = uint8(pilot), b.first[bucket]
		for _, slot := range b.slots {
			b.taken[slot], r.cells[slot], k = true, cells[k], b.next[k]
		}
		return true
	}
	return false
}
