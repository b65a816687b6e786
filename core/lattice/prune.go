package lattice

// Forward-backward pruning (Sixtus and Ortmanns, "High Quality Word Graphs Using Forward-Backward Pruning", 1999).

import "slices"

// Prune keeps the arcs that lie on a path within threshold of the best. If maxArcs is above 0, it keeps
// no more than that many, those of the best paths. The best path always stays whole.
func (l *Lattice) Prune(threshold float64, maxArcs int) *Lattice {
	if l.Nodes() == 0 {
		return l
	}
	const rounding = 1e-9 // the arcs of one path must share a fate, though their sums run in different orders
	forward, backward := l.Forward(), l.Backward()
	losses := make([]float64, len(l.arcs))
	for i, a := range l.arcs {
		losses[i] = max(0, backward[0]-(forward[a.From]+a.Score+backward[a.To]))
	}
	best := l.bestArcs(backward)
	for _, at := range best {
		losses[at] = -1
	}
	if threshold += rounding; maxArcs > 0 && maxArcs < len(losses) {
		sorted := slices.Clone(losses)
		slices.Sort(sorted)
		threshold = min(threshold, sorted[maxArcs]-rounding)
	}
	var kept []Arc
	for i, a := range l.arcs {
		if losses[i] < 0 || losses[i] <= threshold {
			kept = append(kept, a)
		}
	}
	raw := grouped(kept, l.Nodes())
	order, _ := raw.postorder(0, l.End())
	slices.Sort(order)
	return raw.renumbered(order)
}
