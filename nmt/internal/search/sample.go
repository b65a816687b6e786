package search

// Top-k sampling (Fan et al., "Hierarchical Neural Story Generation", 2018).

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/tandem-mt/tandem/core/subword"
)

// Sampling describes the distribution that each piece is drawn from.
type Sampling struct {
	TopK        int
	Temperature float64 // divides the log-probabilities
	Seed        uint64
}

// Sample draws options.Size translations of each source, and returns them best first. The draws
// depend on the seed and the source alone.
func Sample(ctx context.Context, model Stepper, sources [][]int32, options Options, sampling Sampling) ([][]Result, error) {
	randoms := make([]*rand.Rand, len(sources))
	for i, source := range sources {
		stream := uint64(0)
		for _, token := range source {
			stream = rand.NewPCG(stream, uint64(token)).Uint64()
		}
		randoms[i] = rand.New(rand.NewPCG(sampling.Seed, stream))
	}
	return run(ctx, model, sources, options, options.Size, sampling.TopK, 1, func(index int, s *sentence, continuations []path, length int) {
		s.live = s.live[:0]
		for len(continuations) > 0 {
			// The largest log-probability after Gumbel noise is a draw from the distribution.
			drawn, highest := continuations[0], math.Inf(-1)
			for ; len(continuations) > 0 && continuations[0].previous == drawn.previous; continuations = continuations[1:] {
				if key := continuations[0].logProb/sampling.Temperature - math.Log(randoms[index].ExpFloat64()); key > highest {
					drawn, highest = continuations[0], key
				}
			}
			if drawn.token == subword.EOS || length == s.maxLength {
				s.finish(&drawn, length)
			} else {
				s.live = append(s.live, &drawn)
			}
		}
	})
}
