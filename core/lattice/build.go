package lattice

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Builder collects arcs between nodes that are numbered in any order. Its memory follows the highest
// number. The zero value is empty.
type Builder struct{ arcs []Arc }

// Add adds an arc, and keeps its tokens.
func (b *Builder) Add(from, to int, tokens []string, score float64) {
	b.arcs = append(b.arcs, Arc{from, to, tokens, score})
}

// Build returns the lattice of the paths from start to end, with its nodes numbered anew, and empties
// the builder. A negative node, a score that is not finite and a cycle on the way are errors.
func (b *Builder) Build(start, end int) (*Lattice, error) {
	arcs, nodes := b.arcs, max(start, end)+1
	b.arcs = b.arcs[:0]
	if min(start, end) < 0 {
		return nil, errors.New("a lattice's start and end cannot be negative")
	}
	for _, a := range arcs {
		if min(a.From, a.To) < 0 || math.IsNaN(a.Score) || math.IsInf(a.Score, 0) {
			return nil, fmt.Errorf("a lattice cannot have an arc from node %d to node %d with the score %g", a.From, a.To, a.Score)
		}
		nodes = max(nodes, a.From+1, a.To+1)
	}
	raw := grouped(arcs, nodes)
	order, ok := raw.postorder(start, end)
	if !ok {
		return nil, errors.New("the lattice has a cycle")
	}
	slices.Reverse(order)
	return raw.renumbered(order), nil
}

// grouped copies arcs into the order of the nodes that they leave.
func grouped(arcs []Arc, nodes int) *Lattice {
	first := make([]int, nodes+2)
	for _, a := range arcs {
		first[a.From+2]++
	}
	for i := 2; i < len(first); i++ {
		first[i] += first[i-1]
	}
	sorted := make([]Arc, len(arcs))
	for _, a := range arcs {
		sorted[first[a.From+1]] = a
		first[a.From+1]++
	}
	return &Lattice{sorted, first[:nodes+1]}
}

// postorder lists the nodes between start and end, each after all that it leads to, unless it meets a cycle.
func (l *Lattice) postorder(start, end int) (order []int, ok bool) {
	const unseen, open, dead, live = 0, 1, 2, 3
	marks, next := make([]byte, l.Nodes()), slices.Clone(l.first)
	for stack := []int{start}; len(stack) > 0; {
		node := stack[len(stack)-1]
		marks[node] = open
		if next[node] < l.first[node+1] {
			switch to := l.arcs[next[node]].To; marks[to] {
			case open:
				return nil, false
			case unseen:
				stack = append(stack, to)
			}
			next[node]++
			continue
		}
		stack, marks[node] = stack[:len(stack)-1], dead
		if node == end || slices.ContainsFunc(l.From(node), func(a Arc) bool { return marks[a.To] == live }) {
			order, marks[node] = append(order, node), live
		}
	}
	return order, true
}

// renumbered keeps the given nodes, in that order, and the arcs among them.
func (l *Lattice) renumbered(order []int) *Lattice {
	number := slices.Repeat([]int{-1}, l.Nodes())
	for i, node := range order {
		number[node] = i
	}
	out := &Lattice{first: make([]int, 1, len(order)+1)}
	for i, node := range order {
		for _, a := range l.From(node) {
			if number[a.To] >= 0 {
				out.arcs = append(out.arcs, Arc{i, number[a.To], a.Tokens, a.Score})
			}
		}
		out.first = append(out.first, len(out.arcs))
	}
	return out
}
