package eval

import (
	"math/bits"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// ngrams is a multiset of the n-grams of a segment's references, whose symbols are characters or
// word ids. It is a trie laid out in a hash table: a node is a slot, and its key joins the slot
// of its prefix with its last symbol, so that an n-gram of any order is one exact integer.
type ngrams struct {
	order int
	shift uint
	keys  []uint64 // 0 marks a free slot
	count []int32  // the most occurrences in any one reference
	tally []int32  // occurrences in the text at hand
	paths []path
}

// A path is an n-gram being extended: its node, and the position of its next symbol.
type path struct{ node, next uint32 }

const rootNode = 1<<32 - 2

// reset empties the set and makes room for references of the given total length.
func (g *ngrams) reset(order, symbols int) {
	width := bits.Len(uint(2 * order * symbols))
	g.order, g.shift = order, uint(64-width)
	g.keys = zeros(g.keys, 1<<width)
	g.count = zeros(g.count, 1<<width)
}

// find returns the slot that holds the n-gram at p extended by symbol, or the free one that would.
func (g *ngrams) find(p path, symbol int32) (slot uint32, key uint64) {
	key = uint64(p.node+1)<<32 | uint64(uint32(symbol))
	slot = uint32(key * 0x9e3779b97f4a7c15 >> g.shift)
	for g.keys[slot] != key && g.keys[slot] != 0 {
		slot = (slot + 1) & uint32(len(g.keys)-1)
	}
	return slot, key
}

// start begins a walk over a text, with the empty n-gram at each position.
func (g *ngrams) start(length int) []path {
	g.tally = zeros(g.tally, len(g.keys))
	g.paths = resize(g.paths, length)
	for i := range g.paths {
		g.paths[i] = path{rootNode, uint32(i)}
	}
	return g.paths
}

// add takes in the n-grams of a reference.
func (g *ngrams) add(reference []int32) {
	paths := g.start(len(reference))
	for n := range min(g.order, len(reference)) {
		for i, symbol := range reference[n:] {
			slot, key := g.find(paths[i], symbol)
			g.keys[slot] = key
			g.tally[slot]++
			g.count[slot] = max(g.count[slot], g.tally[slot])
			paths[i].node = slot
		}
	}
}

// match sets matches[n-1] to the clipped count of the hypothesis's n-grams, for each order n.
func (g *ngrams) match(matches []float64, hypothesis []int32) {
	paths := g.start(len(hypothesis))
	for n := range g.order {
		live, clipped := 0, 0
		for _, p := range paths {
			if int(p.next) == len(hypothesis) {
				break
			}
			slot, _ := g.find(p, hypothesis[p.next])
			paths[live] = path{slot, p.next + 1}
			live += choose(g.count[slot] > 0, 1, 0)
			clipped += choose(g.tally[slot] < g.count[slot], 1, 0)
			g.tally[slot]++
		}
		paths, matches[n] = paths[:live], float64(clipped)
	}
}

// ngramCount is the number of n-grams in a text of the given length.
func ngramCount(length, n int) float64 { return float64(max(length-n+1, 0)) }

// A lexicon numbers the words of a segment and of its translations.
type lexicon struct{ vocab *text.Vocab }

// nextSegment ends the validity of all ids, so that memory does not grow with the corpus.
func (l *lexicon) nextSegment() {
	if l.vocab == nil || l.vocab.Len() > 1<<15 {
		l.vocab = text.NewVocab()
	}
}

// appendIDs appends the id of each word to ids.
func (l *lexicon) appendIDs(ids []int32, words []string) []int32 {
	for _, word := range words {
		ids = append(ids, l.vocab.Add(word))
	}
	return ids
}

// resize returns a slice of length n, in the memory of s if it fits. Its contents are arbitrary.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// zeros is like resize, but clears the result.
func zeros[T any](s []T, n int) []T {
	s = resize(s, n)
	clear(s)
	return s
}
