// Package lattice holds acyclic word lattices, such as the search graph of a phrase-based decoder
// (Ueffing et al., "Generation of Word Graphs in Statistical Machine Translation", 2002).
// Scores are natural logarithms: higher is better, and a path scores the sum of its arcs.
package lattice

import (
	"iter"
	"math"
	"slices"
)

// Arc leads from a node to a later one.
type Arc struct {
	From, To int
	Tokens   []string // any number, also none; shared, so never changed
	Score    float64
}

// Lattice has the nodes 0, where every path starts, to End, where every path ends. Each arc lies on
// such a path. The zero value has no path.
type Lattice struct {
	arcs  []Arc // by From
	first []int // of each node, its first arc; then len(arcs)
}

// Path is a way through a lattice.
type Path struct {
	Tokens []string
	Score  float64
}

// Nodes is the number of nodes, which is 0 if there is no path.
func (l *Lattice) Nodes() int { return max(0, len(l.first)-1) }

// End is the last node.
func (l *Lattice) End() int { return l.Nodes() - 1 }

// Arcs returns every arc, in the order of the nodes that they leave. The caller must not change them.
func (l *Lattice) Arcs() []Arc { return l.arcs }

// From returns the arcs that leave a node, in the order in which they were added.
func (l *Lattice) From(node int) []Arc { return l.arcs[l.first[node]:l.first[node+1]] }

// Forward returns the best score from the start to each node.
func (l *Lattice) Forward() []float64 {
	best := l.unreached(0)
	for _, a := range l.arcs {
		best[a.To] = max(best[a.To], best[a.From]+a.Score)
	}
	return best
}

// Backward returns the best score from each node to the end.
func (l *Lattice) Backward() []float64 {
	best := l.unreached(l.End())
	for _, a := range slices.Backward(l.arcs) {
		best[a.From] = max(best[a.From], a.Score+best[a.To])
	}
	return best
}

func (l *Lattice) unreached(origin int) []float64 {
	best := slices.Repeat([]float64{math.Inf(-1)}, l.Nodes())
	if len(best) > 0 {
		best[origin] = 0
	}
	return best
}

// bestArcs returns the indices of the best path's arcs. The earlier arc wins a tie.
func (l *Lattice) bestArcs(backward []float64) (arcs []int) {
	for node := 0; node < l.End(); {
		at := l.first[node] + slices.IndexFunc(l.From(node), func(a Arc) bool { return a.Score+backward[a.To] == backward[node] })
		arcs, node = append(arcs, at), l.arcs[at].To
	}
	return arcs
}

// Best returns the path with the highest score, if there is a path.
func (l *Lattice) Best() (p Path, ok bool) {
	for _, at := range l.bestArcs(l.Backward()) {
		p.Tokens, p.Score = append(p.Tokens, l.arcs[at].Tokens...), p.Score+l.arcs[at].Score
	}
	return p, l.Nodes() > 0
}

// Paths yields every path, of which there may be exponentially many. Several may have the same tokens.
func (l *Lattice) Paths() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		var walk func(node int, tokens []string, score float64) bool
		walk = func(node int, tokens []string, score float64) bool {
			if node == l.End() {
				return yield(Path{slices.Clone(tokens), score})
			}
			for _, a := range l.From(node) {
				if !walk(a.To, append(tokens, a.Tokens...), score+a.Score) {
					return false
				}
			}
			return true
		}
		if l.Nodes() > 0 {
			walk(0, nil, 0)
		}
	}
}
