package lm

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/edsrzf/mmap-go"
)

// Build stores n-grams in the hashed layout. Beyond the model it needs next to no memory.
func Build(ctx context.Context, source NGrams) (*Model, error) {
	return build(ctx, source, source.Counts())
}

// build is Build with room for the given number of n-grams of each order.
func build(ctx context.Context, source NGrams, room []int) (*Model, error) {
	v := source.vocabulary()
	m, err := newHashed(v.clone(), room)
	if err != nil {
		return nil, err
	}
	for n := 1; n <= len(room); n++ {
		for b, err := range source.blocks(ctx, n) {
			if err == nil {
				err = m.add(ctx, b)
			}
			if err != nil {
				return nil, errors.Join(err, m.Close())
			}
		}
	}
	return m, nil
}

// newHashed returns an empty model with room for the given number of n-grams of each order.
func newHashed(v *vocabulary, room []int) (*Model, error) {
	shapes := make([]shape, len(room))
	for i, count := range room {
		nodes := hashedNodes(count)
		if i == 0 {
			nodes = v.len()
		}
		if uint64(nodes) > maxNodes {
			return nil, fmt.Errorf("%d %d-grams are over the limit of 3 billion", count, i+1)
		}
		shapes[i] = shape{Nodes: uint32(nodes), Prob: coding{Bits: 32}, Backoff: coding{Bits: 32}}
	}
	levels, fits := arrange(Hashed, shapes)
	if !fits {
		return nil, fmt.Errorf("too many n-grams for a vocabulary of %d words: prune the model", v.len())
	}
	m := &Model{layout: Hashed, vocab: v, levels: levels}
	for n := 1; n < len(levels); n++ {
		// Unlike the heap, a mapping reports a lack of memory as an error.
		data, err := mmap.MapRegion(nil, levels[n].dataSize(), mmap.COPY, mmap.ANON, 0)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("no memory for %d %d-grams: %w", room[n-1], n, err), m.Close())
		}
		preferHugePages(data)
		levels[n].data, m.mappings = data, append(m.mappings, data)
	}
	return m, nil
}

// A duplicateError gives the position in its block of an n-gram that the model already has.
type duplicateError int

func (duplicateError) Error() string { return "the n-gram is listed twice" }

// add inserts a block. Blocks must come in rising order, and fit the room that was asked for.
func (m *Model) add(ctx context.Context, b *block) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	n := b.order
	if n == 1 {
		for i, w := range b.words {
			m.setWeights(State{uint32(w), 1}, b.probs[i], b.backoffs[i])
		}
		m.levels[1].Count += uint32(b.len())
		return nil
	}
	var contexts, suffixes batch
	for start := 0; start < b.len(); start += batchSize {
		size := min(batchSize, b.len()-start)
		for !m.locate(n, b.words[start*n:(start+size)*n], &contexts, &suffixes) {
			if err := m.grow(ctx); err != nil {
				return err
			}
		}
		for i := range size {
			at := start + i
			node, isNew := m.insert(State{contexts.nodes[i], uint32(n - 1)}, b.words[at*n+n-1], suffixes.nodes[i])
			if !isNew {
				return duplicateError(at)
			}
			m.setWeights(State{node, uint32(n)}, b.probs[at], b.backoffs[at])
		}
	}
	return nil
}

// locate finds the nodes of the contexts and suffixes of a batch of n-grams, a word at a time so
// that their cache misses overlap. It fails if a level runs out of room.
func (m *Model) locate(n int, words []Word, contexts, suffixes *batch) (ok bool) {
	all := everyLane()
	lanes := all[:len(words)/n]
	for i := range lanes {
		contexts.nodes[i] = uint32(words[i*n])
	}
	extend := func(b *batch, length, column int) bool {
		for i := range lanes {
			b.words[i], b.found[i] = words[i*n+column], noNode
		}
		if length > 0 {
			m.levels[length+1].probeAll(b, lanes)
		}
		for i := range lanes {
			if b.found[i] == noNode {
				if b.found[i], ok = m.require(State{b.nodes[i], uint32(length)}, b.words[i]); !ok {
					return false
				}
			}
		}
		b.nodes = b.found
		return true
	}
	for length := 1; length < n-1; length++ {
		if !extend(contexts, length, length) {
			return false
		}
	}
	l := &m.levels[n]
	for i := range lanes {
		contexts.found[i] = l.home(l.hashKey(contexts.nodes[i], words[i*n+n-1]))
		suffixes.nodes[i] = m.levels[n-1].suffixOf(contexts.nodes[i])
	}
	l.prefetch(&contexts.found, lanes, bucketSize) // where they will be inserted
	return extend(suffixes, n-2, n-1)
}

// require returns the node of an n-gram that a longer one needs. Pruned and filtered ARPA files may
// lack it; it is then added with the probability that backing off gives, which changes no score.
func (m *Model) require(context State, w Word) (node uint32, ok bool) {
	if context.length == 0 {
		return uint32(w), true
	}
	if node := m.find(context, w); node != noNode {
		return node, true
	}
	below := &m.levels[context.length]
	suffix, ok := m.require(State{below.suffixOf(context.node), context.length - 1}, w)
	if !ok || m.levels[context.length+1].crowded() {
		return 0, false
	}
	node, _ = m.insert(context, w, suffix)
	prob := below.float(context.node, &below.backoff) + below.float(suffix, &below.prob)
	m.setWeights(State{node, context.length + 1}, prob, 0)
	return node, true
}

// crowded reports whether another n-gram would make the table slow.
func (l *level) crowded() bool { return l.Count+1 >= l.Nodes-l.Nodes/5 }

func (m *Model) insert(context State, w Word, suffix uint32) (node uint32, isNew bool) {
	below, l := &m.levels[context.length], &m.levels[context.length+1]
	node, isNew = l.claim(l.hashKey(context.node, w))
	l.set(node, l.suffix, uint64(suffix))
	below.set(context.node, below.extends, 1)
	return node, isNew
}

func (m *Model) setWeights(s State, prob, backoff float32) {
	l := &m.levels[s.length]
	l.set(s.node, l.prob.field, uint64(math.Float32bits(prob)))
	if backoff != 0 {
		l.set(s.node, l.backoff.field, uint64(math.Float32bits(backoff)))
		l.set(s.node, l.extends, 1)
	}
}

// grow moves the model to tables in which the crowded levels have more room.
func (m *Model) grow(ctx context.Context) error {
	room := make([]int, m.Order())
	for i := range room {
		l := &m.levels[i+1]
		if room[i] = int(l.Nodes) * 5 / 7; l.crowded() {
			room[i] = 2*room[i] + batchSize
		}
	}
	larger, err := build(ctx, m, room)
	if err != nil {
		return err
	}
	err = m.Close()
	*m = *larger
	return err
}
