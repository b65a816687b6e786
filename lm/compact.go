package lm

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// In the compact layout a level is sorted by context and then by word, so that a node's children
// are a range of the next level: a trie. Fields take no more bits than their values need, and no
// value is rounded.

// groupSize is the number of nodes whose ranges are stored as distances from one start.
const groupSize = 16

func groupsSize(nodes uint32) int { return 4 * (int(nodes)/groupSize + 1) }

func (l *level) firstChild(node uint32) uint32 {
	return le.Uint32(l.groups[node/groupSize*4:]) + uint32(l.get(node, l.child))
}

// children returns the nodes of the next level whose context is node.
func (l *level) children(node uint32, next *level) (first, end uint32) {
	end = min(l.firstChild(node+1), next.Count)
	return min(l.firstChild(node), end), end
}

// search returns the node of w among those from first to end, or noNode.
func (l *level) search(first, end uint32, w Word) uint32 {
	for n := end - first; n > 1; n -= n / 2 {
		first = l.narrow(first, n, w)
	}
	return l.confirm(first, end-first, w)
}

// searchAll is search for some lanes of a batch, in step, among the children of nodes of below.
func (l *level) searchAll(b *batch, lanes []lane, below *level) {
	var wide laneList
	var middles [batchSize]uint32
	var count uint64
	for _, i := range lanes {
		first, end := below.children(b.nodes[i], l)
		b.found[i], b.sizes[i], middles[i] = first, end-first, first+(end-first)/2
		wide[lane(count)] = i
		count += one(end-first > 1)
	}
	l.prefetch(&middles, lanes, 1)
	for count > 0 {
		searching := wide[:count]
		count = 0
		for _, i := range searching {
			first, size := l.narrow(b.found[i], b.sizes[i], b.words[i]), b.sizes[i]-b.sizes[i]/2
			b.found[i], b.sizes[i], middles[i] = first, size, first+size/2
			wide[lane(count)] = i
			count += one(size > 1)
		}
		l.prefetch(&middles, wide[:count], 1)
	}
	for _, i := range lanes {
		b.found[i] = l.confirm(b.found[i], b.sizes[i], b.words[i])
	}
}

// confirm ends a search: it returns node if it holds w and its range is not empty, or else noNode.
func (l *level) confirm(node, size uint32, w Word) uint32 {
	return node | -uint32(one(l.get(node, l.key) != uint64(w))|one(size == 0))
}

// narrow is a step of binary search: if w is among the n nodes from first, it is among the n-n/2
// nodes from the result. It does not branch.
func (l *level) narrow(first, n uint32, w Word) uint32 {
	return first + n/2&uint32(int64(l.get(first+n/2, l.key)-uint64(w)-1)>>63)
}

// parent is the inverse of children.
func (l *level) parent(child uint32) uint32 {
	return uint32(sort.Search(int(l.Nodes)-1, func(i int) bool { return l.firstChild(uint32(i)+1) > child }))
}

// A sortedLevel says where the nodes of a level go in the compact layout.
type sortedLevel struct {
	nodes []uint32 // the old nodes in their new order
	ranks []uint32 // the new node of each old one
	first []uint32 // by new node of the level below, where its children start; then the last end
}

// sortLevel orders level n by the new nodes of its contexts, and then by word.
func (m *Model) sortLevel(n int, below sortedLevel) sortedLevel {
	l := &m.levels[n]
	s := sortedLevel{make([]uint32, l.Count), make([]uint32, l.Nodes), make([]uint32, len(below.nodes)+2)}
	if n == 1 {
		for w := range l.Count {
			s.nodes[w], s.ranks[w] = w, w
		}
		return s
	}
	for node := range m.nodes(n) {
		s.ranks[node] = below.ranks[m.contextOf(n, node)]
		s.first[s.ranks[node]+2]++
	}
	for i := 1; i < len(s.first); i++ {
		s.first[i] += s.first[i-1]
	}
	pairs := make([]uint64, l.Count) // word, old node
	for node := range m.nodes(n) {
		next := &s.first[s.ranks[node]+1]
		pairs[*next] = uint64(m.lastWord(n, node))<<32 | uint64(node)
		*next++
	}
	s.first = s.first[:len(below.nodes)+1]
	for i := range below.nodes {
		slices.Sort(pairs[s.first[i]:s.first[i+1]])
	}
	for rank, pair := range pairs {
		s.nodes[rank], s.ranks[uint32(pair)] = uint32(pair), uint32(rank)
	}
	return s
}

// encode returns the codes of a column's values at the given nodes, in whichever coding is smaller.
func (l *level) encode(c *column, nodes []uint32) (_ coding, book []byte, codes []uint32) {
	if len(nodes) == 0 {
		return coding{}, nil, nil
	}
	byValue := make([]uint64, len(nodes)) // the float's bits, position
	for i, node := range nodes {
		byValue[i] = uint64(math.Float32bits(l.float(node, c)))<<32 | uint64(i)
	}
	byValue, _ = sortHigh(byValue, nil)
	base := uint32(byValue[0] >> 32)
	codes = make([]uint32, len(nodes))
	for i, pair := range byValue {
		if i == 0 || pair>>32 != byValue[i-1]>>32 {
			book = le.AppendUint32(book, uint32(pair>>32))
		}
		codes[uint32(pair)] = uint32(len(book)/4 - 1)
	}
	size := uint32(len(book) / 4)
	plainBits := bits.Len32(uint32(byValue[len(nodes)-1]>>32) - base)
	if indexBits(size)*len(nodes)+8*len(book) < plainBits*len(nodes) {
		return coding{Bits: uint32(indexBits(size)), Book: size}, book, codes
	}
	for _, pair := range byValue {
		codes[uint32(pair)] = uint32(pair>>32) - base
	}
	return coding{Bits: uint32(plainBits), Base: base}, nil, codes
}

// Compact returns a model with the same words and scores in the compact layout.
// It shares no memory with m, and its states are its own.
func (m *Model) Compact(ctx context.Context) (*Model, error) {
	order := m.Order()
	shapes := make([]shape, order)
	for i, count := range m.Counts() {
		shapes[i] = shape{Count: uint32(count), Nodes: max(uint32(count), 1)}
	}
	out := &Model{layout: Compact, levels: make([]level, 1, order+1),
		vocab: m.vocab.clone()}
	var below, above sortedLevel
	sorted := m.sortLevel(1, below)
	for n := 1; n <= order; n++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		old, s := &m.levels[n], &shapes[n-1]
		var probBook, backoffBook []byte
		var probs, backoffs []uint32
		s.Prob, probBook, probs = old.encode(&old.prob, sorted.nodes)
		s.Backoff, backoffBook, backoffs = old.encode(&old.backoff, sorted.nodes)
		if above = (sortedLevel{}); n < order {
			above = m.sortLevel(n+1, sorted)
		}
		for node, first := range above.first {
			s.ChildBits = max(s.ChildBits, uint32(bits.Len32(first-above.first[node/groupSize*groupSize])))
		}

		levels, _ := arrange(Compact, shapes)
		l := levels[n]
		l.data, l.prob.book, l.backoff.book = make([]byte, l.dataSize()), probBook, backoffBook
		for rank, node := range sorted.nodes {
			at := uint32(rank)
			l.set(at, l.key, uint64(m.lastWord(n, node)))
			if n > 2 {
				l.set(at, l.suffix, uint64(below.ranks[old.suffixOf(node)]))
			}
			l.set(at, l.extends, old.get(node, old.extends))
			l.set(at, l.prob.field, uint64(probs[rank]))
			l.set(at, l.backoff.field, uint64(backoffs[rank]))
		}
		for node, first := range above.first {
			if node%groupSize == 0 {
				l.groups = le.AppendUint32(l.groups, first)
			}
			l.set(uint32(node), l.child, uint64(first-above.first[node/groupSize*groupSize]))
		}
		out.levels = append(out.levels, l)
		below, sorted = sorted, above
	}
	return out, nil
}
