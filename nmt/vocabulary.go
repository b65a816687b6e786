package nmt

// A model sees words with single spaces between them. Source text is also composed (Unicode NFC), so
// that a "ü" translates alike however it was saved. Target text is not, since output is compared
// with references as they are.

import (
	"context"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/text"
)

// LearnVocabulary learns subwords from both sides of a corpus.
func LearnVocabulary(ctx context.Context, train corpus.Parallel, options VocabularyOptions) (*subword.Model, error) {
	counter := subword.NewCounter()
	var words []string
	for pair, err := range train.Pairs() {
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		words = text.AppendFields(text.AppendFields(words[:0], norm.NFC.String(pair.Source)), pair.Target)
		for _, word := range words {
			counter.Add(word)
		}
	}
	return subword.LearnBPE(counter, options.Size)
}

func pieces(encoder *subword.Encoder, line string) (ids []int32) {
	for _, word := range text.Fields(line) {
		ids = encoder.Encode(ids, word)
	}
	return ids
}
