package lm_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/tandem-mt/tandem/lm"
)

func train(ctx context.Context, lines ...string) (*lm.Model, error) {
	opts := lm.DefaultOptions()
	opts.Order = 3
	estimator, err := lm.NewEstimator(opts)
	if err != nil {
		return nil, err
	}
	defer estimator.Close()
	for _, line := range lines {
		if err := estimator.Add(strings.Fields(line)); err != nil {
			return nil, err
		}
	}
	estimate, err := estimator.Estimate(ctx)
	if err != nil {
		return nil, err
	}
	return lm.Build(ctx, estimate)
}

func Example() {
	model, err := train(context.Background(), "the cat sleeps", "the dog sleeps", "a dog barks")
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	// A word at a time, as a decoder would.
	state := model.BeginState()
	for _, token := range []string{"the", "dog", "purrs"} {
		var score float32
		score, state = model.Score(state, model.Word(token))
		fmt.Printf("%s: %.2f, remembering %d words\n", token, score, state.Len())
	}

	// Whole sentences.
	words := model.AppendSentence(nil, "a cat sleeps")
	total := lm.Sum(words, model.ScoreSentences(nil, words, model.BeginState()))
	fmt.Printf("perplexity %.1f\n", total.Perplexity())
	// Output:
	// the: -0.41, remembering 2 words
	// dog: -0.38, remembering 2 words
	// purrs: -1.81, remembering 0 words
	// perplexity 4.3
}
