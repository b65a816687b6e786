package lattice

// Determinisation on demand (Mohri, "Finite-State Transducers in Language and Speech Processing", 1997).

import (
	"math"
	"slices"
)

// Prefix stands for all the paths that start with the same tokens.
type Prefix struct {
	Token string  // the last of them
	Best  float64 // the highest score of those paths, to their ends
	Left  int     // tokens that follow on the path with that score

	threads []thread
}

// thread is a way through the lattice that has read a prefix and stands within an arc, or at its end.
type thread struct {
	rest  []string // of the arc
	to    int
	score float64 // with all of the arc
}

// Walker reads a lattice token by token, so that each sequence of tokens is met once, with the score of
// its best path. It is not safe for concurrent use.
type Walker struct {
	lattice  *Lattice
	backward []float64
	left     []int    // tokens on the best way from each node to the end
	reached  []thread // at nodes, the last node first
	places   map[string]int
}

// Walk returns a walker and the empty prefix.
func (l *Lattice) Walk() (*Walker, Prefix) {
	w := &Walker{lattice: l, backward: l.Backward(), places: map[string]int{}}
	if l.Nodes() == 0 {
		return w, Prefix{Best: math.Inf(-1)}
	}
	w.left = make([]int, l.Nodes())
	for _, a := range slices.Backward(l.arcs) {
		if a.Score+w.backward[a.To] == w.backward[a.From] {
			w.left[a.From] = len(a.Tokens) + w.left[a.To]
		}
	}
	return w, Prefix{Best: w.backward[0], Left: w.left[0], threads: []thread{{}}}
}

// Next appends to dst the prefixes that are one token longer than p. It also returns the score of the
// best path that has just p's tokens, or minus infinity if there is none.
func (w *Walker) Next(dst []Prefix, p Prefix) (longer []Prefix, whole float64) {
	clear(w.places)
	follow := func(t thread) {
		if len(t.rest) == 0 {
			w.reach(t)
			return
		}
		at, ok := w.places[t.rest[0]]
		if !ok {
			at, dst = len(dst), append(dst, Prefix{Token: t.rest[0], Best: math.Inf(-1)})
			w.places[t.rest[0]] = at
		}
		next := &dst[at]
		if score := t.score + w.backward[t.to]; score > next.Best {
			next.Best, next.Left = score, len(t.rest)-1+w.left[t.to]
		}
		next.threads = append(next.threads, thread{t.rest[1:], t.to, t.score})
	}
	for _, t := range p.threads {
		follow(t)
	}
	for whole = math.Inf(-1); len(w.reached) > 0; {
		t := w.reached[len(w.reached)-1]
		if w.reached = w.reached[:len(w.reached)-1]; t.to == w.lattice.End() {
			whole = t.score
		}
		for _, a := range w.lattice.From(t.to) {
			follow(thread{a.Tokens, a.To, t.score + a.Score})
		}
	}
	return dst, whole
}

// reach keeps the best way to each node.
func (w *Walker) reach(t thread) {
	at, found := slices.BinarySearchFunc(w.reached, t.to, func(t thread, node int) int { return node - t.to })
	if found {
		w.reached[at].score = max(w.reached[at].score, t.score)
	} else {
		w.reached = slices.Insert(w.reached, at, t)
	}
}
