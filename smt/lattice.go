package smt

import (
	"cmp"
	"context"

	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/smt/decoder"
)

// A Graph is what the search found for a line.
type Graph struct {
	// Lattice has an arc for each phrase. Its tokens are truecased and never escaped, and [Model.Text]
	// makes raw text of a path. A path scores as that translation would, so the best is Best.
	Lattice *lattice.Lattice
	Best    Hypothesis
}

// Lattices returns the pruned search graph of each line. That of a blank line has one path, without tokens.
// The options for n-best lists and minimum Bayes risk play no part.
func (m *Model) Lattices(ctx context.Context, lines []string, o DecodeOptions, pruning LatticeOptions) ([]Graph, error) {
	search, err := o.search(m.settings.Limits, 1)
	if err = cmp.Or(err, pruning.Validate()); err != nil {
		return nil, err
	}
	graphs := make([]Graph, len(lines))
	err = parallel.For(ctx, o.Threads, len(lines), func(_, i int) error {
		d := m.decoders.take()
		defer m.decoders.giveBack(d)
		var builder lattice.Builder
		var best decoder.Derivation
		pieces, finish := m.read(lines[i], o.Tokenized)
		end, words := 0, 0
		for _, piece := range pieces {
			found, last, err := d.Lattice(ctx, piece, search, float32(pruning.Threshold), &builder, end)
			if err != nil {
				return err
			}
			best, end, words = join(best, found), last, words+len(piece)
		}
		whole, err := builder.Build(0, end)
		if err != nil {
			return err
		}
		graphs[i] = Graph{whole.Prune(pruning.Threshold, pruning.Density*words), Hypothesis{finish(best.Words), float64(best.Score), best.Values, best.Copied}}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return graphs, nil
}
