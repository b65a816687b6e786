package decoder

import (
	"context"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/lattice"
)

// Lattice returns the best translation of a sentence, and adds to a builder those arcs of the search graph
// that lie on a path within threshold of it. They lead from the node start to the node end, through
// nodes numbered between those, so that sentences can be chained.
func (d *Decoder) Lattice(ctx context.Context, words []string, search Search, threshold float32, b *lattice.Builder, start int) (best Derivation, end int, err error) {
	if err := d.run(ctx, words, search, true); err != nil {
		return Derivation{}, 0, err
	}
	g := &d.graph
	shortfalls := g.shortfalls(threshold)
	numbers, tokens := make([]int, len(g.nodes)), map[*Option][]string{}
	numbers[0], end = start, start
	for node := 1; node < len(g.nodes); node++ {
		if shortfalls[node] > threshold {
			continue
		}
		end++
		numbers[node] = end
		for a := range g.arcsTo(node) {
			if shortfalls[node]+(g.nodes[node].score-a.score) > threshold {
				continue
			}
			option := &d.sentence.choices[a.choice].options[a.option]
			if tokens[option] == nil {
				tokens[option] = d.appendTarget(nil, option)
			}
			b.Add(numbers[a.from], end, tokens[option], float64(a.score)-float64(g.nodes[a.from].score))
		}
	}
	return d.derivations(1)[0], end, nil
}

// shortfalls returns how far the best path through each node is below the best of all, where that is
// within the threshold. A path falls short by what its arcs lose to the best ways to their nodes.
func (g *graph) shortfalls(threshold float32) []float32 {
	shortfalls := slices.Repeat([]float32{float32(math.Inf(1))}, len(g.nodes))
	shortfalls[len(g.nodes)-1] = 0
	for node := len(g.nodes) - 1; node > 0; node-- {
		if shortfalls[node] <= threshold {
			for a := range g.arcsTo(node) {
				shortfalls[a.from] = min(shortfalls[a.from], shortfalls[node]+(g.nodes[node].score-a.score))
			}
		}
	}
	return shortfalls
}
