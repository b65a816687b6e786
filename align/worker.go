package align

// worker is one thread of the E-step: its buffers, and its share of the counts that are few.
type worker struct {
	grid
	counts          *counts
	pending         pending
	jumps           [2][]jumpCounts
	distance, links [2]int64 // of the diagonal model: expected distance from the diagonal, and links
}

// countApart counts each direction's own posteriors.
func (w *worker) countApart() {
	for d := range 2 {
		n, m := len(w.pair[d]), len(w.pair[1-d])
		var distance, links float32
		for j := range m {
			for i, posterior := range w.link[d][j*n:][:n] {
				if posterior < minCount {
					continue
				}
				if d == forward {
					w.addLink(d, i, j, posterior)
				} else {
					w.addLink(d, j, i, posterior)
				}
				offset := (i+1)*m - (j+1)*n
				distance += posterior * float32(max(offset, -offset))
				links += posterior
			}
		}
		w.distance[d] += int64(distance / float32(n*m) * one)
		w.links[d] += int64(links * one)
	}
	w.addNulls()
}

// countAgreed counts the product of the two posteriors (Liang, Taskar and Klein 2006, "Alignment by
// Agreement"), so that a link is reinforced only if both directions believe in it.
func (w *worker) countAgreed() {
	n, m := len(w.pair[source]), len(w.pair[target])
	other := w.link[forward]
	for i := range n {
		for j, p := range w.link[reverse][i*m:][:m] {
			if p *= other[j*n+i]; p >= minCount {
				w.addLink(forward, i, j, p)
			}
		}
	}
	w.addNulls()
}

// addLink counts the link between source token i and target token j, unless their cell was dropped.
func (w *worker) addLink(d, i, j int, posterior float32) {
	if c, slot := w.counts, int(w.slots[i*len(w.pair[target])+j]); slot >= 0 {
		c.add(&w.pending, c.start[w.pair[source][i]]+slot*c.directions+d, posterior)
	}
}

func (w *worker) addNulls() {
	for d, null := range w.null {
		for j, posterior := range null {
			if posterior >= minCount {
				w.counts.add(&w.pending, w.counts.nullStart[d]+int(w.pair[1-d][j]), posterior)
			}
		}
	}
}
