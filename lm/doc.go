// Package lm estimates, stores and queries n-gram language models.
//
// An [Estimator] turns sentences into an interpolated modified Kneser-Ney model, as a stream of
// [NGrams] that [WriteARPA] prints and [Build] makes into a [Model]. [Open] reads an ARPA file or
// maps a binary one. A Model scores a word in a [State] and returns the next State.
//
// All scores are logarithms to base 10.
package lm

import (
	"context"
	"iter"
)

// MaxOrder is the longest n-gram that a model may have.
const MaxOrder = 255

// NGrams is the content of a back-off model. An [Estimate] and a [Model] both have it.
type NGrams interface {
	// Counts returns the number of n-grams of each order, starting with unigrams.
	Counts() []int
	// vocabulary spells the words of the blocks.
	vocabulary() *vocabulary
	// blocks yields the n-grams of order n. Unigrams come in the order of their words.
	blocks(ctx context.Context, n int) iter.Seq2[*block, error]
}

// blockSize is the number of n-grams that are passed on together.
const blockSize = 8192

// A block holds n-grams of one order.
type block struct {
	order    int
	words    []Word // [n-gram][order], as in the text
	probs    []float32
	backoffs []float32
}

func newBlock(order int) *block {
	return &block{order, make([]Word, 0, order*blockSize), make([]float32, 0, blockSize), make([]float32, 0, blockSize)}
}

func (b *block) len() int { return len(b.probs) }

func (b *block) ngram(i int) []Word { return b.words[i*b.order : (i+1)*b.order] }

func (b *block) add(ngram []Word, prob, backoff float32) {
	b.words = append(b.words, ngram...)
	b.probs = append(b.probs, prob)
	b.backoffs = append(b.backoffs, backoff)
}
