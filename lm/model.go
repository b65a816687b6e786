package lm

import (
	"context"
	"errors"
	"iter"

	"github.com/edsrzf/mmap-go"
)

// A Layout is a way to store a model. Every layout gives the same scores.
type Layout uint32

// The layouts.
const (
	Hashed  Layout = iota // the fastest
	Compact               // about half the size
)

// A Model is a back-off n-gram model. It is safe for concurrent use until it is closed.
type Model struct {
	layout   Layout
	vocab    *vocabulary
	levels   []level // by order; the first is empty
	mappings []mmap.MMap
	verify   func() error // set if the model is from a binary file
}

// A State is the part of a history that can affect later scores: its longest suffix that has a
// back-off weight or starts a longer n-gram (Heafield 2011, "KenLM: faster and smaller language
// model queries", section 4.1). Hypotheses with equal states may be recombined.
//
// A State takes 8 bytes at any order, and belongs to the model that returned it.
// The zero value is the empty history.
type State struct{ node, length uint32 }

// Len returns the number of words that the state remembers.
func (s State) Len() int { return int(s.length) }

// Key returns a number that no other state of the model has.
func (s State) Key() uint64 { return uint64(s.length)<<32 | uint64(s.node) }

// StateOf is the inverse of [State.Key], whose values are below 2^40.
func StateOf(key uint64) State { return State{uint32(key), uint32(key >> 32)} }

// Order returns the length of the longest n-grams.
func (m *Model) Order() int { return len(m.levels) - 1 }

// Layout says how the model is stored.
func (m *Model) Layout() Layout { return m.layout }

// Counts returns the number of n-grams of each order, starting with unigrams.
func (m *Model) Counts() []int {
	counts := make([]int, m.Order())
	for i := range counts {
		counts[i] = int(m.levels[i+1].Count)
	}
	return counts
}

// Word returns the number of a token, or Unknown.
func (m *Model) Word(token string) Word { return m.vocab.find(token) }

// WordBytes is Word for a token held as bytes.
func (m *Model) WordBytes(token []byte) Word { return m.vocab.findBytes(token) }

// Token is the inverse of Word. It spells the markers as ARPA files do.
func (m *Model) Token(w Word) string { return string(m.vocab.spelling(w)) }

// BeginState returns the state at the start of a sentence.
func (m *Model) BeginState() State { return m.minimal(State{uint32(Begin), 1}) }

// NullState returns the state that remembers nothing.
func (m *Model) NullState() State { return State{} }

// Score returns log10 p(w | s) and the state after w. Score End to finish a sentence.
// It does not allocate.
func (m *Model) Score(s State, w Word) (float32, State) {
	var score float32
	match := State{uint32(w), 1}
	for s.length > 0 {
		if node := m.find(s, w); node != noNode {
			match = State{node, s.length + 1}
			break
		}
		l := &m.levels[s.length]
		score += l.float(s.node, &l.backoff)
		s = State{l.suffixOf(s.node), s.length - 1}
	}
	l := &m.levels[match.length]
	return score + l.float(match.node, &l.prob), m.minimal(match)
}

// find returns the node of the n-gram made of a context, which is not empty, and a word; or noNode.
func (m *Model) find(context State, w Word) uint32 {
	l := &m.levels[context.length+1]
	if m.layout == Hashed {
		key := l.hashKey(context.node, w)
		return l.probe(key, l.home(key))
	}
	first, end := m.levels[context.length].children(context.node, l)
	return l.search(first, end, w)
}

// minimal drops the words of an n-gram that cannot affect later scores.
func (m *Model) minimal(s State) State {
	for s.length > 0 {
		l := &m.levels[s.length]
		if l.get(s.node, l.extends) != 0 {
			break
		}
		s = State{l.suffixOf(s.node), s.length - 1}
	}
	return s
}

// Close releases the model's memory. The model must not be used afterwards.
func (m *Model) Close() error {
	var errs []error
	for _, mapping := range m.mappings {
		errs = append(errs, mapping.Unmap())
	}
	*m = Model{}
	return errors.Join(errs...)
}

// nodes yields the nodes of order n that hold an n-gram.
func (m *Model) nodes(n int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		l := &m.levels[n]
		dense := n == 1 || m.layout == Compact
		for node, left := uint32(0), l.Count; left > 0 && node < l.Nodes; node++ {
			if dense || l.get(node, l.key) != 0 {
				if left--; !yield(node) {
					return
				}
			}
		}
	}
}

func (m *Model) lastWord(n int, node uint32) Word {
	if n == 1 {
		return Word(node)
	}
	l := &m.levels[n]
	return Word(l.get(node, l.key) & (1<<l.wordBits - 1))
}

// contextOf returns the node of all words but the last of an n-gram, for n above 1.
func (m *Model) contextOf(n int, node uint32) uint32 {
	if m.layout == Compact {
		return m.levels[n-1].parent(node)
	}
	l := &m.levels[n]
	return uint32(l.get(node, l.key)>>l.wordBits) - 1
}

// spell fills ngram with the words of a node of order len(ngram).
func (m *Model) spell(ngram []Word, node uint32) {
	for n := len(ngram); n > 1; n-- {
		ngram[n-1] = m.lastWord(n, node)
		node = m.contextOf(n, node)
	}
	ngram[0] = Word(node)
}

func (m *Model) vocabulary() *vocabulary { return m.vocab }

func (m *Model) blocks(_ context.Context, n int) iter.Seq2[*block, error] {
	return func(yield func(*block, error) bool) {
		l, b, ngram := &m.levels[n], newBlock(n), make([]Word, n)
		for node := range m.nodes(n) {
			if b.len() == blockSize {
				if !yield(b, nil) {
					return
				}
				b = newBlock(n)
			}
			m.spell(ngram, node)
			b.add(ngram, l.float(node, &l.prob), l.float(node, &l.backoff))
		}
		yield(b, nil)
	}
}
