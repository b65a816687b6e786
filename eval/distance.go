package eval

import (
	"math"
	"slices"
)

const (
	beamWidth   = 25      // TER's edit paths stay this close to the diagonal
	unreachable = 1 << 29 // the cost of a cell outside the beam
)

// distance is the Levenshtein distance, within the beam, from a changing hypothesis to a reference.
// It keeps the costs of all prefixes and of all suffixes, so that trying a change to a stretch of
// the hypothesis takes only the rows of that stretch.
type distance struct {
	hypothesis, reference []int32
	forward, backward     costTable // the second is the first for both texts reversed
	rows                  [2][]int32
}

// A costTable holds, in row i and column j, the cost of turning i words into j reference words.
type costTable struct {
	words     []int32
	reference []int32 // from index 1, to line up with the columns
	bands     []band  // one for each row
	cells     []int32
	filled    int // the last row that is up to date
}

// A band is the columns [low, high) of a row, which are stored from cells[offset] on.
type band struct{ low, high, offset int }

// reset starts on two texts that are not empty.
func (d *distance) reset(hypothesis, reference []int32) {
	n, m := len(hypothesis), len(reference)
	slope, width := float64(m)/float64(n), beamWidth
	if slope/2 > beamWidth { // the bands of consecutive rows must touch
		width = int(math.Ceil(slope/2 + beamWidth))
	}
	f, b := &d.forward, &d.backward
	f.bands, b.bands = resize(f.bands, n+1), resize(b.bands, n+1)
	cells := 0
	for i := range n + 1 {
		diagonal := int(float64(max(i, 1)) * slope)
		low, high := choose(i == 0, 0, max(0, diagonal-width)), min(m+1, diagonal+width)
		f.bands[i], b.bands[n-i] = band{low, high, cells}, band{m + 1 - high, m + 1 - low, cells}
		cells += high - low
	}
	f.reset(hypothesis, reference, cells)
	b.reset(hypothesis, reference, cells)
	slices.Reverse(b.words)
	slices.Reverse(b.reference[1:])
	d.hypothesis, d.reference = f.words, reference
}

// replace writes words over the hypothesis, starting at from.
func (d *distance) replace(from int, words []int32) {
	back := len(d.hypothesis) - from - len(words)
	copy(d.hypothesis[from:], words)
	copy(d.backward.words[back:], words)
	slices.Reverse(d.backward.words[back:][:len(words)])
	d.forward.filled, d.backward.filled = min(d.forward.filled, from), min(d.backward.filled, back)
}

// costWith returns what the distance would be after replace(from, words).
func (d *distance) costWith(from int, words []int32) int {
	back := len(d.hypothesis) - from - len(words)
	d.forward.fill(from)
	d.backward.fill(back)
	prefix, suffix := d.forward.row(from), d.backward.row(back)
	for k, word := range words {
		i := from + k + 1
		d.rows[k%2] = resize(d.rows[k%2], len(d.forward.row(i)))
		d.forward.step(d.rows[k%2], prefix, i, word)
		prefix = d.rows[k%2]
	}
	best := int32(unreachable)
	for j, cost := range prefix {
		best = min(best, cost+suffix[len(suffix)-1-j])
	}
	return int(best)
}

func (t *costTable) reset(words, reference []int32, cells int) {
	t.words = append(t.words[:0], words...)
	t.reference = append(append(t.reference[:0], -1), reference...)
	t.cells, t.filled = resize(t.cells, cells), 0
	first := t.row(0)
	for j := range first {
		first[j] = int32(j)
	}
}

func (t *costTable) row(i int) []int32 {
	b := t.bands[i]
	return t.cells[b.offset:][:b.high-b.low]
}

func (t *costTable) at(i, j int) int32 {
	if b := t.bands[i]; b.low <= j && j < b.high {
		return t.cells[b.offset+j-b.low]
	}
	return unreachable
}

// fill brings the rows up to last up to date.
func (t *costTable) fill(last int) {
	for ; t.filled < last; t.filled++ {
		t.step(t.row(t.filled+1), t.row(t.filled), t.filled+1, t.words[t.filled])
	}
}

// step computes row i from the row before it and the word between them.
func (t *costTable) step(row, previous []int32, i int, word int32) {
	low := t.bands[i].low
	skipped := low - t.bands[i-1].low
	diagonal, left := int32(unreachable), int32(unreachable)
	if skipped > 0 {
		diagonal = previous[skipped-1]
	}
	previous, reference := previous[skipped:], t.reference[low:][:len(row)]
	for j := range row {
		above := int32(unreachable)
		if j < len(previous) {
			above = previous[j]
		}
		left = min(diagonal+choose[int32](reference[j] == word, 0, 1), above+1, left+1)
		row[j], diagonal = left, above
	}
}
