package smt

import (
	"context"
	"slices"
	"sync"

	"github.com/tandem-mt/tandem/smt/decoder"
)

// decoders lends out decoders with the same weights, which keep their memory between sentences.
type decoders struct {
	create func() *decoder.Decoder
	mutex  sync.Mutex
	idle   []*decoder.Decoder
}

func (m *Model) newDecoders(weights []float32) *decoders {
	return &decoders{create: func() *decoder.Decoder {
		features := make([]decoder.Feature, len(m.features))
		for i, f := range m.features {
			features[i] = f.create()
		}
		return decoder.New(m.table, features, weights)
	}}
}

func (p *decoders) take() *decoder.Decoder {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return p.create()
	}
	d := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return d
}

func (p *decoders) giveBack(d *decoder.Decoder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, d)
}

// decode translates the pieces of a line and joins them. The alternatives differ in the last piece.
// Unless it is nil, rerank may reorder the list of each piece.
func (p *decoders) decode(ctx context.Context, pieces [][]string, search decoder.Search, rerank func([]decoder.Derivation)) (list []decoder.Derivation, err error) {
	d := p.take()
	defer p.giveBack(d)
	var before decoder.Derivation
	for i, piece := range pieces {
		if i > 0 {
			before = join(before, list[0])
		}
		if list, err = d.Decode(ctx, piece, search); err != nil {
			return nil, err
		}
		if rerank != nil {
			rerank(list)
		}
	}
	if len(pieces) > 1 {
		before.Words = slices.Clip(before.Words)
		for i := range list {
			list[i] = join(before, list[i])
		}
	}
	return list, nil
}

// join appends b to a, and may reuse a's words and b's values. It leaves out the spans.
func join(a, b decoder.Derivation) decoder.Derivation {
	for i := range a.Values {
		b.Values[i] += a.Values[i]
	}
	return decoder.Derivation{Words: append(a.Words, b.Words...), Values: b.Values, Copied: a.Copied + b.Copied, Score: a.Score + b.Score}
}
