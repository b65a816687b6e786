package decoder

import "github.com/tandem-mt/tandem/smt/phrase"

// Rater returns the function that gives the weighted sum of what some features add for a phrase pair
// apart from any context. Its calls must not overlap.
func Rater(features []Feature, weights []float32) func(source []int32, e *phrase.Entry) float32 {
	firsts := make([]int, len(features))
	for i := range features {
		firsts[i] = len(Terms(features[:i]))
	}
	var option Option
	s := Scores{weights: weights}
	return func(source []int32, e *phrase.Entry) float32 {
		option, s.sum = Option{Entry: *e, Source: source}, 0
		for i, f := range features {
			s.first = firsts[i]
			f.Rate(&option, &s)
		}
		return s.sum
	}
}
