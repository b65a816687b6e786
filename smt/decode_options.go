package smt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/tune"
)

// SearchOptions set how widely the decoder looks.
type SearchOptions struct {
	Search          string `toml:"search" help:"cube pruning, or plain stack search, which scores every extension" choices:"cube,stack"`
	Beam            int    `toml:"beam" help:"hypotheses for each number of translated words: sets both the pop limit and the stack size" min:"1" max:"10000"`
	PopLimit        int    `toml:"pop_limit" help:"hypotheses that cube pruning makes for each stack; 0 takes the beam" min:"0" max:"10000"`
	StackSize       int    `toml:"stack_size" help:"hypotheses that each stack keeps; 0 takes the larger of beam and pop limit" min:"0" max:"10000"`
	DistortionLimit int    `toml:"distortion_limit" help:"most source words to jump over; 0 keeps the order of phrases; -1 takes the model's, which is 6 unless imported" min:"-1" max:"48"`
	TableLimit      int    `toml:"table_limit" help:"translations to consider for each source phrase; 0 takes the model's, which is 20 unless imported" min:"0" max:"10000"`
	Walls           string `toml:"walls" help:"tokens that nothing is reordered across: brackets and markup, or punctuation as well; the model's are brackets, or none if imported" choices:"model,brackets,punctuation,none"`
}

// DecodeOptions are the settings of [Model.Translate].
type DecodeOptions struct {
	SearchOptions
	MBR       bool    `toml:"mbr" help:"minimum Bayes risk: choose the translation with the highest expected BLEU, not the highest score"`
	MBRSize   int     `toml:"mbr_size" help:"translations that minimum Bayes risk compares" min:"1" max:"1000"`
	MBRScale  float64 `toml:"mbr_scale" help:"factor from scores to log probabilities for minimum Bayes risk" min:"0" max:"1000"`
	Tokenized bool    `toml:"tokenized" help:"take and give text as Moses does: tokenised, truecased and escaped"`

	NBest   int `toml:"-"` // the most translations of a line; 0 means 1
	Threads int `toml:"-"` // 0 means all cores
}

// maxMBRSize bounds a cost that grows with the square.
const maxMBRSize = 1000

// LatticeOptions set how much of the search graph [Model.Lattices] keeps.
type LatticeOptions struct {
	Threshold float64 `toml:"threshold" help:"keep the arcs on paths that score within this of the best" min:"0" max:"1000"`
	Density   int     `toml:"density" help:"most arcs for each source token; 0 is no limit" min:"0" max:"10000"`
}

// TuneOptions are the settings of [Tune]. Its search is apart from that of later translations.
type TuneOptions struct {
	tune.Options
	SearchOptions
	NBest  int      `toml:"nbest" help:"translations of each dev sentence in each round" min:"2" max:"10000"`
	Sparse []string `toml:"sparse" help:"sparse features to add: phrase_length, count_bin, and domain if the corpus has several parts"`
}

// DefaultDecodeOptions returns the recommended settings of translating.
func DefaultDecodeOptions() DecodeOptions {
	return DecodeOptions{Search: "cube", Beam: 400, DistortionLimit: -1, Walls: "model", MBRSize: 100, MBRScale: 3}
}

// DefaultLatticeOptions returns the recommended pruning of lattices.
func DefaultLatticeOptions() LatticeOptions { return LatticeOptions{Threshold: 1, Density: 100} }

// DefaultTuneOptions returns the recommended settings of tuning.
func DefaultTuneOptions() TuneOptions {
	search := DefaultDecodeOptions().SearchOptions
	search.Beam = 100
	return TuneOptions{Options: tune.DefaultOptions(), SearchOptions: search, NBest: 100, Sparse: sparseKinds()}
}

func sparseKinds() []string { return []string{phraseLengthKind, countBinKind, domainKind} }

// Validate returns an error for the first setting that is out of range.
func (o TuneOptions) Validate() error {
	if o.Iterations < 0 || o.Epochs < 1 || !(o.Step > 0) {
		return errors.New("epochs and step must be positive, and iterations not negative")
	}
	for _, kind := range o.Sparse {
		if !slices.Contains(sparseKinds(), kind) {
			return fmt.Errorf("sparse has %q, but its choices are %q", kind, sparseKinds())
		}
	}
	_, err := o.search(nil, o.NBest)
	return err
}

// Validate returns an error for the first setting that is out of range.
func (o DecodeOptions) Validate() error {
	if o.MBR && (o.MBRSize < 1 || o.MBRSize > maxMBRSize || !(o.MBRScale >= 0 && o.MBRScale <= 1000)) {
		return fmt.Errorf("mbr_size and mbr_scale are %d and %g, but must be from 1 to %d and from 0 to 1000", o.MBRSize, o.MBRScale, maxMBRSize)
	}
	_, err := o.search(nil, 1)
	return err
}

// Validate returns an error if a setting is out of range.
func (o LatticeOptions) Validate() error {
	if !(o.Threshold >= 0 && o.Threshold <= 1000) || o.Density < 0 || o.Density > 10000 {
		return fmt.Errorf("threshold and density are %g and %d, but must be from 0 to 1000 and to 10000", o.Threshold, o.Density)
	}
	return nil
}

// limits are the settings of the search that belong to a model, and hold unless options replace them.
type limits struct {
	DistortionLimit int    `json:"distortion_limit"`
	TableLimit      int    `json:"table_limit"`
	Walls           string `json:"walls"`
}

// orDefault returns the limits, or for nil those of a model that was trained here.
func (l *limits) orDefault() limits {
	return *cmp.Or(l, &limits{DistortionLimit: 6, TableLimit: 20, Walls: "brackets"})
}

func (o SearchOptions) search(model *limits, nbest int) (decoder.Search, error) {
	own := model.orDefault()
	if o.DistortionLimit == -1 {
		o.DistortionLimit = own.DistortionLimit
	}
	if o.Walls == "model" {
		o.Walls = own.Walls
	}
	wall, ok := map[string]func(string) bool{"brackets": isBracket, "punctuation": isPunctuation, "none": nil}[o.Walls]
	if !ok {
		return decoder.Search{}, fmt.Errorf("walls is %q, but must be model, brackets, punctuation or none", o.Walls)
	}
	if o.Search != "" && o.Search != "cube" && o.Search != "stack" {
		return decoder.Search{}, fmt.Errorf("search is %q, but must be cube or stack", o.Search)
	}
	search := decoder.Search{
		Beam: cmp.Or(o.PopLimit, o.Beam), StackSize: cmp.Or(o.StackSize, max(o.Beam, o.PopLimit)), Plain: o.Search == "stack",
		DistortionLimit: o.DistortionLimit, TableLimit: cmp.Or(o.TableLimit, own.TableLimit), NBest: nbest, Wall: wall,
	}
	return search, search.Validate()
}
