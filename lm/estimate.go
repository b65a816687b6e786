package lm

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
)

// An Estimate is a model as it leaves estimation, perhaps partly on disk. It can be passed to
// [WriteARPA] and [Build] any number of times until its [Estimator] is closed.
type Estimate struct {
	Discounts []Discount // for each order, starting with unigrams

	opts     Options
	spill    *spill
	shards   []shard
	counts   []int
	vocab    *vocabulary
	renumber []Word    // from the text's words to the model's; Unknown if pruned
	unigrams []float32 // log10 probabilities
}

// Counts returns the number of n-grams of each order, starting with unigrams.
func (est *Estimate) Counts() []int { return slices.Clone(est.counts) }

func (est *Estimate) vocabulary() *vocabulary { return est.vocab }

// keepWords makes the model's vocabulary of the words that survive pruning.
func (est *Estimate) keepWords(seen *text.Vocab, frequency []uint32) (err error) {
	est.renumber = make([]Word, len(frequency))
	est.renumber[Begin], est.renumber[End] = Begin, End
	words := make([]string, 0, seen.Len())
	for id := range int32(seen.Len()) {
		if est.opts.keeps(1, frequency[markers+id]) {
			est.renumber[markers+id] = Word(markers + len(words))
			words = append(words, seen.Word(id))
		}
	}
	est.vocab, err = newVocabulary(words)
	return err
}

func (est *Estimate) blocks(ctx context.Context, n int) iter.Seq2[*block, error] {
	return func(yield func(*block, error) bool) {
		b, ngram, backoffs := newBlock(n), make([]Word, n), est.backoffQueue(n)
		failed := func() bool {
			err := cmp.Or(ctx.Err(), est.spill.err())
			if err != nil {
				yield(nil, err)
			}
			return err != nil
		}
		flush := func() bool { return !failed() && yield(b, nil) }
		emit := func(o outcome) bool {
			if b.len() == blockSize {
				if !flush() {
					return false
				}
				b = newBlock(n)
			}
			ngram[n-1] = o.word
			b.add(ngram, o.prob, backoffs.pop(o.word))
			return true
		}
		if failed() {
			return
		}
		if n == 1 {
			for w, prob := range est.unigrams {
				if !emit(outcome{Word(w), prob}) {
					return
				}
			}
			flush()
			return
		}
		histories := make([][]history, n-1) // from the longest down
		for orders := range est.order(n) {
			for k := range histories {
				histories[k] = orders[n-2-k].histories.get(est.spill)
			}
			outcomes := orders[n-2].outcomes.get(est.spill)
			if failed() {
				return
			}
			for h, longest := range histories[0] {
				for k, at := 0, uint32(h); k < n-1; k++ {
					ngram[k], at = histories[k][at].first, histories[k][at].suffix
				}
				for _, o := range outcomes[:longest.size] {
					if !emit(o) {
						return
					}
				}
				outcomes = outcomes[longest.size:]
			}
		}
		flush()
	}
}
