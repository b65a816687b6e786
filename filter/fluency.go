package filter

import (
	"context"
	"math"
)

// fluency judges the order of one side's words by what language models gain from context, which does not depend
// on how rare the words are. One model knows many words and endings, the other little but shapes, and so any domain.
type fluency [2]*ngrams

func learnFluency(ctx context.Context, job Job, lines []string) (f fluency, err error) {
	for i, a := range [2]alphabet{newAlphabet(lines, 5000, 5, true), newAlphabet(lines, 40, 5, false)} {
		if f[i], err = learnNgrams(ctx, job, a, lines, 3-i, 2); err != nil {
			return f, err
		}
	}
	return f, nil
}

func (f fluency) appendFeatures(x []float64, s *sentence) []float64 {
	root := math.Sqrt(float64(len(s.tokens) + 1))
	for _, model := range f {
		var gain, loss, first, last float64
		started := false
		model.score(s, func(inContext, alone float64) {
			last = max(-6, inContext-alone)
			gain, loss = gain+max(0, last), loss+min(0, last)
			if !started {
				first, started = last, true
			}
		})
		x = append(x, gain/root, gain/root/root, loss/root, loss/root/root, first, last)
	}
	return append(x, root, 1/root)
}
