package search

// Beam search with length normalisation (Sutskever et al., 2014; Wu et al., 2016).

import (
	"cmp"
	"context"
	"slices"

	"github.com/tandem-mt/tandem/core/subword"
)

// Beam returns up to options.Size results for each source, best first. A size of 1 is greedy search.
// A wider beam never returns the empty translation, which often outscores all others (Stahlberg and Byrne, 2019).
func Beam(ctx context.Context, model Stepper, sources [][]int32, options Options) ([][]Result, error) {
	return run(ctx, model, sources, options, 1, options.Size+1, min(1, options.Size-1), advanceBeam) // one continuation may end the path
}

func advanceBeam(index int, s *sentence, continuations []path, length int) {
	slices.SortStableFunc(continuations, func(x, y path) int { return cmp.Compare(y.logProb, x.logProb) })
	s.live = s.live[:0]
	for i, rank := 0, 0; i < len(continuations) && len(s.live) < s.Size; i++ {
		switch p := continuations[i]; {
		case s.Drop != nil && s.Drop(index, p.tokens(length)):
			continue
		case p.token != subword.EOS:
			s.live = append(s.live, &p)
		case rank < s.Size:
			s.finish(&p, length)
		}
		rank++
	}
	switch {
	case len(s.live) == 0:
	case length == s.maxLength:
		if len(s.results) == 0 {
			for _, p := range s.live {
				s.finish(p, length)
			}
		}
		s.live = nil
	case len(s.results) == s.Size && s.score(s.live[0], length) <= s.results[0].Score:
		// The list is full, and no live path scores, so far, as well as its first entry.
		s.live = nil
	}
}
