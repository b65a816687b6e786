package align

// The diagonal model is that of Dyer, Chahuneau and Smith 2013, "A Simple, Fast, and Effective
// Reparameterization of IBM Model 2". With n given and m generated tokens, counted from 1, token j
// comes from the empty word with probability p0, and otherwise from token i in proportion to
// exp(-tension |i/n - j/m|).

import "math"

const (
	diagonalNull   = 0.08 // p0
	initialTension = 4
	minTension     = 0.1
	maxTension     = 14
	diagonalFloor  = 1e-20 // added to every translation probability
)

// ramp holds exp(tension x) and exp(-tension x) at the relative position x of each token of a sentence.
type ramp struct{ up, down []float32 }

func (r *ramp) set(tension float64, n int) {
	r.up, r.down = resize(r.up, n), resize(r.down, n)
	step := math.Exp(tension / float64(n))
	back, up, down := 1/step, 1.0, 1.0
	for i := range n {
		up, down = up*step, down*back
		r.up[i], r.down[i] = float32(up), float32(down)
	}
}

// diagonal is the prior for one pair of lengths. It factors on each side of the diagonal:
// p(i | j) is given.up[i] * generated.down[j] * norm[j] for i < split[j], and has up and down
// exchanged from there on.
type diagonal struct {
	given, generated ramp
	split            []int
	norm             []float32
}

func (p *diagonal) set(tension float64, n, m int) {
	p.given.set(tension, n)
	p.generated.set(tension, m)
	p.split, p.norm = resize(p.split, m), resize(p.norm, m)
	i, sum := 0, float32(0)
	for j := range m {
		for ; (i+1)*m <= (j+1)*n; i++ {
			sum += p.given.up[i]
		}
		p.split[j], p.norm[j] = i, sum*p.generated.down[j]
	}
	i, sum = n, 0
	for j := m - 1; j >= 0; j-- {
		for ; i > p.split[j]; i-- {
			sum += p.given.down[i-1]
		}
		p.norm[j] = (1 - diagonalNull) / (p.norm[j] + sum*p.generated.up[j])
	}
}

func (g *grid) inferDiagonal(d int, tension float64) {
	n, m := len(g.pair[d]), len(g.pair[1-d])
	p := &g.diagonal
	p.set(tension, n, m)
	for j := range m {
		link, split := g.link[d][j*n:][:n], p.split[j]
		null := diagonalNull * (g.null[d][j] + diagonalFloor)
		sum := null + weigh(link[:split], p.given.up, p.generated.down[j]*p.norm[j]) +
			weigh(link[split:], p.given.down[split:], p.generated.up[j]*p.norm[j])
		g.logProb[d].multiply(sum)
		inverse := 1 / sum
		g.null[d][j] = null * inverse
		for i := range link {
			link[i] *= inverse
		}
	}
}

// weigh multiplies translation probabilities by prior[i] * factor and returns their sum.
func weigh(link, prior []float32, factor float32) (sum float32) {
	prior = prior[:len(link)]
	for i, p := range link {
		p = (p + diagonalFloor) * (prior[i] * factor)
		link[i] = p
		sum += p
	}
	return sum
}

// shape is the two lengths of a pair, and how many pairs have them.
type shape struct {
	lengths [2]int
	pairs   int
}

// fitTension moves the tension of direction d towards the one at which the prior's mean distance from
// the diagonal equals the observed one, which maximises the likelihood. That mean is the slope of the
// mean log norm, so Newton's method needs its value at three points. The step is halved, since the
// observed distance is itself biased towards the prior.
func fitTension(tension, distance float64, d int, shapes []shape) float64 {
	var p diagonal
	meanLogNorm := func(tension float64) float64 {
		var sum, tokens float64
		for _, s := range shapes {
			p.set(tension, s.lengths[d], s.lengths[1-d])
			product := logProduct{factor: 1}
			for _, norm := range p.norm {
				product.multiply(1 / norm / float32(s.lengths[d]+1))
			}
			sum -= float64(s.pairs) * product.log()
			tokens += float64(s.pairs * len(p.norm))
		}
		return sum / tokens
	}
	const h = 0.5
	below, here, above := meanLogNorm(tension-h), meanLogNorm(tension), meanLogNorm(tension+h)
	mean, variance := (above-below)/(2*h), (2*here-above-below)/(h*h)
	if variance < 1e-5 { // sentences of one word leave nothing to fit
		return tension
	}
	return min(max(tension+(mean-distance)/variance/2, minTension), maxTension)
}
