package nmt

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/nmt/internal/search"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// deviceWorkers search at once on a device, so that some rank their hypotheses while the device advances another's.
const deviceWorkers = 3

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
	members   []*network.Bound
	tokenizer *text.Tokenizer
	encoder   *encoder

	// Each worker translates whole batches, on a decoder that is built when first needed.
	backends        []kernel.Backend
	decoders        []*network.Decoder
	cores, searches atomic.Int32 // that may be used, and that are running
}

// NewTranslator prepares the model for translation. Zero threads means every core.
func (m *Model) NewTranslator(options DecodeOptions, threads int) (t *Translator, err error) {
	defer catch(&err, lessSearchMemory)
	if err := options.check(m.device != nil); err != nil {
		return nil, err
	}
	if options.Shortlist && m.shortlist == nil {
		return nil, &network.SettingError{Key: "decode.shortlist", Reason: "the model was not trained with shortlist = true"}
	}
	if m.device != nil {
		threads = deviceWorkers
	}
	backends := make([]kernel.Backend, parallel.Threads(threads))
	// Threads that have no batch of their own, as with a single line, help within the kernels.
	share := func() int { return int(t.cores.Load() / max(1, t.searches.Load())) }
	for i := range backends {
		if backends[i], err = newBackend(m.device, options.Kernels, options.Precision, share); err != nil {
			return nil, err
		}
	}
	t = m.translator(options, m.bind(backends[0], m.positions(options)), backends)
	return t, nil
}

func (m *Model) translator(options DecodeOptions, members []*network.Bound, backends []kernel.Backend) *Translator {
	return &Translator{
		model: m, options: options, members: members, tokenizer: text.NewTokenizer(m.SourceLanguage), encoder: m.Vocabularies.newEncoder(),
		backends: backends, decoders: make([]*network.Decoder, len(backends)),
	}
}

// positions is the most rows that a sentence has in translation.
func (m *Model) positions(options DecodeOptions) int {
	return max(m.longestPart()+1, options.search().MaxLength(m.longestPart()))
}

// Translate returns 1 to nbest distinct translations of each line, best first; a blank line has the
// empty one. An nbest above the beam widens it, up to MaxBeam; sampling draws nbest times.
// A line may be translated in parts: see DecodeOptions.Split.
func (t *Translator) Translate(ctx context.Context, lines []string, nbest int) ([][]Hypothesis, error) {
	options, nbest := t.options.search(), max(1, min(nbest, MaxBeam))
	if options.Size = max(options.Size, nbest); t.options.Sample > 0 {
		options.Size = nbest
	}
	parts := make([][]*part, len(lines))
	for i, line := range lines {
		parts[i] = t.split(line)
	}
	batches := t.batchParts(slices.Concat(parts...), options.Size)
	err := parallel.For(ctx, len(t.backends), len(batches), func(worker, i int) error {
		return t.withDecoder(worker, func(d *network.Decoder) error { return t.search(ctx, d, batches[i], options, nbest) })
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
func (t *Translator) batchParts(parts []*part, beam int) (batches [][]*part) {
	// A large model needs many hypotheses to repay fetching its weights. A small one is faster with
	// few, whose states then stay in cache.
	grain := t.backends[0].Grain()
	batchRows := cmp.Or(grain.Hypotheses, min(240, max(60, t.members[0].Size()>>17)))
	held := beam
	if t.model.device != nil { // its batches are so large that the encoder's memory counts: as much as five hypotheses
		held = max(beam, 5)
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(len(b.source), len(a.source)) })
	for len(parts) > 0 {
		n := min(len(parts), max(1, min(batchRows/beam, grain.Pieces/len(parts[0].source)/held)))
		batches, parts = append(batches, parts[:n]), parts[n:]
	}
	return batches
}

// withDecoder runs a search on a worker's decoder.
func (t *Translator) withDecoder(worker int, run func(*network.Decoder) error) (err error) {
	defer catch(&err, lessSearchMemory)
	t.cores.Store(int32(min(len(t.backends), parallel.Threads(0))))
	t.searches.Add(1)
	defer t.searches.Add(-1)
	if t.decoders[worker] == nil {
		d, err := network.NewDecoder(t.backends[worker], t.members)
		if err != nil {
			return err
		}
		if t.options.Shortlist {
			d.Shortlist = t.model.shortlist.of
		}
		t.decoders[worker] = d
	}
	return run(t.decoders[worker])
}

func (t *Translator) search(ctx context.Context, d *network.Decoder, parts []*part, options search.Options, nbest int) error {
	sources := sourcesOf(parts)
	guarded := t.options.CopyGuard && t.options.Sample == 0 && options.Size > 1
	var results [][]search.Result
	var err error
	if o := t.options; o.Sample > 0 {
		results, err = search.Sample(ctx, d, sources, options, search.Sampling{TopK: o.Sample, Temperature: o.Temperature, Seed: uint64(o.Seed)})
	} else {
		results, err = search.Beam(ctx, d, sources, options)
		if err == nil && guarded {
			err = t.guard(ctx, d, parts, results, options)
		}
	}
	if err != nil {
		return err
	}
	for i, p := range parts {
		seen := map[string]bool{} // different pieces can spell the same text
		for _, r := range results[i] {
			line := t.spell(r.Tokens)
			if !seen[line] && len(seen) < nbest {
				seen[line] = true
				p.hypotheses = append(p.hypotheses, Hypothesis{line, r.LogProb, len(r.Tokens), r.Score, !r.Finished()})
			}
		}
		if guarded && nbest > 1 {
			dropCopies(p)
		}
	}
	return nil
}

func sourcesOf(parts []*part) (sources [][]int32) {
	for _, p := range parts {
		sources = append(sources, p.source)
	}
	return sources
}

// spell turns target pieces into raw text.
func (t *Translator) spell(tokens []int32) string {
	return cleanTarget(t.model.Vocabularies.Target.Decode(tokens))
}
