package eval

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
)

// trialsAtOnce is a multiple of 64, so that each group of trials starts on a new random word.
const trialsAtOnce = 1024

// Randomize tests each system against the first by approximate randomisation: a trial swaps the
// two systems' translations of a random half of the segments (Riezler and Maxwell, 2005, "On Some
// Pitfalls in Automatic Evaluation and Significance Testing for MT").
func Randomize(ctx context.Context, sampling Sampling, systems ...*Table) ([]Estimate, error) {
	estimates, err := sampling.estimates("ar", systems)
	if err != nil {
		return nil, err
	}
	for i, system := range systems {
		if system.Differences(systems[0]) > 0 {
			if estimates[i].PValue, err = randomize(ctx, sampling, systems[0], system); err != nil {
				return nil, err
			}
		}
	}
	return estimates, nil
}

func randomize(ctx context.Context, sampling Sampling, baseline, system *Table) (float64, error) {
	type group struct {
		random generator
		trials int
	}
	words := trialsAtOnce / 64 * baseline.Len()
	groups := func(yield func(group, error) bool) {
		random := newGenerator(sampling.Seed)
		for left := sampling.Samples; left > 0 && yield(group{random, min(left, trialsAtOnce)}, nil); left -= trialsAtOnce {
			for range words {
				random.uint64()
			}
		}
	}
	metric, baselineSum, systemSum := baseline.metric, baseline.Sum(), system.Sum()
	observed := math.Abs(metric.Score(baselineSum) - metric.Score(systemSum))
	coins := make([][]byte, parallel.Threads(sampling.Threads))
	exceeding := 0
	err := parallel.Map(ctx, sampling.Threads, groups, func(worker int, g group) (count int, _ error) {
		coins[worker] = resize(coins[worker], 8*words+1) // a byte more for reading past the end
		for i := range words {
			binary.LittleEndian.PutUint64(coins[worker][8*i:], g.random.uint64())
		}
		a, b := make([]float64, baseline.size), make([]float64, baseline.size)
		for moved := range slices.Chunk(swappedSums(coins[worker], g.trials, baseline, system), baseline.size) {
			for i, delta := range moved {
				a[i], b[i] = systemSum[i]+delta, baselineSum[i]-delta
			}
			count += choose(math.Abs(metric.Score(a)-metric.Score(b)) > observed, 1, 0)
		}
		return count, nil
	}, func(count int) error {
		exceeding += count
		return nil
	})
	return pValue(exceeding, sampling.Samples), err
}

// swappedSums returns, as [trial][statistic], the sum of baseline minus system over the segments
// whose bit is set in coins[trial][segment]. It tabulates the 256 subsets of eight segments at a
// time, so that a trial adds one row for each eight (the method of the Four Russians).
func swappedSums(coins []byte, trials int, baseline, system *Table) []float64 {
	segments, size := baseline.Len(), baseline.size
	sums, subsets := make([]float64, trials*size), make([]float64, 256*size)
	for from := 0; from < segments; from += 8 {
		width := min(8, segments-from)
		for bit := range width {
			without, with := subsets[:size<<bit], subsets[size<<bit:]
			for i, value := range baseline.Row(from + bit) {
				delta := value - system.Row(from + bit)[i]
				for at := i; at < len(without); at += size {
					with[at] = without[at] + delta
				}
			}
		}
		for trial := range trials {
			at := uint(trial*segments + from)
			subset := int(binary.LittleEndian.Uint16(coins[at/8:])>>(at%8)) & (1<<width - 1)
			add(sums[trial*size:][:size], subsets[subset*size:])
		}
	}
	return sums
}
