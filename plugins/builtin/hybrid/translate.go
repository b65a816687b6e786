package hybrid

import (
	"cmp"
	"context"
	"slices"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/smt"
)

// heldBytes is about how much source text has lattices at one time.
const heldBytes = 1 << 15

// Hypothesis is a translation of a line.
type Hypothesis struct {
	nmt.Path
	// Fallback is set if the lattice had no path that the neural model has room for, in the line or a part of it. The text is
	// then the phrase-based model's, and has no neural score or length.
	Fallback bool
}

// proposer returns the phrase-based model's translations of each line.
type proposer func(ctx context.Context, lines []string) ([]smt.Graph, error)

// Translator translates raw text. It is not safe for concurrent use, but uses several threads itself.
type Translator struct {
	searcher *nmt.LatticeSearcher
	propose  proposer
	// alone translates the sentences that are too long for the neural model.
	alone   func(ctx context.Context, lines []string) ([][]smt.Hypothesis, error)
	weights nmt.PathFeatures
	// exhaustive is set if the search meets every path, whatever the weights.
	exhaustive bool
}

// Translate returns 1 to nbest distinct translations of each line, best first; a blank line has the empty one.
func (t *Translator) Translate(ctx context.Context, lines []string, nbest int) ([][]Hypothesis, error) {
	nbest = max(1, nbest)
	sources, sizes := t.split(lines)
	var found [][]Hypothesis
	for len(sources) > 0 {
		n := 0
		for size := 0; n < len(sources) && size < heldBytes; n++ {
			size += len(sources[n].Text)
		}
		best, err := t.fill(ctx, sources[:n])
		if err != nil {
			return nil, err
		}
		lists, err := t.search(ctx, sources[:n], best, t.weights, nbest, nbest)
		if err != nil {
			return nil, err
		}
		clear(sources[:n])
		found, sources = append(found, lists...), sources[n:]
	}
	return rejoin(found, sizes, nbest), nil
}

// split returns the parts of all lines, and how many each has.
func (t *Translator) split(lines []string) (sources []nmt.Source, sizes []int) {
	for _, line := range lines {
		parts := t.searcher.Split(line)
		sources, sizes = append(sources, parts...), append(sizes, len(parts))
	}
	return sources, sizes
}

// fill gives each source that fits its lattice, and returns the phrase-based translations.
func (t *Translator) fill(ctx context.Context, sources []nmt.Source) (best []smt.Hypothesis, err error) {
	texts := map[bool][]string{}
	for _, s := range sources {
		texts[s.Fits()] = append(texts[s.Fits()], s.Text)
	}
	graphs, err := t.propose(ctx, texts[true])
	if err != nil {
		return nil, err
	}
	lists, err := t.alone(ctx, texts[false])
	if err != nil {
		return nil, err
	}
	for i, s := range sources {
		if s.Fits() {
			sources[i].Lattice, best, graphs = graphs[0].Lattice, append(best, graphs[0].Best), graphs[1:]
		} else {
			best, lists = append(best, lists[0][0]), lists[1:]
		}
	}
	return best, nil
}

// search returns 1 to most translations of each source, from a beam of at least that width.
func (t *Translator) search(ctx context.Context, sources []nmt.Source, best []smt.Hypothesis, weights nmt.PathFeatures, width, most int) ([][]Hypothesis, error) {
	found, err := t.searcher.Search(ctx, sources, weights, width)
	if err != nil {
		return nil, err
	}
	lists := make([][]Hypothesis, len(found))
	for i, paths := range found {
		for _, p := range paths[:min(len(paths), most)] {
			lists[i] = append(lists[i], Hypothesis{Path: p})
		}
		if len(paths) == 0 {
			features := nmt.PathFeatures{Lattice: best[i].Score}
			lists[i] = []Hypothesis{{nmt.Path{Text: best[i].Text, Features: features, Score: features.Dot(weights)}, true}}
		}
	}
	return lists, nil
}

// rejoin returns the best translations of each line, given those of its parts.
func rejoin(parts [][]Hypothesis, sizes []int, nbest int) (lines [][]Hypothesis) {
	for _, size := range sizes {
		lines, parts = append(lines, joinAll(parts[:size], nbest)), parts[size:]
	}
	return lines
}

// joinAll joins by halves, so that a line of many parts is not copied once for each.
func joinAll(parts [][]Hypothesis, nbest int) []Hypothesis {
	switch len(parts) {
	case 0:
		return []Hypothesis{{}}
	case 1:
		return parts[0]
	}
	left, right := joinAll(parts[:len(parts)/2], nbest), joinAll(parts[len(parts)/2:], nbest)
	var all []Hypothesis
	for i, a := range left {
		for _, b := range right[:min(len(right), nbest/(i+1))] { // any other pair has nbest better ones
			sum := nmt.PathFeatures{Neural: a.Neural + b.Neural, Lattice: a.Lattice + b.Lattice, Length: a.Length + b.Length}
			all = append(all, Hypothesis{nmt.Path{Text: text.JoinSentences(a.Text, b.Text), Features: sum, Score: a.Score + b.Score}, a.Fallback || b.Fallback})
		}
	}
	slices.SortStableFunc(all, func(a, b Hypothesis) int { return cmp.Compare(b.Score, a.Score) })
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(h Hypothesis) bool {
		drop := seen[h.Text] || len(seen) == nbest
		if !drop {
			seen[h.Text] = true
		}
		return drop
	})
}
