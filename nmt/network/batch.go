package network

import (
	"slices"

	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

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
type sequences struct {
	tokens, positions *graph.Input // [rows x 1]
	firsts, lasts     *graph.Input // [sentences x 1]: their rows
	spans, crossSpans *graph.Input // pair each sentence with itself, and with its source
	timelines         map[bool]*graph.Timeline
}

func newSequences(g *graph.Graph) *sequences {
	return &sequences{g.Input(), g.Input(), g.Input(), g.Input(), g.Input(), g.Input(), map[bool]*graph.Timeline{}}
}

// timeline returns the order in which a recurrence reads the rows.
func (s *sequences) timeline(g *graph.Graph, backwards bool) *graph.Timeline {
	if s.timelines[backwards] == nil {
		s.timelines[backwards] = g.Timeline()
	}
	return s.timelines[backwards]
}

// set describes p, which translates source or is it.
func (s *sequences) set(p, source *packed) {
	s.tokens.SetInts(p.tokens, 1)
	s.positions.SetInts(p.positions, 1)
	lasts := slices.Clone(p.starts[1:])
	for i := range lasts {
		lasts[i]--
	}
	s.firsts.SetInts(p.starts[:len(lasts)], 1)
	s.lasts.SetInts(lasts, 1)
	s.spans.SetInts(p.spans(p), kernel.SpanCols)
	crossSpans := p.spans(source)
	s.crossSpans.SetInts(crossSpans, kernel.SpanCols)
	for backwards, timeline := range s.timelines {
		timeline.Set(crossSpans, backwards)
	}
}

// packEnded ends each sentence with its end mark.
func packEnded(sentences [][]int32) *packed {
	p := new(packed)
	for _, pieces := range sentences {
		p.add(pieces, []int32{subword.EOS})
	}
	return p
}

// Batch is sentence pairs as piece ids, without end marks.
type Batch struct {
	Sources, Targets [][]int32
	Weights          []float32 // of each pair's loss, in training
	Numbers          []int32   // of the pairs in their corpus, for hooks
}

// Append adds a pair to a training batch.
func (b *Batch) Append(source, target []int32, weight float32, number int32) {
	b.Sources, b.Targets, b.Weights, b.Numbers = append(b.Sources, source), append(b.Targets, target), append(b.Weights, weight), append(b.Numbers, number)
}
