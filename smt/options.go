package smt

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/phrase"
	"github.com/tandem-mt/tandem/smt/tune"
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

// TuneOptions are the settings of [Tune]. Its search is apart from that of later translations.
type TuneOptions struct {
	tune.Options
	SearchOptions
	NBest int `toml:"nbest" help:"translations of each dev sentence in each round" min:"2" max:"10000"`
}

// SearchOptions set how widely the decoder looks.
type SearchOptions struct {
	Beam            int    `toml:"beam" help:"hypotheses for each number of translated words: the pop limit of cube pruning" min:"1" max:"10000"`
	DistortionLimit int    `toml:"distortion_limit" help:"most source words to jump over; 0 keeps the order of phrases" min:"0" max:"48"`
	TableLimit      int    `toml:"table_limit" help:"translations to consider for each source phrase" min:"1" max:"10000"`
	Walls           string `toml:"walls" help:"tokens that nothing is reordered across: brackets and markup, or punctuation as well" choices:"brackets,punctuation,none"`
}

// DecodeOptions are the settings of [Model.Translate].
type DecodeOptions struct {
	SearchOptions
	NBest   int `toml:"-"` // the most translations of a line; 0 means 1
	Threads int `toml:"-"` // 0 means all cores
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
	search := DefaultDecodeOptions().SearchOptions
	search.Beam = 100
	return Options{
		Prepare: PrepareOptions{MaxLength: 100},
		Align:   align.DefaultOptions(),
		LM:      lm.DefaultOptions(),
		Table:   TableOptions{MaxLength: 5, Smoothing: "good-turing", Reordering: "both"},
		Tune:    TuneOptions{Options: tune.DefaultOptions(), SearchOptions: search, NBest: 100},
		Seed:    1,
	}
}

// DefaultDecodeOptions returns the recommended settings of translating.
func DefaultDecodeOptions() DecodeOptions {
	return DecodeOptions{SearchOptions: SearchOptions{Beam: 400, DistortionLimit: 6, TableLimit: 20, Walls: "brackets"}}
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
		in("table", tableErr), in("tune", o.Tune.validate()))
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

func (o TuneOptions) validate() error {
	if o.Iterations < 0 || o.Epochs < 1 || !(o.Step > 0) {
		return errors.New("epochs and step must be positive, and iterations not negative")
	}
	_, err := o.search(o.NBest)
	return err
}

func (o SearchOptions) search(nbest int) (decoder.Search, error) {
	wall, ok := map[string]func(string) bool{"brackets": isBracket, "punctuation": isPunctuation, "none": nil}[o.Walls]
	if !ok {
		return decoder.Search{}, fmt.Errorf("walls is %q, but must be brackets, punctuation or none", o.Walls)
	}
	search := decoder.Search{Beam: o.Beam, DistortionLimit: o.DistortionLimit, TableLimit: o.TableLimit, NBest: nbest, Wall: wall}
	return search, search.Validate()
}

func (r Run) logger() *slog.Logger {
	if r.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return r.Log
}
