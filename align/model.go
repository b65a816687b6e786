// Package align finds which words of a sentence pair translate each other.
//
// [Train] learns both directions at once from tokenised text and can align that text as it ends.
// The [Model] it returns aligns and scores further pairs, and can be saved. Results are the same for
// any number of threads. Logarithms are natural.
package align

import (
	"iter"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// Arrays of two are indexed by side or by direction. Direction d is given the words of side d and
// generates those of side 1-d.
const (
	source, target   = 0, 1
	forward, reverse = 0, 1
)

// Batches is a stream of tokenised pairs, such as corpus.Parallel.Batches returns.
type Batches = iter.Seq2[[]corpus.Pair, error]

// Pairs returns pairs that are in memory as a stream.
func Pairs(pairs []corpus.Pair) Batches {
	return func(yield func([]corpus.Pair, error) bool) {
		for batch := range slices.Chunk(pairs, blockSize) {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// Model holds both directions of an alignment model. It is safe for concurrent use.
type Model struct {
	options Options
	reduce  [2]func(string) string // from a token to the word that is modelled
	vocab   [2]*text.Vocab
	table   table
	tension [2]float64 // of the diagonal model
	jumps   [2]*jumps  // of the HMM, which replaces the diagonal model unless they are nil
}

// Options returns the settings that the model was trained with.
func (m *Model) Options() Options { return m.options }

// resize returns a slice of length n with undefined contents, in the memory of s if that is enough.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
