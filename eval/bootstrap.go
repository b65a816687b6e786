package eval

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tandem-mt/tandem/core/parallel"
)

// Bootstrap gives each system a 95% confidence interval, and tests each against the first on the
// same resamples of the segments (Koehn, 2004, "Statistical Significance Tests for Machine
// Translation Evaluation"). One system alone gets just its interval.
func Bootstrap(ctx context.Context, sampling Sampling, systems ...*Table) ([]Estimate, error) {
	estimates, err := sampling.estimates("bs", systems)
	if err != nil {
		return nil, err
	}
	scores, err := resampleScores(ctx, sampling, systems)
	if err != nil {
		return nil, err
	}
	for i := range estimates {
		estimate := &estimates[i]
		sorted := slices.Sorted(slices.Values(scores[i]))
		tail := len(sorted) / 40
		estimate.Mean, estimate.Low, estimate.High = mean(sorted), sorted[tail], sorted[len(sorted)-1-tail]
		estimate.CI = (estimate.High - estimate.Low) / 2
		if systems[i].Differences(systems[0]) == 0 {
			continue
		}
		gaps := make([]float64, sampling.Samples)
		for s := range gaps {
			gaps[s] = math.Abs(scores[i][s] - scores[0][s])
		}
		// Centred on zero, the gaps stand for those between equally good systems.
		centre, observed := mean(gaps), math.Abs(estimate.Score-estimates[0].Score)
		exceeding := floats.Count(func(gap float64) bool { return gap-centre > observed }, gaps)
		estimate.PValue = pValue(exceeding, sampling.Samples)
	}
	return estimates, nil
}

// A resample's statistics are the product of its segment counts with the table. Several resamples
// pass over each block of segments while it is in the cache.
const (
	resamplesAtOnce = 16
	segmentsAtOnce  = 512
)

// resampleScores returns scores[system][resample].
func resampleScores(ctx context.Context, sampling Sampling, systems []*Table) ([][]float64, error) {
	segments, metric, size := systems[0].Len(), systems[0].metric, systems[0].size
	columns := transpose(systems)
	groups := func(yield func([]uint8, error) bool) { // of counts, [resample][segment]
		random := newGenerator(sampling.Seed)
		for left := sampling.Samples; left > 0; left -= resamplesAtOnce {
			counts := make([]uint8, min(left, resamplesAtOnce)*segments)
			for resample := range slices.Chunk(counts, segments) {
				random.resample(resample)
			}
			if !yield(counts, nil) {
				return
			}
		}
	}
	scores := make([][]float64, len(systems))
	err := parallel.Map(ctx, sampling.Threads, groups, func(_ int, counts []uint8) ([]float64, error) {
		return weightedSums(counts, columns), nil
	}, func(sums []float64) error {
		for i := range len(sums) / size {
			system := i % len(systems)
			scores[system] = append(scores[system], metric.Score(sums[i*size:(i+1)*size]))
		}
		return nil
	})
	return scores, err
}

// transpose returns the statistics of all systems as [system, statistic][segment].
func transpose(systems []*Table) (columns [][]float64) {
	for _, table := range systems {
		for statistic := range table.size {
			column := make([]float64, table.Len())
			for i := range column {
				column[i] = table.values[i*table.size+statistic]
			}
			columns = append(columns, column)
		}
	}
	return columns
}

// weightedSums multiplies counts[resample][segment] by columns[column][segment], which gives
// sums[resample][column].
func weightedSums(counts []uint8, columns [][]float64) []float64 {
	segments := len(columns[0])
	resamples := len(counts) / segments
	sums := make([]float64, resamples*len(columns))
	buffer := make([]float64, segmentsAtOnce)
	for from := 0; from < segments; from += segmentsAtOnce {
		weights := buffer[:min(segmentsAtOnce, segments-from)]
		for r := range resamples {
			for i, count := range counts[r*segments+from:][:len(weights)] {
				weights[i] = float64(count)
			}
			for c, column := range columns {
				sums[r*len(columns)+c] += floats.Dot(weights, column[from:from+len(weights)])
			}
		}
	}
	return sums
}
