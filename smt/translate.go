package smt

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/decoder"
)

// maxPiece is the most tokens that are searched at once. It bounds the memory of a long line.
const maxPiece = 200

// A Hypothesis is a translation of a line.
type Hypothesis struct {
	Text     string
	Score    float64   // the weighted sum of the features, less 100 for each copied word
	Features []float32 // named by [Model.Features]
	Copied   int       // source words that were passed through, having no translation
}

// Translate returns distinct translations of each line of raw text: at least one, the best first.
// That of a blank line is empty.
func (m *Model) Translate(ctx context.Context, lines []string, o DecodeOptions) ([][]Hypothesis, error) {
	wanted := max(o.NBest, 1)
	search, err := o.search(2*wanted - 1) // different tokens can make the same text
	if err != nil {
		return nil, err
	}
	results := make([][]Hypothesis, len(lines))
	err = parallel.For(ctx, o.Threads, len(lines), func(_, i int) error {
		list, err := m.decoders.decode(ctx, m.pieces(lines[i]), search)
		seen := map[string]bool{}
		for _, d := range list {
			if line := m.finish(d.Words); !seen[line] {
				seen[line], results[i] = true, append(results[i], Hypothesis{line, float64(d.Score), d.Values, d.Copied})
			}
			if len(results[i]) == wanted {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// pieces returns the truecased tokens of a line, cut at sentence ends if they are too many to search.
// Source text is composed, as in training, so that a "ü" translates alike however it was saved.
func (m *Model) pieces(line string) (pieces [][]string) {
	line = norm.NFC.String(line)
	if words := tokenize(m.source, line); len(words) <= maxPiece {
		return [][]string{m.truecaser.Truecase(words)}
	}
	for _, part := range m.source.Split(line, maxPiece, func(part string) int { return len(tokenize(m.source, part)) }) {
		pieces = append(pieces, m.truecaser.Truecase(tokenize(m.source, part)))
	}
	return pieces
}

// finish turns target tokens into raw text.
func (m *Model) finish(words []string) string {
	if m.settings.Capitalize {
		words = text.Detruecase(words)
	}
	return m.target.Detokenize(words)
}

// decoders lends out decoders with the same weights, which keep their memory between sentences.
type decoders struct {
	create func() *decoder.Decoder
	mutex  sync.Mutex
	idle   []*decoder.Decoder
}

func (m *Model) newDecoders(weights []float32) *decoders {
	return &decoders{create: func() *decoder.Decoder { return decoder.New(m.table, m.features(), weights) }}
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
func (p *decoders) decode(ctx context.Context, pieces [][]string, search decoder.Search) ([]decoder.Derivation, error) {
	d := p.take()
	defer p.giveBack(d)
	list, err := d.Decode(ctx, pieces[len(pieces)-1], search)
	if err != nil || len(pieces) == 1 {
		return list, err
	}
	search.NBest = 1
	before := decoder.Derivation{Values: make([]float32, len(list[0].Values))}
	for _, piece := range pieces[:len(pieces)-1] {
		best, err := d.Decode(ctx, piece, search)
		if err != nil {
			return nil, err
		}
		before = join(before, best[0])
	}
	before.Words = slices.Clip(before.Words)
	for i := range list {
		list[i] = join(before, list[i])
	}
	return list, nil
}

// join appends b to a, and may reuse a's words and b's values. It leaves out the spans.
func join(a, b decoder.Derivation) decoder.Derivation {
	for i := range b.Values {
		b.Values[i] += a.Values[i]
	}
	return decoder.Derivation{Words: append(a.Words, b.Words...), Values: b.Values, Copied: a.Copied + b.Copied, Score: a.Score + b.Score}
}
