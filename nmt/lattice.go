package nmt

import (
	"context"

	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/nmt/internal/search"
	"github.com/tandem-mt/tandem/nmt/network"
)

// latticePart is the most source pieces that a lattice search takes at once, unless the model was trained
// on more. It cannot drop words as beam search does, so it takes longer sentences.
const latticePart = 256

type (
	// PathFeatures are what a lattice's path is ranked by, or the weight of each.
	PathFeatures = search.Features
	// Path is a lattice's path as raw text, with its features and their weighted sum.
	Path = search.Path
)

// LatticeSearcher finds the paths of lattices that a model prefers. It is not safe for concurrent use,
// but uses several threads itself.
type LatticeSearcher struct {
	translator *Translator
	segments   func(tokens []string) []string
	encoders   []*encoder // of each worker
}

// NewLatticeSearcher prepares the model for lattices, with the beam, the splitting, the precision and the
// kernels of options. segments returns the raw text that each token of a path becomes, with the space
// before it if there is one; it is called concurrently, also for parts of paths.
func (m *Model) NewLatticeSearcher(options DecodeOptions, segments func(tokens []string) []string, threads int) (*LatticeSearcher, error) {
	longer := *m
	longer.LongestSource, options.Shortlist = max(m.LongestSource, latticePart), false
	t, err := longer.NewTranslator(options, threads)
	if err != nil {
		return nil, err
	}
	s := &LatticeSearcher{translator: t, segments: segments}
	for range t.backends {
		s.encoders = append(s.encoders, m.Vocabularies.newEncoder())
	}
	return s, nil
}

// Source is a part of a line, and its lattice.
type Source struct {
	Text    string // without the line's tags
	Lattice *lattice.Lattice

	pieces []int32
}

// Fits reports whether the model has room for the source. If not, it needs no lattice and gets no path.
func (s Source) Fits() bool { return s.pieces != nil }

// Split returns the parts of a line, each of which needs a lattice. A blank line has none. No sentence is
// cut, since its fragments would be cased and spaced as sentences of their own.
func (s *LatticeSearcher) Split(line string) (sources []Source) {
	t := s.translator
	if parts := t.split(line); len(parts) == 1 {
		return []Source{{Text: parts[0].text, pieces: parts[0].source}}
	}
	tags, line := t.model.CutTags(line)
	for _, sentence := range t.tokenizer.Sentences(line) {
		if parts := t.split(tags + sentence); len(parts) == 1 {
			sources = append(sources, Source{Text: sentence, pieces: parts[0].source})
		} else if len(parts) > 1 {
			sources = append(sources, Source{Text: sentence})
		}
	}
	return sources
}

// Search returns paths of the lattice of each source from Split, best first and each text once. A path's
// neural score is that of exactly the pieces that its text has. There are none if the lattice has no
// path, or none that the model has room for. An nbest above the beam widens it, up to MaxBeam.
func (s *LatticeSearcher) Search(ctx context.Context, sources []Source, weights PathFeatures, nbest int) ([][]Path, error) {
	t, results := s.translator, make([][]Path, len(sources))
	var parts []*part
	places := make(map[*part]int, len(sources))
	for i, source := range sources {
		if p := (&part{source: source.pieces}); source.Fits() {
			parts, places[p] = append(parts, p), i
		}
	}
	size := max(t.options.Beam, min(nbest, MaxBeam))
	batches := t.batchParts(parts, size)
	err := parallel.For(ctx, len(t.backends), len(batches), func(worker, i int) error {
		var lattices []*lattice.Lattice
		for _, p := range batches[i] {
			lattices = append(lattices, sources[places[p]].Lattice)
		}
		options := search.LatticeOptions{Weights: weights, Size: size, MaxLength: t.model.positions(t.options)}
		options.Segments, options.Encode = s.segments, func(dst []int32, text string) []int32 {
			return s.encoders[worker].targets.Encode(dst, cleanTarget(text))
		}
		return t.withDecoder(worker, func(d *network.Decoder) error {
			found, err := search.Lattices(ctx, d, sourcesOf(batches[i]), lattices, options)
			for j, paths := range found {
				results[places[batches[i][j]]] = paths
			}
			return err
		})
	})
	return results, err
}
