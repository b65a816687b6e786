package filter

import (
	"cmp"
	"context"

	"github.com/tandem-mt/tandem/core/corpus"
)

// TestOverlap rejects pairs with a side that is in a test set, whatever its case, punctuation and spacing.
type TestOverlap struct {
	Files []string // of the test sets, a sentence a line, in any language
}

// Learn implements [Kind].
func (t TestOverlap) Learn(ctx context.Context, _ Job) (*Filter, error) {
	keys := map[uint64]bool{}
	var s sentence
	for _, path := range t.Files {
		lines, err := corpus.ReadLines(path)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, line := range lines {
			s.parse(line)
			keys[s.sequenceKey()] = true
		}
	}
	delete(keys, 0)
	return newFilter(nil, nil, rule(func(p *pair) string {
		if keys[p[source].sequenceKey()] || keys[p[target].sequenceKey()] {
			return InTestSet
		}
		return ""
	})), nil
}

// sequenceKey stands for the words and numbers in their order. It is 0 if there are none.
func (s *sentence) sequenceKey() (key uint64) {
	for i := range s.tokens {
		if t := &s.tokens[i]; t.shape <= number {
			key = scramble(key + t.key)
		}
	}
	return key
}
