package subword

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// The kinds of model that can be learned.
const (
	BPE     = "bpe"
	Unigram = "unigram"
)

// Learn learns a model of the given kind, BPE or Unigram, with at most size pieces.
func Learn(ctx context.Context, kind string, counter *Counter, size, threads int) (*Model, error) {
	switch kind {
	case BPE:
		return LearnBPE(counter, size)
	case Unigram:
		return LearnUnigram(ctx, counter, size, threads)
	}
	return nil, fmt.Errorf("the kind of subwords must be %s or %s, not %q", BPE, Unigram, kind)
}

func checkLearnable(counter *Counter, size int) error {
	if size < MinSize {
		return fmt.Errorf("a subword vocabulary needs at least %d pieces (every byte and the end of a sentence), not %d", MinSize, size)
	}
	if len(counter.counts) == 0 {
		return errors.New("there is no text to learn subwords from")
	}
	return nil
}

// countChunks counts the chunks that pieces are learned from, a word's first with its space.
func countChunks(words *Counter) *Counter {
	counter := NewCounter()
	for id, count := range words.counts {
		for chunk, first := range chunks(words.words.Word(int32(id))) {
			if r, _ := utf8.DecodeRuneInString(chunk); classOf(r) == opaque {
				continue
			}
			if first {
				chunk = " " + chunk
			}
			counter.add(chunk, count)
		}
	}
	return counter
}

// byFrequency lists characters, the most frequent first.
func byFrequency(counts map[rune]int64) []rune {
	return slices.SortedFunc(maps.Keys(counts), func(a, b rune) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}
