package phrase

import (
	"math"
	"math/bits"
	"slices"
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

// A scorer turns the instances of phrase pairs into entries.
type scorer struct {
	corpus    *Corpus
	lexicon   *lexicon
	discounts []float64 // by count; none for larger counts
	models    []Reordering
	variants  []variant
}

// A variant is one alignment that a phrase pair was seen with.
type variant struct {
	links [2]matrix // by side
	count int
}

// score adds to out the entry of a pair, whose source phrase has sourceCount instances.
func (s *scorer) score(out *Entries, pair []instance, sourceCount int) {
	f, e := s.corpus.phrase(&pair[0], source), s.corpus.phrase(&pair[0], target)
	count := float64(len(pair))
	if len(pair) < len(s.discounts) {
		count *= s.discounts[len(pair)]
	}
	s.countVariants(pair)
	bySource, byTarget := s.commonest(source), s.commonest(target)

	floats, links := len(out.floats), len(out.links)
	out.floats = append(out.floats,
		float32(math.Log(count/float64(pair[0].targetCount))),
		float32(math.Log(s.lexicon.weight(source, f, e, bySource))),
		float32(math.Log(count/float64(sourceCount))),
		float32(math.Log(s.lexicon.weight(target, e, f, byTarget))))
	for _, model := range s.models {
		out.floats = appendReordering(out.floats, model, pair)
	}
	for j := range e {
		for rest := byTarget[j]; rest != 0; rest &= rest - 1 {
			out.links = append(out.links, Link{uint16(bits.TrailingZeros16(rest)), uint16(j)})
		}
	}
	out.List = append(out.List, Entry{
		Target:     e,
		Scores:     out.floats[floats:][:translationScores],
		Reordering: out.floats[floats+translationScores:],
		Links:      out.links[links:],
		Count:      uint32(len(pair)),
	})
}

// countVariants gathers the distinct alignments of a pair's instances.
func (s *scorer) countVariants(pair []instance) {
	s.variants = s.variants[:0]
	for i := range pair {
		in := &pair[i]
		var links [2]matrix
		for f := range uint32(in.length[source]) {
			for _, position := range s.corpus.aligned(in.start[source] + f) {
				e := position - in.start[target]
				links[source][f] |= 1 << e
				links[target][e] |= 1 << f
			}
		}
		if at := slices.IndexFunc(s.variants, func(v variant) bool { return v.links[source] == links[source] }); at >= 0 {
			s.variants[at].count++
		} else {
			s.variants = append(s.variants, variant{links, 1})
		}
	}
}

// commonest returns the most frequent alignment as one side sees it; among equals, the greatest.
func (s *scorer) commonest(by side) *matrix {
	best := &s.variants[0]
	for i := 1; i < len(s.variants); i++ {
		if v := &s.variants[i]; v.count > best.count || v.count == best.count && v.links[by].compare(&best.links[by]) > 0 {
			best = v
		}
	}
	return &best.links[by]
}
