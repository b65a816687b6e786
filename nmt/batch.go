package nmt

import (
	"slices"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// eos ends every sentence, and is also the decoder's first input.
const eos = subword.EOS

// packed holds sentences end to end, one row for each piece, without padding.
type packed struct {
	tokens, positions []int32
	starts            []int32 // of each sentence, and of the one after the last
}

// add appends a sentence that is given in parts.
func (p *packed) add(parts ...[]int32) {
	if p.starts == nil {
		p.starts = []int32{0}
	}
	for position, token := range slices.Concat(parts...) {
		p.tokens, p.positions = append(p.tokens, token), append(p.positions, int32(position))
	}
	p.starts = append(p.starts, int32(len(p.tokens)))
}

// span returns the first row of sentence i and its length.
func (p *packed) span(i int) (first, length int32) { return p.starts[i], p.starts[i+1] - p.starts[i] }

// spans pairs each sentence with its counterpart in keys, as kernel.Attention needs.
func (p *packed) spans(keys *packed) []int32 {
	var spans []int32
	for i := range len(p.starts) - 1 {
		query, queries := p.span(i)
		key, length := keys.span(i)
		spans = append(spans, query, queries, key, length)
	}
	return spans
}

// sequences are the inputs of a graph that describe packed sentences.
type sequences struct{ tokens, positions, spans *graph.Input }

func newSequences(n *network) *sequences { return &sequences{n.Input(), n.Input(), n.Input()} }

func (s *sequences) set(p *packed) {
	s.tokens.SetInts(p.tokens, 1)
	s.positions.SetInts(p.positions, 1)
	s.spans.SetInts(p.spans(p), kernel.SpanCols)
}

// batch is sentence pairs laid out for teacher forcing.
type batch struct {
	source, target packed
	gold           []int32 // the piece that follows each row of target
}

func (b *batch) add(source, target []int32) {
	b.source.add(source, []int32{eos})
	b.target.add([]int32{eos}, target)
	b.gold = append(append(b.gold, target...), eos)
}
