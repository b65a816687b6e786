package align

// trellis holds the buffers of the forward-backward algorithm. Position 0 is the start of the given
// sentence, 1 to n are its tokens and n+1 is its end.
type trellis struct {
	states []state   // by position, without the end
	mass   []float32 // [step][position]: forward probability of the real and the empty state together
	sums   []float32 // by step: the sum of mass, which is the probability of the token before it
	beta   []float32 // by position: backward probability, which the two states share
	window []float32 // position p at index p+backward, so that the short jumps from p start at index p
}

// state is a position as the origin of jumps.
type state struct {
	class uint16
	leap  float32 // probability of a leap to any one position
	probs *[band + 1]float32
	flow  [band + 1]float32 // expected jumps, divided by their probability
}

// inferHMM runs the forward-backward algorithm in direction d, and adds to counts unless it is nil.
func (g *grid) inferHMM(d int, model *jumps, counts []jumpCounts) {
	t, n, m := &g.trellis, len(g.pair[d]), len(g.pair[1-d])
	t.prepare(model, g.pair[d], m)
	inside := t.window[backward+1:][:n]
	mass := func(step int) []float32 { return t.mass[step*(n+1):][:n+1] }

	// Emissions are divided by the last step's sum, and kept so for the way back.
	for j := range m {
		before, after, link := mass(j), mass(j+1), g.link[d][j*n:][:n]
		far := t.spread(before, beam*t.sums[j])
		word, null := (1-hmmNull)/t.sums[j], hmmNull*(g.null[d][j]+hmmFloor)/t.sums[j]
		g.null[d][j], after[0] = null, null*before[0]
		sum := after[0]
		before, after = before[1:][:n], after[1:][:n]
		for i, p := range link {
			p = word * (p + hmmFloor)
			link[i], after[i] = p, p*(inside[i]+far)+null*before[i]
			sum += after[i]
		}
		t.sums[j+1] = sum
		g.logProb[d].multiply(sum)
	}

	far := t.spread(mass(m), beam*t.sums[m])
	end := 1 / (t.window[backward+n+1] + far)
	clear(t.window)
	clear(t.beta)
	t.window[backward+n+1] = end
	t.collect(mass(m), beam*t.sums[m], 0, end, counts != nil)
	t.window[backward+n+1] = 0

	for j := m - 1; j >= 0; j-- {
		link, null := g.link[d][j*n:][:n], g.null[d][j]
		before, after, beta := mass(j)[1:][:n], mass(j + 1)[1:][:n], t.beta[1:][:n]
		stayed, sum := null*mass(j)[0]*t.beta[0], float32(0)
		for i, p := range link {
			stay := null * before[i]
			inside[i], link[i] = p*beta[i], (after[i]-stay)*beta[i]
			sum += inside[i]
			stayed += stay * beta[i]
		}
		g.null[d][j] = stayed
		t.collect(mass(j), beam*t.sums[j], null, sum, counts != nil)
	}
	if counts != nil {
		t.addJumps(counts)
	}
}

func (t *trellis) prepare(model *jumps, given []int32, steps int) {
	width := len(given) + 1
	t.states, t.beta, t.window = resize(t.states, width), resize(t.beta, width), resize(t.window, width+band)
	t.mass, t.sums = resize(t.mass, (steps+1)*width), resize(t.sums, steps+1)
	clear(t.mass[:width])
	t.mass[0], t.sums[0] = 1, 1
	for p := range t.states {
		class := uint16(rareClass)
		if p == 0 {
			class = startClass
		} else if given[p-1] != unknown {
			class = model.class[given[p-1]]
		}
		probs := &model.probs[class]
		t.states[p] = state{class: class, leap: probs[leap] / float32(width), probs: probs}
	}
}

// spread fills the window with the mass that short jumps bring to each position, and returns the
// mass that leaps bring to every one.
func (t *trellis) spread(mass []float32, threshold float32) (far float32) {
	window, states := t.window, t.states[:len(mass)]
	clear(window)
	for p, x := range mass {
		far += x * states[p].leap
		if x >= threshold {
			addScaled((*[band]float32)(window[p:]), (*[band]float32)(states[p].probs[:]), x)
		}
	}
	return far
}

// collect is the transpose of spread. It takes beta one step back, given the empty word's emission
// and the window, which holds each position's emission times its beta, and has this sum.
func (t *trellis) collect(mass []float32, threshold, null, sum float32, count bool) {
	states, beta := t.states[:len(mass)], t.beta[:len(mass)]
	for p, x := range mass {
		s := &states[p]
		b := null*beta[p] + s.leap*sum
		if x >= threshold {
			ahead := (*[band]float32)(t.window[p:])
			b += dot(ahead, (*[band]float32)(s.probs[:]))
			if count && x*b >= minCount {
				addScaled((*[band]float32)(s.flow[:]), ahead, x)
				s.flow[leap] += x * sum
			}
		}
		beta[p] = b
	}
}

func (t *trellis) addJumps(counts []jumpCounts) {
	for p := range t.states {
		s := &t.states[p]
		s.flow[leap] /= float32(len(t.states))
		for k, flow := range &s.flow {
			counts[s.class][k] += int64(flow * s.probs[k] * one)
		}
	}
}

// addScaled is dst[k] += x * src[k] for every k.
func addScaled(dst, src *[band]float32, x float32) {
	for k := 0; k < band; k += 4 {
		dst[k] += x * src[k]
		dst[k+1] += x * src[k+1]
		dst[k+2] += x * src[k+2]
		dst[k+3] += x * src[k+3]
	}
}

// dot is the sum of a[k] * b[k].
func dot(a, b *[band]float32) float32 {
	var s0, s1, s2, s3 float32
	for k := 0; k < band; k += 4 {
		s0 += a[k] * b[k]
		s1 += a[k+1] * b[k+1]
		s2 += a[k+2] * b[k+2]
		s3 += a[k+3] * b[k+3]
	}
	return (s0 + s2) + (s1 + s3)
}
