package lm

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
)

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

// prefetched yields nodes a batch at a time, with the position of the first, and prefetches their records.
func (l *level) prefetched(nodes []uint32) iter.Seq2[int, []uint32] {
	return func(yield func(int, []uint32) bool) {
		var some [batchSize]uint32
		all := everyLane()
		for start := 0; start < len(nodes); start += batchSize {
			size := copy(some[:], nodes[start:])
			if l.prefetch(&some, all[:size], 1); !yield(start, some[:size]) {
				return
			}
		}
	}
}

// encode returns the codes of a column's values at the given nodes, in whichever coding is smaller.
func (l *level) encode(c *column, nodes []uint32) (_ coding, book []byte, codes []uint32) {
	if len(nodes) == 0 {
		return coding{}, nil, nil
	}
	byValue := make([]uint64, len(nodes)) // the float's bits, position
	for start, some := range l.prefetched(nodes) {
		for i, node := range some {
			byValue[start+i] = uint64(math.Float32bits(l.float(node, c)))<<32 | uint64(start+i)
		}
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
		old, s := &m.levels[n], &shapes[n-1]
		var probBook, backoffBook []byte
		var probs, backoffs []uint32
		above = sortedLevel{}
		jobs := []func(){
			func() { s.Prob, probBook, probs = old.encode(&old.prob, sorted.nodes) },
			func() { above = m.sortLevel(n+1, sorted) },
			func() { s.Backoff, backoffBook, backoffs = old.encode(&old.backoff, sorted.nodes) },
		}
		if n == order {
			jobs = jobs[:1]
		}
		if err := parallel.For(ctx, 0, len(jobs), func(_, i int) error { jobs[i](); return nil }); err != nil {
			return nil, err
		}
		for node, first := range above.first {
			s.ChildBits = max(s.ChildBits, uint32(bits.Len32(first-above.first[node/groupSize*groupSize])))
		}

		levels, _ := arrange(Compact, shapes)
		l := levels[n]
		l.data, l.prob.book, l.backoff.book = make([]byte, l.dataSize()), probBook, backoffBook
		for start, some := range old.prefetched(sorted.nodes) {
			var words, suffixes, extends [batchSize]uint32
			for i, node := range some {
				words[i], suffixes[i], extends[i] = uint32(m.lastWord(n, node)), old.suffixOf(node), uint32(old.get(node, old.extends))
			}
			if n > 1 {
				for i := range some {
					suffixes[i] = below.ranks[suffixes[i]]
				}
			}
			l.setAll(start, l.key, words[:len(some)])
			l.setAll(start, l.suffix, suffixes[:len(some)])
			l.setAll(start, l.extends, extends[:len(some)])
		}
		l.setAll(0, l.prob.field, probs)
		l.setAll(0, l.backoff.field, backoffs)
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

// setAll sets a field of the nodes from first on.
func (l *level) setAll(first int, f field, values []uint32) {
	for i, value := range values {
		l.set(uint32(first+i), f, uint64(value))
	}
}
