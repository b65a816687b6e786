package decoder

import (
	"iter"
	"slices"
)

const none = -1

// A graph holds the hypotheses of a sentence. Node 0 is the empty translation, every arc leads to a
// later node, and the last node is where all complete translations end.
type graph struct {
	nodes  []node
	states []State // by node, then by contextual feature
	arcs   []arc   // those that lost a recombination
	order  []int32 // the nodes of each finished stack: by group, the best first
}

// An arc reaches a node by adding an option to the translation of another.
type arc struct {
	score          float32 // of the best translation that ends with this arc
	from           int32
	choice, option int32
	next           int32 // another way to the same node, in graph.arcs
}

// arcsTo yields the arcs that end in a node, the best one first.
func (g *graph) arcsTo(node int) iter.Seq[arc] {
	return func(yield func(arc) bool) {
		for a := g.nodes[node].arc; yield(a) && a.next != none; {
			a = g.arcs[a.next]
		}
	}
}

// A node is a hypothesis: the best of all partial translations that have the same future.
type node struct {
	arc
	estimate float32 // by the features
	group    int32
}

// A stack gathers the hypotheses that cover the same number of words.
type stack struct {
	first    int // its nodes are those from here on
	groups   []group
	groupIDs index
	nodeIDs  index
	worst    queue // for pruning
}

// A group is the hypotheses of a stack that allow the same steps.
type group struct {
	covered     Coverage
	future      float32 // of the words that are left
	end         int     // of the last span
	first, size int     // in graph.order
}

func (s *stack) reset(first int) {
	s.first, s.groups = first, s.groups[:0]
	s.groupIDs.reset()
	s.nodeIDs.reset()
}

// groupOf finds or makes a group. Within a stack, the window determines the gap.
func (s *stack) groupOf(covered Coverage, end int, future float32) int32 {
	id, added := s.groupIDs.add(covered.window<<16|uint64(end), int32(len(s.groups)))
	if added {
		s.groups = append(s.groups, group{covered: covered, future: future, end: end})
	}
	return id
}

// add puts a hypothesis on the stack, or recombines it with the one that has its group and states.
// A 64-bit hash stands for those. All complete translations recombine. It reports whether the node is new.
func (d *Decoder) add(n node, states []State) bool {
	g := &d.graph
	var hash uint64
	if !d.step.Final {
		hash = uint64(n.group)
		for _, state := range states {
			hash = mix(hash, uint64(state))
		}
	}
	id, added := d.stack.nodeIDs.add(hash, int32(len(g.nodes)))
	if added {
		g.nodes, g.states = append(g.nodes, n), append(g.states, states...)
		d.stack.groups[n.group].size++
		return true
	}
	winner, loser := &g.nodes[id].arc, n.arc
	others := winner.next
	if loser.score > winner.score {
		*winner, loser = loser, *winner
	}
	if d.keepArcs {
		loser.next, winner.next = others, int32(len(g.arcs))
		g.arcs = append(g.arcs, loser)
	}
	return false
}

// prune takes the worst nodes of the stack out of their groups, until no more than the stack size are left.
func (d *Decoder) prune() {
	s, nodes := &d.stack, d.graph.nodes[d.stack.first:]
	if len(nodes) <= d.search.StackSize {
		return
	}
	s.worst = s.worst[:0]
	for i := range nodes {
		s.worst.push(-nodes[i].rank()-s.groups[nodes[i].group].future, i)
	}
	for len(s.worst) > d.search.StackSize {
		n := &nodes[s.worst.pop()]
		s.groups[n.group].size--
		n.group = none
	}
}

// sortStack appends the nodes of the stack to graph.order. They were made nearly best first,
// which suits an insertion sort.
func (d *Decoder) sortStack() {
	g, groups := &d.graph, d.stack.groups
	end := len(g.order)
	for i := range groups {
		groups[i].first, groups[i].size, end = end, 0, end+groups[i].size
	}
	g.order = slices.Grow(g.order, end-len(g.order))[:end]
	for id := d.stack.first; id < len(g.nodes); id++ {
		n := &g.nodes[id]
		if n.group == none {
			continue
		}
		group := &groups[n.group]
		order, i := g.order[group.first:], group.size
		for ; i > 0 && g.nodes[order[i-1]].rank() < n.rank(); i-- {
			order[i] = order[i-1]
		}
		order[i] = int32(id)
		group.size++
	}
}

func (n *node) rank() float32 { return n.score + n.estimate }

// expand finishes the stack of hypotheses that cover so many words, and makes a cube of each group
// with each span that it may translate next. A step may not jump further than the distortion limit,
// and one that leaves a gap may neither end so far beyond it that the jump back would, nor reach a wall.
func (d *Decoder) expand(covered int) {
	d.prune()
	d.sortStack()
	s, limit := &d.sentence, d.search.DistortionLimit
	for _, g := range d.stack.groups {
		if g.size == 0 {
			continue
		}
		gap := g.covered.gap
		reach := min(gap+limit, s.walls[gap])
		for start := max(gap, g.end-limit); start <= min(g.end+limit, max(gap, reach-1)); start++ {
			for i := s.starts[start]; i < s.starts[start+1]; i++ {
				span := s.choices[i].Span
				taken := g.covered.window >> uint(start-gap) & (1<<uint(span.End-start) - 1)
				if taken != 0 || start > gap && span.End > reach {
					break
				}
				after := g.covered.with(span)
				pending := d.cubes.leadingTo(covered + span.End - start)
				*pending = append(*pending, cube{
					before: g.covered, covered: after, future: d.future.of(after), choice: int32(i), group: none,
					first: int32(g.first), size: int32(g.size), previousEnd: int32(g.end),
				})
			}
		}
	}
}
