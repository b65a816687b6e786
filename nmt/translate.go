package nmt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/nmt/cpu"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// A batch of sentences is bounded by its hypotheses, and by those times their source's length.
const (
	batchRows   = 240
	batchPieces = 8192
)

// Hypothesis is a translation of a line.
type Hypothesis struct {
	Text    string
	LogProb float64 // natural logarithm
	Length  int     // in pieces, the end mark included
	Score   float64 // LogProb with the length penalty; for a line that was split, the mean over its parts
	// Unfinished is set if the length limit came before the model ended any hypothesis.
	Unfinished bool
}

// Translator translates raw text. It is not safe for concurrent use, but uses several threads itself.
type Translator struct {
	model     *Model
	options   DecodeOptions
	net       network
	tokenizer *text.Tokenizer
	encoder   *subword.Encoder

	// Each worker translates whole batches, on a decoder that is built when first needed.
	backends []kernel.Backend
	decoders []*decoder
	searches atomic.Int32 // running now
}

// NewTranslator prepares the model for translation. Zero threads means every core.
func (m *Model) NewTranslator(options DecodeOptions, threads int) (*Translator, error) {
	if options.Beam < 1 || options.Beam > MaxBeam || !(options.MaxLengthRatio >= 0) {
		return nil, fmt.Errorf("the beam must be 1 to %d, and the length ratio at least 0", MaxBeam)
	}
	var t *Translator
	backends := make([]kernel.Backend, parallel.Threads(threads))
	// Threads that have no batch of their own, as with a single line, help within the kernels.
	share := func() int { return min(len(backends), parallel.Threads(0)) / max(1, int(t.searches.Load())) }
	for i := range backends {
		var err error
		if backends[i], err = cpu.New(options.Kernels, share); err != nil {
			return nil, err
		}
	}
	t = m.translator(options, m.transformer.constants(backends[0], upload(backends[0], m.weights, len(m.weights))), backends)
	return t, nil
}

func (m *Model) translator(options DecodeOptions, w weights, backends []kernel.Backend) *Translator {
	positions := max(m.longestPart()+1, options.maxLength(m.longestPart()))
	return &Translator{
		model: m, options: options, net: network{values: w, encodings: m.transformer.encodings(backends[0], positions)},
		tokenizer: text.NewTokenizer(m.SourceLanguage), encoder: m.vocabulary.NewEncoder(),
		backends: backends, decoders: make([]*decoder, len(backends)),
	}
}

// longestPart is the most pieces that are translated at once. A model loses words from sources that
// are longer than any it was trained on.
func (m *Model) longestPart() int { return max(m.LongestSource, 32) }

// part is a line, or some of a long one.
type part struct {
	source     []int32
	hypotheses []Hypothesis
}

// Translate returns 1 to nbest distinct translations of each line, best first; a blank line has the
// empty one. An nbest above the beam widens it, up to MaxBeam. A long line is translated sentence by sentence.
func (t *Translator) Translate(ctx context.Context, lines []string, nbest int) ([][]Hypothesis, error) {
	options := t.options
	options.Beam = max(options.Beam, min(nbest, MaxBeam))
	size := func(s string) int { return len(pieces(t.encoder, s)) }
	parts := make([][]*part, len(lines))
	for i, line := range lines {
		for _, s := range t.tokenizer.Split(norm.NFC.String(line), t.model.longestPart(), size) {
			if source := pieces(t.encoder, s); len(source) > 0 {
				parts[i] = append(parts[i], &part{source: source})
			}
		}
	}
	batches := batchParts(slices.Concat(parts...), options.Beam)
	err := parallel.For(ctx, len(t.backends), len(batches), func(worker, i int) error {
		return t.search(ctx, worker, batches[i], options, max(1, nbest))
	})
	if err != nil {
		return nil, err
	}
	lists := make([][]Hypothesis, len(lines))
	for i := range lists {
		lists[i] = rejoin(parts[i])
	}
	return lists, nil
}

// batchParts groups parts of similar length, which end at about the same step, longest first.
func batchParts(parts []*part, beam int) (batches [][]*part) {
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(len(b.source), len(a.source)) })
	for len(parts) > 0 {
		n := min(len(parts), max(1, min(batchRows, batchPieces/len(parts[0].source))/beam))
		batches, parts = append(batches, parts[:n]), parts[n:]
	}
	return batches
}

func (t *Translator) search(ctx context.Context, worker int, parts []*part, options DecodeOptions, nbest int) error {
	t.searches.Add(1)
	defer t.searches.Add(-1)
	if t.decoders[worker] == nil {
		d, err := newDecoder(t.backends[worker], t.model.transformer, t.net)
		if err != nil {
			return err
		}
		t.decoders[worker] = d
	}
	var sources [][]int32
	for _, p := range parts {
		sources = append(sources, p.source)
	}
	results, err := beamSearch(ctx, t.decoders[worker], sources, options)
	if err != nil {
		return err
	}
	for i, p := range parts {
		seen := map[string]bool{} // different pieces can spell the same text
		for _, r := range results[i] {
			tokens := r.tokens()
			line := strings.Join(text.Fields(t.model.vocabulary.Decode(tokens)), " ")
			if !seen[line] && len(seen) < nbest {
				seen[line] = true
				p.hypotheses = append(p.hypotheses, Hypothesis{line, r.logProb, len(tokens), r.score, r.token != eos})
			}
		}
	}
	return nil
}

// rejoin makes a line's i-th translation from the i-th of each part, or from its last if it has fewer.
func rejoin(parts []*part) []Hypothesis {
	n := 1
	for _, p := range parts {
		n = max(n, len(p.hypotheses))
	}
	list := make([]Hypothesis, n)
	for i := range list {
		var texts []string
		h := &list[i]
		for _, p := range parts {
			share := p.hypotheses[min(i, len(p.hypotheses)-1)]
			texts = append(texts, share.Text)
			h.LogProb, h.Length, h.Score = h.LogProb+share.LogProb, h.Length+share.Length, h.Score+share.Score/float64(len(parts))
			h.Unfinished = h.Unfinished || share.Unfinished
		}
		h.Text = strings.Join(texts, " ")
	}
	return list
}
