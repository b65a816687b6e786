package nmt

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// state is a target prefix that a stepper has read. Any number of extensions may share one.
type state int32

// initial is the state before the first piece.
const initial state = -1

// extension is a prefix followed by one more piece. The first piece of every prefix is eos.
type extension struct {
	sentence int
	prefix   state
	token    int32
}

// predictions are the likeliest next pieces of some extensions, k for each, best first.
type predictions struct {
	k        int
	tokens   []int32
	logProbs []float32 // natural logarithms
	first    state     // extension i has become the state first+i
}

// stepper is a model as a search sees it: one target piece at a time.
type stepper interface {
	// start begins a batch of sentences, and ends all earlier states.
	start(sources [][]int32) error
	// step reads extensions of any lengths, and predicts up to k pieces for each. The result is
	// valid until the next call.
	step(extensions []extension, k int) (*predictions, error)
}

// decoder is the Transformer's stepper. A state is a row of each layer's cache.
type decoder struct {
	backend    kernel.Backend
	vocabulary int

	encoderGraph, stepGraph *graph.Graph
	source, target          *sequences
	history, crossSpans     *graph.Input
	encoded, memory         []*graph.Tensor // the encoder graph's results, and the same in the step graph
	caches                  []graph.Cache
	tokens, logProbs        *graph.Tensor

	sources packed
	parents []state
	lengths []int32
	out     predictions
	scratch struct{ tokens, positions, spans, history []int32 }
}

func newDecoder(backend kernel.Backend, t *transformer, net network) (d *decoder, err error) {
	d = &decoder{backend: backend, vocabulary: t.embeddings.rows, caches: make([]graph.Cache, t.DecoderLayers)}
	d.encoderGraph, err = net.build(backend, func(n *network) *graph.Tensor {
		d.source = newSequences(n)
		d.encoded = t.encode(n, d.source)
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.stepGraph, err = net.build(backend, func(n *network) *graph.Tensor {
		d.target, d.history, d.crossSpans, d.memory = newSequences(n), n.Input(), n.Input(), nil
		for range d.encoded {
			d.memory = append(d.memory, n.Param(kernel.Matrix{}, kernel.Matrix{}))
		}
		output := t.decode(n, d.target, d.memory, d.crossSpans, func(layer int, qkv *graph.Tensor) *graph.Tensor {
			return n.CachedAttention(qkv, &d.caches[layer], d.history, t.Heads)
		})
		d.tokens, d.logProbs = n.TopK(output, &d.out.k)
		return nil
	})
	return d, err
}

func (d *decoder) start(sources [][]int32) error {
	d.sources, d.parents, d.lengths = packed{}, d.parents[:0], d.lengths[:0]
	for _, source := range sources {
		d.sources.add(source, []int32{eos})
	}
	d.source.set(&d.sources)
	err := d.encoderGraph.Run()
	for layer, encoded := range d.encoded {
		d.memory[layer].Value = encoded.Value
		d.caches[layer].Reset()
	}
	return err
}

func (d *decoder) step(extensions []extension, k int) (*predictions, error) {
	s, out := &d.scratch, &d.out
	s.tokens, s.positions, s.spans = s.tokens[:0], s.positions[:0], s.spans[:0]
	out.first, out.k = state(len(d.parents)), min(k, d.vocabulary)
	for i, e := range extensions {
		var position int32
		if e.prefix != initial {
			position = d.lengths[e.prefix]
		}
		s.tokens, s.positions = append(s.tokens, e.token), append(s.positions, position)
		d.parents, d.lengths = append(d.parents, e.prefix), append(d.lengths, position+1)
		if i == 0 || extensions[i-1].sentence != e.sentence {
			key, keys := d.sources.span(e.sentence)
			s.spans = append(s.spans, int32(i), 0, key, keys)
		}
		s.spans[len(s.spans)-kernel.SpanCols+1]++
	}
	cols := int(slices.Max(s.positions)) + 2
	s.history = resized(s.history, len(extensions)*cols)
	for i := range extensions {
		row, at := s.history[i*cols:], out.first+state(i)
		for row[0] = d.lengths[at]; at != initial; at = d.parents[at] {
			row[d.lengths[at]] = int32(at)
		}
	}
	d.target.tokens.SetInts(s.tokens, 1)
	d.target.positions.SetInts(s.positions, 1)
	d.crossSpans.SetInts(s.spans, kernel.SpanCols)
	d.history.SetInts(s.history, cols)
	if err := d.stepGraph.Run(); err != nil {
		return nil, err
	}
	out.tokens, out.logProbs = resized(out.tokens, len(extensions)*out.k), resized(out.logProbs, len(extensions)*out.k)
	d.backend.ReadInts(out.tokens, d.tokens.Value)
	d.backend.ReadFloats(out.logProbs, d.logProbs.Value)
	return out, nil
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
