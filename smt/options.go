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
	Align   AlignOptions   `toml:"align"`
	LM      lm.Options     `toml:"lm"`
	Mix     string         `toml:"mix" help:"the language models of further text: a feature each, or interpolated with the first to suit the dev set" choices:"features,interpolate"`
	OSM     OSMOptions     `toml:"osm"`
	Table   TableOptions   `toml:"table"`
	Tune    TuneOptions    `toml:"tune"`
	Seed    int64          `toml:"seed" help:"seed of the order in which tuning visits sentences"`
}

// PrepareOptions are the settings of [Prepare].
type PrepareOptions struct {
	MaxLength      int  `toml:"max_length" help:"drop training pairs with more tokens on a side" min:"1" max:"1000"`
	SplitCompounds bool `toml:"split_compounds" help:"if the source is German and the target is not, split its rare compounds into frequent words"`
}

// AlignOptions are the settings of [Align].
type AlignOptions struct {
	align.Options
	ShardTokens int `toml:"shard_tokens" help:"most tokens, of both sides together, to align at once, which bounds memory; 0 is no limit" min:"0"`
}

// TableOptions are the settings of [BuildTable].
type TableOptions struct {
	MaxLength  int    `toml:"max_length" help:"most words on each side of a phrase pair" min:"1" max:"16"`
	Smoothing  string `toml:"smoothing" help:"discounting of rare phrase pairs" choices:"good-turing,none"`
	Reordering string `toml:"reordering" help:"lexicalised reordering: hierarchical with four orientations, word-based with three" choices:"hier-mslr,word-msd,both,none"`
	Memory     int    `toml:"memory" help:"MiB of memory to sort in; the rest goes to disk" min:"1" max:"1048576"`
}

// OSMOptions are the settings of [BuildOperationModel].
type OSMOptions struct {
	Order  int   `toml:"order" help:"length of the longest n-grams of operations; 0 leaves the model out" min:"0" max:"255"`
	Prune  []int `toml:"prune" help:"for each order, drop n-grams seen at most this often; the last value serves the higher orders"`
	Memory int   `toml:"memory" help:"MiB of memory to sort in; the rest goes to disk" min:"1"`
}

// Interpolate is the value of [Options.Mix] that merges all language models into one.
const Interpolate = "interpolate"

// Run holds what does not affect results. Its zero value uses every core and is silent.
type Run struct {
	Threads  int
	Log      *slog.Logger
	Progress progress.Func
	TempDir  string // for temporary files; empty means the system's folder
}

// DefaultOptions returns the recommended settings of training.
func DefaultOptions() Options {
	const memory = phrase.DefaultMemory >> 20 // stages run side by side
	language := lm.DefaultOptions()
	language.Memory = memory
	return Options{
		Prepare: PrepareOptions{MaxLength: 100, SplitCompounds: true},
		Align:   AlignOptions{Options: align.DefaultOptions(), ShardTokens: 30_000_000},
		LM:      language,
		Mix:     "features",
		OSM:     OSMOptions{Order: 5, Prune: []int{0, 0, 1}, Memory: memory},
		Table:   TableOptions{MaxLength: 5, Smoothing: "good-turing", Reordering: "both", Memory: memory},
		Tune:    DefaultTuneOptions(),
		Seed:    1,
	}
}

// Validate returns an error that names each stage with a setting that is out of range.
func (o Options) Validate() error {
	_, tableErr := o.Table.resolve(Run{})
	var mixErr error
	if o.Mix != "" && o.Mix != "features" && o.Mix != Interpolate {
		mixErr = fmt.Errorf("mix is %q, but must be features or interpolate", o.Mix)
	}
	in := func(stage string, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", stage, err)
		}
		return nil
	}
	return errors.Join(in("prepare", o.Prepare.validate()), in("align", o.Align.Validate()), in("lm", o.LM.Validate()),
		mixErr, in("osm", o.OSM.Validate()), in("table", tableErr), in("tune", o.Tune.Validate()))
}

// Validate reports the first setting that is out of range.
func (o OSMOptions) Validate() error {
	if o.Order == 0 {
		return nil
	}
	return o.resolve().Validate()
}

// resolve drops the thresholds beyond the order, so that the default ones suit any order.
func (o OSMOptions) resolve() lm.Options {
	return lm.Options{Order: o.Order, Prune: o.Prune[:min(len(o.Prune), max(o.Order, 0))], Memory: o.Memory}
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
		MaxLength: o.MaxLength, GoodTuring: o.Smoothing != "none", Reordering: models,
		Memory: o.Memory << 20, TempDir: run.TempDir, Threads: run.Threads, Progress: run.Progress,
	}, checkLength(o.MaxLength, phrase.MaxLength)
}

func (r Run) estimating(o lm.Options) lm.Options {
	o.Threads, o.Log, o.Progress, o.TempDir = r.Threads, r.Log, r.Progress, r.TempDir
	return o
}

func (r Run) logger() *slog.Logger {
	if r.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return r.Log
}
