package nmt

// Beam search with length normalisation (Sutskever et al., 2014; Wu et al., 2016), on all the
// sentences of a batch at once.

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
)

// path is a sequence of target pieces, linked from its end.
type path struct {
	previous *path
	token    int32
	logProb  float64 // of the whole path
	prefix   state   // after previous
}

func (p *path) tokens() (tokens []int32) {
	for ; p.previous != nil; p = p.previous {
		tokens = append(tokens, p.token)
	}
	slices.Reverse(tokens)
	return tokens
}

// result is a path that has ended, with eos unless it reached the length limit first.
type result struct {
	*path
	score float64
}

// beam is the search for one sentence.
type beam struct {
	live      []*path  // best first
	results   []result // best first
	maxLength int
}

// beamSearch returns up to options.Beam results for each source, best first.
func beamSearch(ctx context.Context, model stepper, sources [][]int32, options DecodeOptions) ([][]result, error) {
	if err := model.start(sources); err != nil {
		return nil, err
	}
	beams := make([]beam, len(sources))
	for i, source := range sources {
		beams[i] = beam{live: []*path{{token: eos, prefix: initial}}, maxLength: options.maxLength(len(source))}
	}
	var extensions []extension
	var candidates []path
	for length := 1; ; length++ {
		extensions = extensions[:0]
		for i, b := range beams {
			for _, p := range b.live {
				extensions = append(extensions, extension{i, p.prefix, p.token})
			}
		}
		if len(extensions) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, err := model.step(extensions, options.Beam+1) // one of them may be eos
		if err != nil {
			return nil, err
		}
		row := 0
		for i := range beams {
			candidates = candidates[:0]
			for _, p := range beams[i].live {
				for j := row * next.k; j < (row+1)*next.k; j++ {
					// A sentence never translates to nothing.
					if length > 1 || next.tokens[j] != eos {
						candidates = append(candidates, path{p, next.tokens[j], p.logProb + float64(next.logProbs[j]), next.first + state(row)})
					}
				}
				row++
			}
			beams[i].advance(candidates, length, options)
		}
	}
	results := make([][]result, len(beams))
	for i, b := range beams {
		if results[i] = b.results; len(b.results) == 0 || !finite(b.results[0].score) {
			return nil, errors.New("the model's probabilities are not finite")
		}
	}
	return results, nil
}

// advance replaces the live paths by the best of their continuations, which have the given length.
func (b *beam) advance(candidates []path, length int, options DecodeOptions) {
	penalty := math.Pow(float64(length), options.LengthPenalty)
	slices.SortStableFunc(candidates, func(x, y path) int { return cmp.Compare(y.logProb, x.logProb) })
	b.live = b.live[:0]
	for rank := 0; rank < len(candidates) && len(b.live) < options.Beam; rank++ {
		p := candidates[rank]
		if p.token != eos {
			b.live = append(b.live, &p)
		} else if rank < options.Beam {
			b.add(result{&p, p.logProb / penalty}, options.Beam)
		}
	}
	switch {
	case len(b.live) == 0:
	case length == b.maxLength:
		if len(b.results) == 0 {
			for _, p := range b.live {
				b.add(result{p, p.logProb / penalty}, options.Beam)
			}
		}
		b.live = nil
	case len(b.results) == options.Beam && b.live[0].logProb/penalty <= b.results[options.Beam-1].score:
		// The list is full, and no live path scores, so far, as well as its last entry.
		b.live = nil
	}
}

func (b *beam) add(r result, limit int) {
	at := len(b.results)
	for at > 0 && b.results[at-1].score < r.score {
		at--
	}
	b.results = slices.Insert(b.results, at, r)
	b.results = b.results[:min(len(b.results), limit)]
}
