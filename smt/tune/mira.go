package tune

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/eval"
)

const (
	decay         = 0.999 // how much of the background statistics survives each sentence
	checkInterval = 5     // epochs between checks of the mean, which moves slowly
)

// A learner runs MIRA. For each sentence it takes a hope, with a high score and high BLEU, and a
// fear, with a high score and low BLEU, and moves the weights until the hope wins by their
// difference in BLEU (Chiang, Marton and Resnik 2008, "Online Large-Margin Training of Syntactic and
// Structural Translation Features").
type learner struct {
	bleu       *eval.BLEU
	step       float32
	weights    []float32
	background eval.BLEUStats // of recent hopes: a sentence is judged as a part of them
	gains      []float32      // by class
	difference []float32
}

// mira returns the mean of the weights over all updates, as of the check at which that mean picks
// the best translations from the pools. The result is scaled so that the dense weights have an L1 norm of 1.
func (p *Problem) mira(ctx context.Context, pools []pool, start []float32, o Options, random *rand.Rand) ([]float32, error) {
	l := learner{bleu: p.BLEU, step: float32(o.Step), weights: slices.Clone(start), difference: make([]float32, len(start))}
	for i := range l.background {
		l.background[i] = 1
	}
	sum := make([]float64, len(start))
	best, bestBLEU := start, -1.0
	for left := o.Epochs - 1; left >= 0; left-- {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, sentence := range random.Perm(len(pools)) {
			l.update(&pools[sentence])
			for i, w := range l.weights {
				sum[i] += float64(w)
			}
		}
		if left%checkInterval != 0 {
			continue
		}
		mean := normalized(sum, p.Sparse)
		var stats eval.BLEUStats
		for i := range pools {
			stats = stats.Add(pools[i].best(mean))
		}
		if score := p.BLEU.Score(stats[:]); score > bestBLEU {
			best, bestBLEU = mean, score
		}
	}
	return best, nil
}

func (l *learner) update(p *pool) {
	hope, fear := l.hopeAndFear(p)
	margin := l.gains[p.classOf[hope]] - l.gains[p.classOf[fear]]
	hopeValues, fearValues := p.candidate(hope, len(l.weights)), p.candidate(fear, len(l.weights))
	for i := range l.difference {
		l.difference[i] = hopeValues[i] - fearValues[i]
	}
	if loss := margin - dot(l.weights, l.difference); loss > 0 {
		step := min(l.step, loss/dot(l.difference, l.difference))
		for i, d := range l.difference {
			l.weights[i] += step * d
		}
	}
	l.background = l.background.Scale(decay).Add(p.classes[p.classOf[hope]])
}

// hopeAndFear sets the gains: the BLEU, from 0 to 1, of the background with a candidate, times its
// length in words. They are relative to the first class, which keeps their precision.
func (l *learner) hopeAndFear(p *pool) (hope, fear int) {
	l.gains = l.gains[:0]
	var first float64
	for class := range p.classes {
		stats := l.background.Add(p.classes[class])
		gain := l.bleu.Score(stats[:]) / 100 * stats.ReferenceLength()
		if class == 0 {
			first = gain
		}
		l.gains = append(l.gains, float32(gain-first))
	}
	bestHope, bestFear := float32(math.Inf(-1)), float32(math.Inf(-1))
	for i, class := range p.classOf {
		score, gain := dot(l.weights, p.values[i*len(l.weights):]), l.gains[class]
		if score+gain > bestHope {
			hope, bestHope = i, score+gain
		}
		if score-gain > bestFear {
			fear, bestFear = i, score-gain
		}
	}
	return hope, fear
}

func normalized(weights []float64, sparse []bool) []float32 {
	norm := 0.0
	for i, w := range weights {
		if sparse == nil || !sparse[i] {
			norm += math.Abs(w)
		}
	}
	norm = cmp.Or(norm, 1)
	scaled := make([]float32, len(weights))
	for i, w := range weights {
		scaled[i] = float32(w / norm)
	}
	return scaled
}
