package align

import (
	"context"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
)

// occurrence is a source token in a chunk.
type occurrence struct{ pair, position int32 }

// priorFactors are a token's parts of the diagonal prior.
type priorFactors struct {
	up   float32 // exp(tension x) at its relative position x
	norm float32 // the normaliser of the direction that generates it
}

// cooccurrences is the first round of EM, which also finds the pairs of words that occur together.
// All translations are still equally likely, so a posterior equals its prior, and the counts can be
// summed by source word instead of by sentence: with no hashing, and in one order for any number of threads.
type cooccurrences struct {
	*trainer
	ends    []int32 // by source word: the end of its part of index
	index   []occurrence
	factors [2][]priorFactors // by side and token
	sums    []rowSum          // by worker
}

// rowSum is one source word's cells, with their places.
type rowSum struct {
	cells  []cell
	counts [][2]float64
	place  []int32 // by target word: 1 + its index in cells, or 0
}

// countFirst leaves each row with its cells and their counts, but not yet hashed.
func (t *trainer) countFirst(ctx context.Context) error {
	co := cooccurrences{trainer: t, sums: make([]rowSum, len(t.workers))}
	const wordsPerTask = 16
	return t.text.each(func(c *chunk) error {
		co.invert(c)
		words := len(t.table.rows)
		tasks := (words + wordsPerTask - 1) / wordsPerTask
		err := parallel.For(ctx, len(t.workers), tasks, func(worker, task int) error {
			sum := co.sums[worker] // a copy, so that workers write to no common cache line
			for word := task; word < words; word += tasks {
				co.sumRow(c, word, &sum)
			}
			co.sums[worker] = sum
			return nil
		})
		t.advance(c.len())
		if t.text.file != nil {
			t.announceTable()
		}
		return err
	})
}

// announceTable says how much memory a large corpus is about to take.
func (t *trainer) announceTable() {
	slots := 0
	for _, r := range t.table.rows {
		slots += cap(r.cells)
	}
	const cellBytes, counterBytes = 12, 4
	t.run.logger().Info("counting the words that occur together", "pairs_done", t.done.Load(), "pairs", t.text.pairs,
		"table_MiB", slots*(cellBytes+counterBytes*t.counts.directions)>>20)
}

// invert indexes the source tokens of c by word, and computes the factors of all tokens.
func (co *cooccurrences) invert(c *chunk) {
	words := len(co.table.rows)
	co.ends, co.index = resize(co.ends, words+1), resize(co.index, len(c.words[source]))
	clear(co.ends)
	var prior diagonal
	for side := range 2 {
		co.factors[side] = resize(co.factors[side], len(c.words[side]))
	}
	for k := range c.len() {
		p := c.pair(k)
		if !p.usable(co.options.MaxLength) {
			continue
		}
		co.shapes[p.lengths()]++
		for side := range 2 {
			prior.set(co.tension[1-side], len(p[1-side]), len(p[side]))
			factors := co.factors[side][c.starts[side][k]:]
			for j, word := range p[side] {
				factors[j] = priorFactors{prior.generated.up[j], prior.norm[j]}
				co.frequency[side][word]++
			}
		}
		for _, word := range p[source] {
			co.ends[word+1]++
		}
	}
	for word := range words {
		co.ends[word+1] += co.ends[word]
	}
	for k := range c.len() {
		if p := c.pair(k); p.usable(co.options.MaxLength) {
			for i, word := range p[source] {
				co.index[co.ends[word]] = occurrence{int32(k), c.starts[source][k] + int32(i)}
				co.ends[word]++
			}
		}
	}
}

// sumRow adds the occurrences in c of one source word to its row.
func (co *cooccurrences) sumRow(c *chunk, word int, s *rowSum) {
	start := int32(0)
	if word > 0 {
		start = co.ends[word-1]
	}
	if start == co.ends[word] {
		return
	}
	if s.place == nil {
		s.place = make([]int32, co.vocab[target].Len())
	}
	r, place := &co.table.rows[word], s.place
	s.cells = append(s.cells[:0], r.cells...)
	cells, counts := s.cells, s.counts[:0]
	for k, c := range cells {
		place[c.target] = int32(k + 1)
		counts = append(counts, [2]float64{float64(c.p[forward]), float64(c.p[reverse])})
	}
	for _, at := range co.index[start:co.ends[word]] {
		own := co.factors[source][at.position]
		first, end := c.starts[target][at.pair], c.starts[target][at.pair+1]
		factors := co.factors[target][first:end]
		for j, other := range c.words[target][first:end] {
			if place[other] == 0 {
				cells, counts = append(cells, cell{target: other}), append(counts, [2]float64{})
				place[other] = int32(len(cells))
			}
			a, b := math.Float32bits(own.up), math.Float32bits(factors[j].up) // ordered as the numbers are
			closeness := math.Float32frombits(min(a, b)) / math.Float32frombits(max(a, b))
			count := &counts[place[other]-1]
			count[forward] += float64(closeness * factors[j].norm)
			count[reverse] += float64(closeness * own.norm)
		}
	}
	for k := range cells {
		place[cells[k].target] = 0
		cells[k].p = [2]float32{float32(counts[k][forward]), float32(counts[k][reverse])}
	}
	r.cells = append(slices.Grow(r.cells[:0], len(cells)+spareSlots(len(cells))), cells...)
	s.cells, s.counts = cells, counts
}
