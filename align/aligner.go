package align

import (
	"context"
	"math"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
)

// Alignment is what a model makes of one pair.
type Alignment struct {
	Links                      Links // symmetrised
	SourceLength, TargetLength int   // in tokens

	// Forward is the mean log probability of a target token given the source, and Reverse that of a
	// source token given the target. Both are ln 1e-9, the least possible, if a side is empty.
	Forward, Reverse float64
}

// Aligner aligns pairs one at a time. It is not safe for concurrent use: make one for each goroutine.
type Aligner struct {
	model     *Model
	heuristic Heuristic
	encoders  [2]encoder
	words     pair
	grid      grid
	links     [2]Links // by direction
	joiner    symmetrizer
}

// NewAligner returns an aligner that symmetrises with h, which must be valid.
func (m *Model) NewAligner(h Heuristic) *Aligner {
	return &Aligner{model: m, heuristic: h, encoders: [2]encoder{m.newEncoder(source, false), m.newEncoder(target, false)}}
}

func (m *Model) newAligners(threads int) []*Aligner {
	aligners := make([]*Aligner, parallel.Threads(threads))
	for k := range aligners {
		aligners[k] = m.NewAligner(m.options.Symmetrize)
	}
	return aligners
}

// WithHeuristic returns the same model with another heuristic for [Model.Align], which must be valid.
func (m *Model) WithHeuristic(h Heuristic) *Model {
	clone := *m
	clone.options.Symmetrize = h
	return &clone
}

// Align aligns a stream of pairs and calls emit for each in order. The model does not learn from them.
func (m *Model) Align(ctx context.Context, pairs Batches, run Run, emit func(Alignment) error) error {
	aligners := m.newAligners(run.Threads)
	var seen census
	defer seen.warn(run.logger(), m.options.MaxLength)
	return parallel.Map(ctx, len(aligners), pairs, func(worker int, batch []corpus.Pair) ([]Alignment, error) {
		block := make([]Alignment, len(batch))
		for k, p := range batch {
			block[k] = aligners[worker].Align(text.Fields(p.Source), text.Fields(p.Target))
		}
		return block, nil
	}, func(block []Alignment) error {
		for _, a := range block {
			seen.add([2]int{a.SourceLength, a.TargetLength}, m.options.MaxLength)
			if err := emit(a); err != nil {
				return err
			}
		}
		run.Progress.Report("align", seen.pairs, 0)
		return nil
	})
}

// Align aligns and scores one pair of token sequences.
func (a *Aligner) Align(sourceTokens, targetTokens []string) Alignment {
	for side, tokens := range [2][]string{sourceTokens, targetTokens} {
		a.words[side] = a.encoders[side].encode(a.words[side][:0], tokens)
	}
	return a.align(a.words)
}

// align cuts both sides of a pair that is too long into the same number of equal pieces.
func (a *Aligner) align(p pair) Alignment {
	n, m, limit := len(p[source]), len(p[target]), a.model.options.MaxLength
	a.links[forward], a.links[reverse] = a.links[forward][:0], a.links[reverse][:0]
	var gain [2]float64 // log probability above that of tokens that nothing explains
	least := math.Log(minTokenProb)
	pieces := (max(n, m) + limit - 1) / limit
	for k := range pieces {
		offset := [2]int{k * n / pieces, k * m / pieces}
		piece := pair{p[source][offset[source] : (k+1)*n/pieces], p[target][offset[target] : (k+1)*m/pieces]}
		if !piece.usable(limit) {
			continue
		}
		a.grid.infer(a.model, piece, [2][]jumpCounts{})
		for d := range 2 {
			a.decode(d, offset)
			gain[d] += a.grid.logProb[d].log() - least*float64(len(piece[1-d]))
		}
	}
	return Alignment{
		Links:        a.joiner.join(a.heuristic, a.links[forward].sorted(), a.links[reverse]),
		SourceLength: n, TargetLength: m,
		Forward: least + gain[forward]/float64(max(m, 1)), Reverse: least + gain[reverse]/float64(max(n, 1)),
	}
}

// minAgreement is the mean of its two posteriors that a link of the HMM needs. A link lowers the
// expected error rate if its probability is above half the F-measure, which is about 0.8 to 0.9.
const minAgreement = 0.4

// decode gives each generated token its most probable link, if any. The two directions of the HMM
// decide by the mean of their posteriors; those of the fast model each by its own.
func (a *Aligner) decode(d int, offset [2]int) {
	g, joint := &a.grid, a.model.options.Model == HMM
	n, m := len(g.pair[d]), len(g.pair[1-d])
	other := g.link[1-d]
	for j := range m {
		best, bound := -1, g.null[d][j]
		if joint {
			bound = 2 * minAgreement
		}
		for i, p := range g.link[d][j*n:][:n] {
			if joint {
				p += other[i*m+j]
			}
			if p > bound {
				best, bound = i, p
			}
		}
		if best >= 0 {
			at := [2]int{best, j}
			a.links[d] = append(a.links[d], Link{int32(offset[source] + at[d]), int32(offset[target] + at[1-d])})
		}
	}
}
