package decoder

import (
	"fmt"
	"math/bits"
	"slices"
)

// The sparse features count the phrase pairs of some class (Chiang, Knight and Wang 2009, "11,001 New
// Features for Statistical Machine Translation"). Their terms are named as in Moses, and start at weight 0.

// PhraseLength is the feature that counts pairs by the length of the source, of the target, and of both.
type PhraseLength struct {
	contextFree
	Max int // a longer phrase counts as one of this length
}

// Terms implements Feature.
func (p PhraseLength) Terms() (terms []Term) {
	for n := 1; n <= p.Max; n++ {
		terms = append(terms, sparse("pl_s%d", n), sparse("pl_t%d", n))
	}
	for i := range p.Max * p.Max {
		terms = append(terms, sparse("pl_%d,%d", 1+i/p.Max, 1+i%p.Max))
	}
	return terms
}

// Rate implements Feature.
func (p PhraseLength) Rate(o *Option, s *Scores) uint32 {
	if f, e := min(len(o.Source), p.Max)-1, min(len(o.Target), p.Max)-1; e >= 0 {
		s.Add(2*f, 1)
		s.Add(2*e+1, 1)
		s.Add((2+f)*p.Max+e, 1)
	}
	return 0
}

// CountBins is the feature that counts pairs by how often training saw them.
type CountBins struct {
	contextFree
	Limits []uint32 // the highest count of each bin, rising; a last bin takes the rest
}

// Terms implements Feature.
func (c CountBins) Terms() (terms []Term) {
	low := uint32(1)
	for _, high := range c.Limits {
		if low < high {
			terms = append(terms, sparse("cb_%d_%d", low, high))
		} else {
			terms = append(terms, sparse("cb_%d", high))
		}
		low = high + 1
	}
	return append(terms, sparse("cb_max"))
}

// Rate implements Feature.
func (c CountBins) Rate(o *Option, s *Scores) uint32 {
	if o.Count > 0 {
		bin, _ := slices.BinarySearch(c.Limits, o.Count)
		s.Add(bin, 1)
	}
	return 0
}

// Domains is the feature that counts, for each part of the training corpus, the pairs that occur in it.
type Domains struct {
	contextFree
	Names []string // of the terms, by bit of an entry's Domains
}

// Terms implements Feature.
func (d Domains) Terms() (terms []Term) {
	for _, name := range d.Names {
		terms = append(terms, sparse("%s", name))
	}
	return terms
}

// Rate implements Feature.
func (d Domains) Rate(o *Option, s *Scores) uint32 {
	for mask := o.Domains & (1<<len(d.Names) - 1); mask != 0; mask &= mask - 1 {
		s.Add(bits.TrailingZeros64(mask), 1)
	}
	return 0
}

func sparse(format string, args ...any) Term {
	return Term{Name: fmt.Sprintf(format, args...), Sparse: true}
}
