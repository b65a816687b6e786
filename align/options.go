package align

import (
	"fmt"
	"log/slog"
	"reflect"
	"strings"

	"github.com/tandem-mt/tandem/core/progress"
)

// The kinds of model.
const (
	HMM  = "hmm"  // two hidden Markov models that are trained to agree
	Fast = "fast" // the diagonal IBM Model 2 of fast_align
)

// Limits of the options.
const (
	maxIterations = 100
	maxMaxLength  = 4096
)

// Options are the settings that determine a model and its alignments.
type Options struct {
	Model      string    `toml:"model" help:"alignment model: hmm is the more accurate, fast is that of fast_align" choices:"hmm,fast"`
	Symmetrize Heuristic `toml:"symmetrize" help:"how the two directions are joined" choices:"grow-diag-final-and,grow-diag-final,grow-diag,grow,intersect,union,forward,reverse"`
	Iterations int       `toml:"iterations" help:"rounds of expectation maximisation" min:"1" max:"100"`
	MaxLength  int       `toml:"max_length" help:"a pair with more tokens on a side is not trained on, and is aligned in pieces" min:"1" max:"4096"`
	SourceStem string    `toml:"source_stem" help:"reduce source words to the Snowball stems of this language"`
	TargetStem string    `toml:"target_stem" help:"reduce target words to the Snowball stems of this language"`
	Prefix     int       `toml:"prefix" help:"reduce words to so many characters; 0 keeps them whole" min:"0"`
	KeepCase   bool      `toml:"keep_case" help:"tell upper from lower case in words that are not stemmed"`
}

// DefaultOptions returns the recommended settings.
func DefaultOptions() Options {
	return Options{Model: HMM, Symmetrize: GrowDiagFinalAnd, Iterations: 4, MaxLength: 1024}
}

// Validate returns an error that names the first setting that is out of range.
func (o Options) Validate() error {
	switch {
	case o.Model != HMM && o.Model != Fast:
		return fmt.Errorf("unknown alignment model %q: want %s or %s", o.Model, HMM, Fast)
	case o.Iterations < 1 || o.Iterations > maxIterations:
		return fmt.Errorf("iterations is %d: want 1 to %d", o.Iterations, maxIterations)
	case o.MaxLength < 1 || o.MaxLength > maxMaxLength:
		return fmt.Errorf("the maximum length is %d: want 1 to %d", o.MaxLength, maxMaxLength)
	case o.Prefix < 0:
		return fmt.Errorf("prefix is %d: want 0 or more", o.Prefix)
	}
	if _, err := o.reducers(); err != nil {
		return err
	}
	return o.Symmetrize.Validate()
}

// choices returns the values that the named field of Options allows.
func choices(name string) []string {
	field, _ := reflect.TypeFor[Options]().FieldByName(name)
	return strings.Split(field.Tag.Get("choices"), ",")
}

// Run holds what does not affect results. Its zero value uses every core and is silent.
type Run struct {
	Threads  int
	Log      *slog.Logger
	Progress progress.Func
	TempDir  string // where a large corpus is kept during training; empty means the system's folder
}

func (r Run) logger() *slog.Logger {
	if r.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return r.Log
}
