package align

import "math"

// grid holds one pair's numbers. In direction d, with n given and m generated tokens, link[d][j*n+i]
// concerns generated token j and given token i, and null[d][j] the same token and the empty word.
// They are translation probabilities after load, and posterior probabilities after infer.
type grid struct {
	pair    pair
	hashes  []uint64 // of the target words
	slots   []int32  // [source token][target token]: the place of their cell in its row, or -1
	touched int32
	link    [2][]float32
	null    [2][]float32

	logProb  [2]logProduct // of the generated sentence
	diagonal diagonal
	trellis  trellis
}

// load looks up every pair of words of p, neither side of which may be empty.
func (g *grid) load(t *table, p pair) {
	g.pair = p
	n, m := len(p[source]), len(p[target])
	g.hashes = resize(g.hashes, m)
	for j, word := range p[target] {
		g.hashes[j] = hashWord(word)
	}
	for d := range 2 {
		g.link[d], g.null[d] = resize(g.link[d], n*m), resize(g.null[d], len(p[1-d]))
		for j, word := range p[1-d] {
			g.null[d][j] = 0
			if word != unknown {
				g.null[d][j] = t.null[d][word]
			}
		}
	}
	g.slots = resize(g.slots, n*m)
	for i, word := range p[source] {
		t.row(word).locate(g.hashes, g.slots[i*m:])
	}
	for i, word := range p[source] {
		g.touched += t.row(word).touch(g.slots[i*m:][:m])
	}
	for i, word := range p[source] {
		t.row(word).gather(p[target], g.slots[i*m:], g.link[forward][i:], n, g.link[reverse][i*m:])
	}
}

// infer computes the posteriors of p under m. It adds expected jumps to counts unless they are nil.
func (g *grid) infer(m *Model, p pair, counts [2][]jumpCounts) {
	g.load(&m.table, p)
	for d := range 2 {
		g.logProb[d] = logProduct{factor: 1}
		if m.jumps[d] != nil {
			g.inferHMM(d, m.jumps[d], counts[d])
		} else {
			g.inferDiagonal(d, m.tension[d])
		}
	}
}

// minTokenProb is the least that one token's probability counts for in a score.
const minTokenProb = 1e-9

// logProduct is the logarithm of a product of token probabilities, with few calls of math.Log.
type logProduct struct{ sum, factor float64 }

func (l *logProduct) multiply(p float32) {
	if l.factor *= max(float64(p), minTokenProb); l.factor < 1e-200 {
		l.sum, l.factor = l.log(), 1
	}
}

func (l *logProduct) log() float64 { return l.sum + math.Log(l.factor) }
