package align

import "sync/atomic"

// Expected counts are whole multiples of 1/one. Their sums are exact, so the order in which threads
// add them does not matter.
const (
	one      = 1 << 20
	minCount = 1e-4 // a posterior below this is not counted
)

// counts is the expected counts of one round that all workers share.
type counts struct {
	directions int        // 1 if both directions have the same counts, else 2
	cells      []uint32   // [slot][direction], modulo 2^32
	start      []int      // by source word: the number of slots before its row
	null       [2][]int64 // by direction and generated word
}

// carry records that a count passed 2^32.
type carry struct {
	word, slot int32
	direction  uint8
}

// worker holds one thread's buffers and its share of the small counts.
type worker struct {
	grid
	carries         []carry
	jumps           [2][]jumpCounts
	distance, links [2]int64 // of the diagonal model: expected distance from the diagonal, and links
}

// reset prepares c for the rows of t.
func (c *counts) reset(t *table) {
	c.start = resize(c.start, len(t.rows))
	slots := 0
	for word, r := range t.rows {
		c.start[word] = slots
		slots += len(r.cells)
	}
	c.cells = make([]uint32, slots*c.directions)
	for d := range c.null {
		c.null[d] = make([]int64, len(t.null[d]))
	}
}

// moveTo replaces the probabilities of t's cells with their counts.
func (c *counts) moveTo(t *table, workers []*worker) {
	high := map[carry]int64{}
	for _, w := range workers {
		for _, carried := range w.carries {
			high[carried] += 1 << 32
		}
		w.carries = w.carries[:0]
	}
	for word, r := range t.rows {
		cells := c.cells[c.start[word]*c.directions:]
		for slot := range r.cells {
			first, last := cells[slot*c.directions], cells[(slot+1)*c.directions-1]
			r.cells[slot].p = [2]float32{float32(first) / one, float32(last) / one}
		}
	}
	for at, count := range high {
		p := &t.rows[at.word].cells[at.slot].p
		p[at.direction] += float32(count) / one
		if c.directions == 1 {
			p[reverse] = p[forward]
		}
	}
	c.cells = nil
}

// addLink counts the link between source token i and target token j of the worker's pair.
func (w *worker) addLink(t *trainer, d, i, j int, posterior float32) {
	word := w.pair[source][i]
	r := &t.table.rows[word]
	slot := r.slot(w.hashes[j])
	if r.cells[slot].target != w.pair[target][j] {
		return // pruned
	}
	count := uint32(posterior * one)
	if atomic.AddUint32(&t.counts.cells[(t.counts.start[word]+slot)*t.counts.directions+d], count) < count {
		w.carries = append(w.carries, carry{word, int32(slot), uint8(d)})
	}
}

func (w *worker) addNulls(t *trainer, d int) {
	for j, posterior := range w.null[d] {
		if posterior >= minCount {
			atomic.AddInt64(&t.counts.null[d][w.pair[1-d][j]], int64(posterior*one))
		}
	}
}

// countApart counts each direction's own posteriors.
func (w *worker) countApart(t *trainer) {
	for d := range 2 {
		n, m := len(w.pair[d]), len(w.pair[1-d])
		var distance, links float64
		for j := range m {
			for i, posterior := range w.link[d][j*n:][:n] {
				if posterior < minCount {
					continue
				}
				at := [2]int{i, j}
				w.addLink(t, d, at[d], at[1-d], posterior)
				offset := (i+1)*m - (j+1)*n
				distance += float64(posterior) * float64(max(offset, -offset))
				links += float64(posterior)
			}
		}
		w.distance[d] += int64(distance / float64(n*m) * one)
		w.links[d] += int64(links * one)
		w.addNulls(t, d)
	}
}

// countAgreed counts the product of the two posteriors (Liang, Taskar and Klein 2006, "Alignment by
// Agreement"), so that a link is reinforced only if both directions believe in it.
func (w *worker) countAgreed(t *trainer) {
	n, m := len(w.pair[source]), len(w.pair[target])
	other := w.link[reverse]
	for j := range m {
		for i, p := range w.link[forward][j*n:][:n] {
			if p *= other[i*m+j]; p >= minCount {
				w.addLink(t, forward, i, j, p)
			}
		}
	}
	w.addNulls(t, forward)
	w.addNulls(t, reverse)
}
