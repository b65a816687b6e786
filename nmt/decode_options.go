package nmt

import (
	"fmt"

	"github.com/tandem-mt/tandem/nmt/internal/search"
	"github.com/tandem-mt/tandem/nmt/network"
)

// MaxBeam is the widest search, and the most samples of a line.
const MaxBeam = 1000

// DecodeOptions are the settings of translation.
type DecodeOptions struct {
	Beam           int     `toml:"beam" min:"1" max:"1000" help:"hypotheses kept at each step; 1 is greedy search"`
	LengthPenalty  float64 `toml:"length_penalty" min:"0" max:"10" help:"a hypothesis scores its log-probability divided by its length to this power"`
	MaxLengthRatio float64 `toml:"max_length_ratio" min:"0" max:"20" help:"a translation ends after this many pieces for each source piece, plus 10"`
	CopyGuard      bool    `toml:"copy_guard" help:"keep beam search from copying source words that greedy search translates"`
	Split          string  `toml:"split" choices:"auto,sentences,long" help:"translate every line sentence by sentence, or only long ones; auto does the first for a model trained on single sentences"`
	Sample         int     `toml:"sample" min:"0" max:"1000" help:"in place of beam search, draw each piece from this many likeliest; 0 turns it off"`
	Temperature    float64 `toml:"temperature" min:"0.01" max:"100" help:"divides the log-probabilities in sampling"`
	Seed           int64   `toml:"seed" help:"seed of sampling"`
	Shortlist      bool    `toml:"shortlist" help:"consider only likely translations of a sentence's pieces; the model must be trained with shortlist"`
	Precision      string  `toml:"precision" choices:"fp32,bf16,int8" help:"type of the operands of matrix products"`
	Kernels        string  `toml:"kernels" choices:"auto,avx512,avx2,neon,portable" help:"instruction set; auto takes the fastest that the processor has"`
}

// DefaultDecodeOptions returns the settings of an ordinary beam search.
func DefaultDecodeOptions() DecodeOptions {
	return DecodeOptions{Beam: 5, LengthPenalty: 1, MaxLengthRatio: 3, CopyGuard: true, Split: "auto", Temperature: 1, Seed: 1, Precision: "fp32", Kernels: "auto"}
}

// Check returns a *network.SettingError for a setting that is out of range or that this processor lacks.
func (o DecodeOptions) Check() error { return o.check(false) }

// CheckOnDevice is Check for translation on a kernel.Device.
func (o DecodeOptions) CheckOnDevice() error { return o.check(true) }

func (o DecodeOptions) check(onDevice bool) error {
	switch {
	case o.Beam < 1 || o.Beam > MaxBeam:
		return &network.SettingError{Key: "decode.beam", Reason: fmt.Sprint("must be 1 to ", MaxBeam)}
	case !(o.MaxLengthRatio >= 0 && o.MaxLengthRatio <= 20):
		return &network.SettingError{Key: "decode.max_length_ratio", Reason: "must be 0 to 20"}
	case o.Shortlist && onDevice:
		return &network.SettingError{Key: "decode.shortlist", Reason: "would slow a GPU down, since each sentence needs a product of its own"}
	case o.Sample == 0 && o.Temperature != 1:
		return &network.SettingError{Key: "decode.temperature", Reason: "has no effect without sample"}
	case o.Sample > 0 && !(o.Temperature > 0):
		return &network.SettingError{Key: "decode.temperature", Reason: "must be above 0"}
	}
	return checkHardware(onDevice, "decode.", o.Kernels, o.Precision)
}

func (o DecodeOptions) search() search.Options {
	return search.Options{Size: o.Beam, LengthPenalty: o.LengthPenalty, MaxLengthRatio: o.MaxLengthRatio}
}
