package align

import (
	"math"
	"slices"
)

// table holds the word translation probabilities of both directions, so that one look-up serves both.
type table struct {
	rows []row        // by source word
	null [2][]float32 // by direction and generated word: its probability given the empty word, or its count
	none row          // of unknown words
}

func (t *table) row(word int32) *row {
	if word == unknown {
		return &t.none
	}
	return &t.rows[word]
}

// cell is a pair of words that occur together.
type cell struct {
	target int32      // unknown in a free slot
	p      [2]float32 // p(target | source) and p(source | target); between E-step and M-step, their counts
}

var freeCell = cell{target: unknown}

// row holds the cells of one source word under a perfect hash (Pibiri and Trani 2021, "PTHash:
// Revisiting FCH Minimal Perfect Hashing"): a word's hash selects a bucket, and the bucket's pilot
// leads each of its words to a slot of its own.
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

// locate writes, for the hash of each word, the only slot where that word can be.
func (r *row) locate(hashes []uint64, slots []int32) {
	pilots, size := r.pilots, len(r.cells)
	slots = slots[:len(hashes)]
	for k, hash := range hashes {
		slots[k] = int32(scale(displace(hash, pilots[scale(hash, len(pilots))]), size))
	}
}

// gather writes the probabilities of the word with each of the targets to given[k*stride] for the
// forward direction and to generated[k] for the reverse. For a target that the row lacks it writes 0,
// and changes the slot to -1.
func (r *row) gather(targets, slots []int32, given []float32, stride int, generated []float32) {
	cells := r.cells
	slots, generated = slots[:len(targets)], generated[:len(targets)]
	for k, slot := range slots {
		c := &cells[slot]
		found := uint32((uint64(uint32(c.target^targets[k])) - 1) >> 32) // all ones or zero
		slots[k] = slot | int32(^found)
		given[k*stride] = math.Float32frombits(math.Float32bits(c.p[forward]) & found)
		generated[k] = math.Float32frombits(math.Float32bits(c.p[reverse]) & found)
	}
}

// touch loads the cells at these slots into the cache, in a loop so short that many loads are in
// flight at once. Its result only keeps the loads from being optimised away.
func (r *row) touch(slots []int32) (sum int32) {
	cells := r.cells
	for _, slot := range slots {
		sum += cells[slot].target
	}
	return sum
}

// rowBuilder holds the buffers for hashing rows.
type rowBuilder struct {
	first, next []int32 // the cells of each bucket, as linked lists
	sizes       []int32
	taken       []bool
	slots       []int
}

// spareSlots is the number of free slots that a row of n cells is first tried with.
func spareSlots(n int) int { return n/5 + 1 }

// build returns a row with a copy of cells, whose targets must differ. It uses the memory of old,
// which may be nil, if that is a fair fit.
func (b *rowBuilder) build(cells, old []cell) row {
	for spare := spareSlots(len(cells)); ; spare *= 2 {
		size := len(cells) + spare
		if size > cap(old) || 2*size < cap(old) {
			old = make([]cell, size)
		}
		if r := (row{make([]uint8, len(cells)/3+spare), old[:size]}); b.fill(r, cells) {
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
