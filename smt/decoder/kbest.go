package decoder

import "slices"

// kbest lists the paths of the graph lazily, best first (Huang and Chiang 2005, "Better k-best
// Parsing", algorithm 3). Each node keeps only the best path for each string of words, so the list is
// distinct and costs little more than one with repeats (Huang, Knight and Joshi 2006, "Statistical
// Syntax-Directed Translation with Extended Domain of Locality").
type kbest struct {
	listOf []int32 // by node: 1 + its index in lists, or 0
	lists  []*pathList
	used   int // of lists
	paths  []path
	seen   index // hashes of a node and a string
}

// A path is an arc after the path of a given rank to the arc's start.
type path struct {
	arc   arc
	rank  int
	score float32
	hash  uint64 // of the words
}

// A pathList holds the paths to one node.
type pathList struct {
	found    []int // in kbest.paths, best first
	frontier queue
	last     int // the path whose successor has yet to join the frontier, or none
}

// path returns the path of a given rank to a node, if there are so many.
func (d *Decoder) path(node int32, rank int) (path, bool) {
	if node == 0 {
		return path{}, rank == 0
	}
	k, list := &d.kbest, d.listOf(node)
	for len(list.found) <= rank {
		if list.last != none {
			last := k.paths[list.last]
			if before, ok := d.path(last.arc.from, last.rank+1); ok {
				k.offer(list, path{arc: last.arc, rank: last.rank + 1, score: last.arc.score + (before.score - d.graph.nodes[last.arc.from].score)})
			}
			list.last = none
		}
		if len(list.frontier) == 0 {
			return path{}, false
		}
		list.last = list.frontier.pop()
		next := k.paths[list.last]
		before, _ := d.path(next.arc.from, next.rank)
		hash := before.hash
		for _, word := range d.sentence.choices[next.arc.choice].options[next.arc.option].Target {
			hash = mix(hash, uint64(word))
		}
		k.paths[list.last].hash = hash
		if _, added := k.seen.add(mix(hash, uint64(node)), 0); added {
			list.found = append(list.found, list.last)
		}
	}
	return k.paths[list.found[rank]], true
}

// listOf returns a node's list, which starts with the best path through each of its arcs.
func (d *Decoder) listOf(node int32) *pathList {
	k := &d.kbest
	if id := k.listOf[node]; id > 0 {
		return k.lists[id-1]
	}
	if k.used == len(k.lists) {
		k.lists = append(k.lists, new(pathList))
	}
	list := k.lists[k.used]
	k.used++
	k.listOf[node] = int32(k.used)
	list.found, list.frontier, list.last = list.found[:0], list.frontier[:0], none
	for a := range d.graph.arcsTo(int(node)) {
		k.offer(list, path{arc: a, score: a.score})
	}
	return list
}

func (k *kbest) offer(list *pathList, p path) {
	list.frontier.push(p.score, len(k.paths))
	k.paths = append(k.paths, p)
}

// derivations returns up to n of the best distinct translations in the graph.
func (d *Decoder) derivations(n int) []Derivation {
	k, goal := &d.kbest, int32(len(d.graph.nodes)-1)
	k.listOf, k.used, k.paths = resized(k.listOf, len(d.graph.nodes)), 0, k.paths[:0]
	k.seen.reset()
	var list []Derivation
	var arcs []arc
	for rank := range n {
		whole, ok := d.path(goal, rank)
		if !ok {
			break
		}
		arcs = arcs[:0]
		for p, node := whole, goal; node != 0; p, _ = d.path(node, p.rank) {
			arcs, node = append(arcs, p.arc), p.arc.from
		}
		slices.Reverse(arcs)
		list = append(list, d.replay(arcs, whole.score))
	}
	return list
}

// replay takes the steps of a path again to find its words and values, which the search does not keep.
func (d *Decoder) replay(arcs []arc, score float32) Derivation {
	out := Derivation{
		Words: make([]string, 0, len(d.sentence.words)*5/4), Spans: make([]Span, 0, len(arcs)),
		Values: make([]float32, len(d.scores.weights)), Score: score,
	}
	states := slices.Clone(d.graph.states[:len(d.contextual)])
	step := &d.step
	*step = Step{}
	for i, a := range arcs {
		choice := &d.sentence.choices[a.choice]
		step.PreviousEnd, step.Final = step.End, i == len(arcs)-1
		step.Before, step.Covered = step.Covered, step.Covered.with(choice.Span)
		step.Option, step.Span = &choice.options[a.option], choice.Span
		for _, v := range d.valuesOf(step.Option) {
			out.Values[v.term] += v.value
		}
		d.scores.values = out.Values
		d.extend(states, states)
		out.Spans, out.Words = append(out.Spans, choice.Span), d.appendTarget(out.Words, step.Option)
		if step.Unknown != "" {
			out.Copied++
		}
	}
	d.scores.values = nil
	return out
}
