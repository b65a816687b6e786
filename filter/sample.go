package filter

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
)

type batches = iter.Seq2[[]corpus.Pair, error]

func inBatches(pairs []corpus.Pair) batches { return align.Pairs(pairs) }

// What is learned is learned from a sample, which bounds time and memory.
const (
	samplePairs    = 100_000
	smallSample    = 8000 // enough for languages, scripts and lengths
	meanPairBytes  = 160  // a sample of longer pairs has fewer
	maxSampleBytes = 8000 // of one pair
)

// sample draws up to n different pairs at random, in random order. It takes those with the lowest hashes,
// so the order of the corpus does not matter. The zero corpus has none.
func sample(ctx context.Context, from corpus.Parallel, n int) ([]corpus.Pair, error) {
	if from == (corpus.Parallel{}) {
		return nil, nil
	}
	type drawn struct {
		key  uint64
		pair corpus.Pair
	}
	var pool []drawn
	limit, bytes := uint64(math.MaxUint64), 0
	prune := func() {
		slices.SortFunc(pool, func(a, b drawn) int { return cmp.Compare(a.key, b.key) })
		pool, bytes = slices.CompactFunc(pool, func(a, b drawn) bool { return a.key == b.key }), 0
		for i, d := range pool {
			if bytes += len(d.pair.Source) + len(d.pair.Target); i+1 == n || bytes >= n*meanPairBytes {
				pool, limit = slices.Delete(pool, i+1, len(pool)), d.key
				break
			}
		}
	}
	for batch, err := range from.Batches(batchPairs) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, p := range batch {
			size := len(p.Source) + len(p.Target)
			if key := exactKey(p); key <= limit && size <= maxSampleBytes {
				pool = append(pool, drawn{key, corpus.Pair{Source: strings.Clone(p.Source), Target: strings.Clone(p.Target)}})
				bytes += size
			}
		}
		if len(pool) > 2*n || bytes > 2*n*meanPairBytes {
			prune()
		}
	}
	prune()
	pairs := make([]corpus.Pair, len(pool))
	for i, d := range pool {
		pairs[i] = d.pair
	}
	return pairs, nil
}

func head[T any](s []T, n int) []T { return s[:min(n, len(s))] }

func sideOf(p corpus.Pair, side int) string { return [2]string{p.Source, p.Target}[side] }

func linesOf(pairs []corpus.Pair, side int) []string {
	lines := make([]string, len(pairs))
	for i, p := range pairs {
		lines[i] = sideOf(p, side)
	}
	return lines
}

// samples draws from the corpus and from a clean one, which may be the zero corpus.
func samples(ctx context.Context, job Job, from corpus.Parallel, n int) (noisy, clean []corpus.Pair, err error) {
	if clean, err = sample(ctx, from, n); err != nil {
		return nil, nil, err
	} else if len(clean) == 0 && from != (corpus.Parallel{}) {
		return nil, nil, fmt.Errorf("%s has no pair to learn from", from.Source)
	}
	noisy, err = sample(ctx, job.Corpus, n)
	return noisy, clean, err
}
