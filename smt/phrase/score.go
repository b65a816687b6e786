package phrase

import (
	"math"
	"math/bits"

	"github.com/tandem-mt/tandem/smt/internal/disksort"
)

// countsOfCounts holds at index n the number of distinct phrase pairs that occur n times.
type countsOfCounts [10]int

// discounts returns the Good-Turing factor (n+1) N(n+1) / (n N(n)) for each small count n (Foster,
// Kuhn and Johnson 2006, "Phrasetable Smoothing for Statistical Machine Translation"). The factors
// are kept from falling as n grows, and from exceeding 1.
func (c *countsOfCounts) discounts() []float64 {
	const prior, least = 0.1, 0.01
	factors := []float64{least}
	for n := 1; n+1 < len(c); n++ {
		factor := float64(n+1) * (float64(c[n+1]) + prior) / (float64(n) * (float64(c[n]) + prior))
		factors = append(factors, max(factors[n-1], min(factor, 1)))
	}
	return factors
}

// A scorer turns the records of phrase pairs into entries.
type scorer struct {
	discounts []float64 // by count; none for larger counts
	models    []Reordering

	Entries
	sources [][]int32
	ends    []int // by source: where its entries end in List
}

// score replaces the entries with those of all pairs of some source phrases.
func (s *scorer) score(batch disksort.Batch) {
	s.reset()
	s.sources, s.ends = s.sources[:0], s.ends[:0]
	for key, group := range groups(batch, 0) {
		first, sourceCount := len(s.List), 0
		for len(group) > 0 {
			record, _, rest := group.Next()
			sourceCount, group = sourceCount+s.add(record[len(key):]), rest
		}
		for i := first; i < len(s.List); i++ {
			e := &s.List[i]
			count := float64(e.Count)
			if int(e.Count) < len(s.discounts) {
				count *= s.discounts[e.Count]
			}
			e.Scores[0], e.Scores[2] = float32(math.Log(count/float64(e.TargetCount))), float32(math.Log(count/float64(sourceCount)))
		}
		s.sources, s.ends = append(s.sources, s.phrase(key)), append(s.ends, len(s.List))
	}
}

func (s *scorer) phrase(key []byte) []int32 {
	start := len(s.words)
	s.words = disksort.AppendIDs(s.words, key)
	return s.words[start:]
}

// add reads a pair's record from its target phrase on, and returns its count. The entry still lacks
// its two phrase probabilities.
func (s *scorer) add(record []byte) int {
	key := disksort.Key(record)
	fields := cursor{data: record[len(key):]}
	e := Entry{Target: s.phrase(key), Count: uint32(fields.number()), TargetCount: uint32(fields.number()), Domains: fields.number()}
	floats, links := len(s.floats), len(s.links)
	s.floats = append(s.floats, 0, math.Float32frombits(fields.uint32()), 0, math.Float32frombits(fields.uint32()))
	for j := range e.Target {
		for rest := fields.number(); rest != 0; rest &= rest - 1 {
			s.links = append(s.links, Link{uint16(bits.TrailingZeros64(rest)), uint16(j)})
		}
	}
	var seen orientationCounts
	for len(fields.data) > 0 {
		cell := fields.number()
		seen[cell] = int(fields.number())
	}
	for _, model := range s.models {
		s.floats = seen.appendScores(s.floats, model, int(e.Count))
	}
	e.Scores, e.Reordering, e.Links = s.floats[floats:][:translationScores], s.floats[floats+translationScores:], s.links[links:]
	s.List = append(s.List, e)
	return int(e.Count)
}

func (s *scorer) write(table *Writer) error {
	start := 0
	for i, end := range s.ends {
		if err := table.Add(s.sources[i], s.List[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}
