package eval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// MaxSamples is the most resamples or trials that a test may ask for.
const MaxSamples = 10_000_000

// FewestDifferences is how many segments must differ before chance alone gives one system the
// better of all of them less than once in twenty times.
const FewestDifferences = 6

// Sampling sets up [Bootstrap] and [Randomize]. The results do not depend on Threads.
type Sampling struct {
	Samples int    `toml:"samples" min:"1" max:"10000000" help:"number of resamples or trials"`
	Seed    uint64 `toml:"seed" help:"seed of the random stream"`
	Threads int    `toml:"-"` // zero means all cores
}

// DefaultBootstrap returns the customary settings of [Bootstrap].
func DefaultBootstrap() Sampling { return Sampling{Samples: 1000, Seed: 12345} }

// DefaultRandomize returns the customary settings of [Randomize].
func DefaultRandomize() Sampling { return Sampling{Samples: 10000, Seed: 12345} }

// An Estimate is a score with what resampling says of it.
type Estimate struct {
	Result
	// Mean is the mean score of the resamples. Their central 95% runs from Low to High, and CI is
	// half its width. Only [Bootstrap] sets them.
	Mean, Low, High, CI float64
	// PValue is the chance of so large a difference from the baseline, in either direction, if the
	// two systems were equally good. It is 1 if their statistics are the same in every segment,
	// and so for the baseline itself.
	PValue float64
}

// estimates checks a test's input and returns the systems' scores, signed with the test.
func (s Sampling) estimates(test string, systems []*Table) ([]Estimate, error) {
	if s.Samples < 1 || s.Samples > MaxSamples {
		return nil, fmt.Errorf("%d samples: want 1 to %d", s.Samples, MaxSamples)
	}
	if len(systems) == 0 || systems[0].Len() == 0 {
		return nil, errors.New("no segments to resample")
	}
	baseline := systems[0]
	estimates := make([]Estimate, len(systems))
	for i, system := range systems {
		if system.Len() != baseline.Len() {
			return nil, fmt.Errorf("system %d has %d segments but the baseline has %d", i+1, system.Len(), baseline.Len())
		}
		if a, b := system.metric.Info(), baseline.metric.Info(); a.Name != b.Name || !slices.Equal(a.Settings, b.Settings) {
			return nil, fmt.Errorf("system %d is scored by %s|%s but the baseline by %s|%s", i+1, a.Name, a.Settings, b.Name, b.Settings)
		}
		result := system.Result()
		result.Signature = slices.Insert(result.Signature, 1,
			Field{test, test, strconv.Itoa(s.Samples)}, Field{"seed", "rs", strconv.FormatUint(s.Seed, 10)})
		estimates[i] = Estimate{Result: result, PValue: 1}
	}
	return estimates, nil
}

// Differences returns the number of segments whose statistics differ in two tables of one length.
func (t *Table) Differences(other *Table) int {
	count := 0
	for i := range t.Len() {
		count += choose(slices.Equal(t.Row(i), other.Row(i)), 0, 1)
	}
	return count
}

// pValue counts the observation as one more sample, so that it is never 0.
func pValue(exceeding, samples int) float64 { return float64(exceeding+1) / float64(samples+1) }

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
