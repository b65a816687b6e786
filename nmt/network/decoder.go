package network

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/internal/search"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// stepInputs describe one new piece of each hypothesis. Of sequences, only tokens, positions and
// crossSpans are set.
type stepInputs struct {
	*sequences
	history  *graph.Input // as in kernel.CachedAttention, for caches with a row for each state
	previous *graph.Input // [rows x 1]: the prefix's row, in caches that start with a row for each sentence
	caches   []*graph.Cache
}

func (in *stepInputs) newCache() *graph.Cache {
	in.caches = append(in.caches, new(graph.Cache))
	return in.caches[len(in.caches)-1]
}

// Decoder runs an ensemble one target piece at a time. A state is a row of each of its caches, which
// only grow, so nothing is copied when hypotheses fork or die.
type Decoder struct {
	// Shortlist, if not nil, returns the only pieces that may translate a source.
	Shortlist func(source []int32) []int32

	backend kernel.Backend
	network *Network // the first member's

	encoderGraph, stepGraph *graph.Graph
	source                  *sequences
	in                      *stepInputs
	encoded, memory         []*graph.Tensor // the encoder graph's results, and the same in the step graph
	outputs                 graph.Ensemble
	query                   graph.Query
	tokens, logProbs        *graph.Tensor

	sources    *packed
	shortlists []shortlist // of each sentence
	parents    []search.State
	lengths    []int32
	out        search.Predictions
	scratch    struct{ tokens, positions, previous, spans, history []int32 }
}

type shortlist struct {
	tokens []int32
	layers *graph.Shortlist
}

// NewDecoder builds a decoder for constant networks with the same vocabularies and Start.
func NewDecoder(backend kernel.Backend, members []*Bound) (d *Decoder, err error) {
	d = &Decoder{backend: backend, network: members[0].Network}
	var sizes []int // of each member's memory
	d.encoderGraph, err = graph.Build(backend, func(g *graph.Graph) *graph.Tensor {
		d.source, d.encoded, sizes = newSequences(g), nil, nil
		for _, member := range members {
			memory := member.body.encode(member.in(g, Dropout{}), d.source)
			d.encoded, sizes = append(d.encoded, memory...), append(sizes, len(memory))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.stepGraph, err = graph.Build(backend, func(g *graph.Graph) *graph.Tensor {
		d.in, d.memory, d.outputs = &stepInputs{sequences: newSequences(g), history: g.Input(), previous: g.Input()}, nil, nil
		for i, member := range members {
			for range sizes[i] {
				d.memory = append(d.memory, g.Param(kernel.Matrix{}, kernel.Matrix{}))
			}
			b := member.in(g, Dropout{})
			d.outputs = append(d.outputs, b.outputLayer(b.body.step(b, d.in, d.memory[len(d.memory)-sizes[i]:])))
		}
		d.tokens, d.logProbs = g.TopK(d.outputs, &d.query)
		return nil
	})
	return d, err
}

// Start implements search.Stepper.
func (d *Decoder) Start(sources [][]int32) (first int32, err error) {
	d.sources, d.parents, d.lengths, d.shortlists = packEnded(sources), d.parents[:0], d.lengths[:0], nil
	d.source.set(d.sources, d.sources)
	err = d.encoderGraph.Run()
	for i, encoded := range d.encoded {
		d.memory[i].Value = encoded.Value
	}
	for _, cache := range d.in.caches {
		cache.Reset()
	}
	for i := 0; i < len(sources) && d.Shortlist != nil; i++ {
		tokens := d.Shortlist(sources[i])
		d.shortlists = append(d.shortlists, shortlist{tokens, d.stepGraph.Shortlist(d.outputs, tokens)})
	}
	return d.network.Start, err
}

// Step implements search.Stepper.
func (d *Decoder) Step(extensions []search.Extension, k int) (*search.Predictions, error) {
	return d.step(extensions, min(k, d.network.output.rows), nil)
}

// Score implements search.Stepper, for a decoder without a Shortlist.
func (d *Decoder) Score(extensions []search.Extension, tokens []int32) (*search.Predictions, error) {
	return d.step(extensions, len(tokens)/len(extensions), tokens)
}

func (d *Decoder) step(extensions []search.Extension, k int, given []int32) (*search.Predictions, error) {
	out := &d.out
	out.First = search.State(len(d.parents))
	d.query = graph.Query{K: k, Given: given, Groups: d.query.Groups[:0]}
	d.describe(extensions)
	if err := d.stepGraph.Run(); err != nil {
		return nil, err
	}
	out.K = d.query.K
	out.Tokens, out.LogProbs = resized(out.Tokens, len(extensions)*out.K), resized(out.LogProbs, len(extensions)*out.K)
	wait := d.backend.Fetch(out.LogProbs, d.logProbs.Value)
	d.backend.ReadInts(out.Tokens, d.tokens.Value)
	wait()
	for i := 0; i < len(out.Tokens) && d.shortlists != nil; i++ {
		out.Tokens[i] = d.shortlists[extensions[i/out.K].Sentence].tokens[out.Tokens[i]]
	}
	return out, nil
}

// describe makes a state of each extension, and sets the step graph's inputs.
func (d *Decoder) describe(extensions []search.Extension) {
	s, sentences := &d.scratch, int32(len(d.sources.starts)-1)
	s.tokens, s.positions, s.previous, s.spans = s.tokens[:0], s.positions[:0], s.previous[:0], s.spans[:0]
	for i, e := range extensions {
		position, previous := int32(0), int32(e.Sentence)
		if e.Prefix != search.Initial {
			position, previous = d.lengths[e.Prefix], sentences+int32(e.Prefix)
		}
		s.tokens, s.positions, s.previous = append(s.tokens, e.Token), append(s.positions, position), append(s.previous, previous)
		d.parents, d.lengths = append(d.parents, e.Prefix), append(d.lengths, position+1)
		if i == 0 || extensions[i-1].Sentence != e.Sentence {
			key, keys := d.sources.span(e.Sentence)
			s.spans = append(s.spans, int32(i), 0, key, keys)
		}
		s.spans[len(s.spans)-kernel.SpanCols+1]++
	}
	for i := 0; i < len(s.spans) && d.shortlists != nil; i += kernel.SpanCols {
		list := d.shortlists[extensions[s.spans[i]].Sentence]
		d.query.K = min(d.query.K, len(list.tokens))
		d.query.Groups = append(d.query.Groups, graph.Group{Rows: int(s.spans[i+1]), Shortlist: list.layers})
	}
	cols := int(slices.Max(s.positions)) + 2
	s.history = resized(s.history, len(extensions)*cols)
	for i := range extensions {
		row, at := s.history[i*cols:], d.out.First+search.State(i)
		for row[0] = d.lengths[at]; at != search.Initial; at = d.parents[at] {
			row[d.lengths[at]] = int32(at)
		}
	}
	d.in.tokens.SetInts(s.tokens, 1)
	d.in.positions.SetInts(s.positions, 1)
	d.in.previous.SetInts(s.previous, 1)
	d.in.crossSpans.SetInts(s.spans, kernel.SpanCols)
	d.in.history.SetInts(s.history, cols)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
