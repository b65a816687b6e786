// Package hybrid joins a phrase-based and a neural model: the first proposes translations, as a lattice or
// an n-best list, and the second chooses among them (Khayrallah et al., "Neural Lattice Search for
// Domain Adaptation in Machine Translation", 2017). Logarithms are natural.
package hybrid

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/smt"
)

// Options are the settings that both hybrids have.
type Options struct {
	Score     string            `toml:"score" choices:"combined,nmt" help:"rank by the tuned sum of both models' scores and the length, or by the neural score alone"`
	Split     string            `toml:"split" choices:"auto,sentences,long" help:"translate every line sentence by sentence, or only long ones; auto does the first for a neural model trained on single sentences"`
	Precision string            `toml:"precision" choices:"fp32,bf16,int8" help:"type of the operands of matrix products"`
	Kernels   string            `toml:"kernels" choices:"auto,avx512,avx2,neon,portable" help:"instruction set; auto takes the fastest that the processor has"`
	SMT       smt.SearchOptions `toml:"smt"`
}

func defaultOptions() Options {
	n := nmt.DefaultDecodeOptions()
	return Options{Score: "combined", Split: n.Split, Precision: n.Precision, Kernels: n.Kernels, SMT: smt.DefaultDecodeOptions().SearchOptions}
}

// Check returns a *network.SettingError for a setting that this processor lacks.
func (o Options) Check() error { return o.neural(1).Check() }

// CheckOnDevice is Check for a neural model on a GPU.
func (o Options) CheckOnDevice() error { return o.neural(1).CheckOnDevice() }

func (o Options) neural(beam int) nmt.DecodeOptions {
	n := nmt.DefaultDecodeOptions()
	n.Beam, n.Split, n.Precision, n.Kernels = beam, o.Split, o.Precision, o.Kernels
	return n
}

// LatticeOptions are the settings of lattice search.
type LatticeOptions struct {
	Beam int `toml:"beam" min:"1" max:"1000" help:"hypotheses that the neural model keeps for each target length"`
	smt.LatticeOptions
	Options
}

// RescoreOptions are the settings of n-best rescoring.
type RescoreOptions struct {
	Size int `toml:"size" min:"1" max:"1000" help:"phrase-based translations of each sentence that are rescored"`
	Beam int `toml:"beam" min:"0" max:"10000" help:"if not 0, the beam of the phrase-based search, in place of decode.smt.beam"`
	Options
}

// DefaultLatticeOptions returns the recommended settings of lattice search.
func DefaultLatticeOptions() LatticeOptions {
	pruning := smt.DefaultLatticeOptions()
	pruning.Threshold = 0.5 // a narrow beam loses its way in a larger lattice
	return LatticeOptions{Beam: 5, LatticeOptions: pruning, Options: defaultOptions()}
}

// DefaultRescoreOptions returns the recommended settings of n-best rescoring.
func DefaultRescoreOptions() RescoreOptions {
	return RescoreOptions{Size: 100, Options: defaultOptions()}
}

// Method is a way to join the models: [LatticeOptions] or [RescoreOptions].
type Method interface {
	Check() error
	// NewTranslator prepares a model for translation. Zero threads means every core.
	NewTranslator(m *Model, threads int) (*Translator, error)
}

// NewTranslator implements [Method].
func (o LatticeOptions) NewTranslator(m *Model, threads int) (*Translator, error) {
	return o.translator(m, o.Beam, threads, m.SMT.Segments, func(ctx context.Context, lines []string) ([]smt.Graph, error) {
		return m.SMT.Lattices(ctx, lines, smt.DecodeOptions{SearchOptions: o.SMT, Threads: threads}, o.LatticeOptions)
	})
}

// NewTranslator implements [Method]. A list is a lattice with an arc for each entry, whose one token is raw text.
// A beam as wide as the list scores it all, and what entries start with only once.
func (o RescoreOptions) NewTranslator(m *Model, threads int) (*Translator, error) {
	o.SMT.Beam = cmp.Or(o.Beam, o.SMT.Beam)
	t, err := o.translator(m, o.Size, threads, slices.Clone, func(ctx context.Context, lines []string) ([]smt.Graph, error) {
		lists, err := m.SMT.Translate(ctx, lines, smt.DecodeOptions{SearchOptions: o.SMT, NBest: o.Size, Threads: threads})
		graphs := make([]smt.Graph, len(lists))
		for i, list := range lists {
			var b lattice.Builder
			for _, h := range list {
				b.Add(0, 1, []string{h.Text}, h.Score)
			}
			l, fault := b.Build(0, 1)
			graphs[i], err = smt.Graph{Lattice: l, Best: list[0]}, errors.Join(err, fault)
		}
		return graphs, err
	})
	if err == nil {
		t.exhaustive = true
	}
	return t, err
}

func (o Options) translator(m *Model, beam, threads int, segments func([]string) []string, propose proposer) (*Translator, error) {
	searcher, err := m.NMT.NewLatticeSearcher(o.neural(beam), segments, threads)
	if err != nil {
		return nil, err
	}
	t := &Translator{searcher: searcher, propose: propose, weights: m.Weights}
	t.alone = func(ctx context.Context, lines []string) ([][]smt.Hypothesis, error) {
		return m.SMT.Translate(ctx, lines, smt.DecodeOptions{SearchOptions: o.SMT, Threads: threads})
	}
	if o.Score == "nmt" {
		t.weights = nmt.PathFeatures{Neural: 1}
	}
	return t, nil
}
