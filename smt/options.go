package smt

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// Options are the settings of training: one table for each stage, and the seed, which only [Tune] reads.
type Options struct {
	Prepare PrepareOptions `toml:"prepare"`
	Align   align.Options  `toml:"align"`
	LM      lm.Options     `toml:"lm"`
	Table   TableOptions   `toml:"table"`
	Tune    TuneOptions    `toml:"tune"`
	Seed    int64          `toml:"seed" help:"seed of the order in which tuning visits sentences"`
}

// PrepareOptions are the settings of [Prepare].
type PrepareOptions struct {
	MaxLength int `toml:"max_length" help:"drop training pairs with more tokens on a side" min:"1" max:"1000"`
}

// TableOptions are the settings of [BuildTable].
type TableOptions struct {
	MaxLength  int    `toml:"max_length" help:"most words on each side of a phrase pair" min:"1" max:"16"`
	Smoothing  string `toml:"smoothing" help:"discounting of rare phrase pairs" choices:"good-turing,none"`
	Reordering string `toml:"reordering" help:"lexicalised reordering: hierarchical with four orientations, word-based with three" choices:"hier-mslr,word-msd,both,none"`
}

// Run holds what does not affect results. Its zero value uses every core and is silent.
type Run struct {
	Threads  int
	Log      *slog.Logger
	Progress progress.Func
	TempDir  string // for temporary files; empty means the system's folder
}

// DefaultOptions returns the recommended settings of training.
func DefaultOptions() Options {
	return Options{
		Prepare: PrepareOptions{MaxLength: 100},
		Align:   align.DefaultOptions(),
		LM:      lm.DefaultOptions(),
		Table:   TableOptions{MaxLength: 5, Smoothing: "good-turing", Reordering: "both"},
		Tune:    DefaultTuneOptions(),
		Seed:    1,
	}
}

// Validate returns an error that names each stage with a setting that is out of range.
func (o Options) Validate() error {
	_, tableErr := o.Table.resolve(Run{})
	in := func(stage string, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", stage, err)
		}
		return nil
	}
	return errors.Join(in("prepare", o.Prepare.validate()), in("align", o.Align.Validate()), in("lm", o.LM.Validate()),
		in("table", tableErr), in("tune", o.Tune.Validate()))
}

func (o PrepareOptions) validate() error { return checkLength(o.MaxLength, phrase.MaxSentence) }

func checkLength(length, limit int) error {
	if length < 1 || length > limit {
		return fmt.Errorf("max_length is %d, but must be from 1 to %d", length, limit)
	}
	return nil
}

func (o TableOptions) resolve(run Run) (phrase.Options, error) {
	models, ok := map[string][]phrase.Reordering{
		"hier-mslr": {phrase.HierMSLR}, "word-msd": {phrase.WordMSD}, "both": {phrase.HierMSLR, phrase.WordMSD}, "none": nil,
	}[o.Reordering]
	if !ok {
		return phrase.Options{}, fmt.Errorf("reordering is %q, but must be hier-mslr, word-msd, both or none", o.Reordering)
	}
	if o.Smoothing != "good-turing" && o.Smoothing != "none" {
		return phrase.Options{}, fmt.Errorf("smoothing is %q, but must be good-turing or none", o.Smoothing)
	}
	return phrase.Options{
		MaxLength: o.MaxLength, GoodTuring: o.Smoothing != "none", Reordering: models, Threads: run.Threads, Progress: run.Progress,
	}, checkLength(o.MaxLength, phrase.MaxLength)
}

func (r Run) logger() *slog.Logger {
	if r.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return r.Log
}
