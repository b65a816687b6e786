// Package nmt trains neural translation models and translates with them.
//
// [LearnVocabulary] and [Train] turn raw parallel text into a self-contained model folder, which
// [Open] loads. A seed gives the same model, and a model the same translations, for any number of threads.
package nmt

import "fmt"

// Architecture is the shape of a Transformer.
type Architecture struct {
	EncoderLayers int `toml:"encoder_layers" json:"encoder_layers" min:"1" max:"64" help:"layers of the encoder"`
	DecoderLayers int `toml:"decoder_layers" json:"decoder_layers" min:"1" max:"64" help:"layers of the decoder"`
	Width         int `toml:"width" json:"width" min:"2" max:"8192" help:"size of embeddings and hidden states; even, and a multiple of heads"`
	FeedForward   int `toml:"feed_forward" json:"feed_forward" min:"1" max:"32768" help:"inner size of the feed-forward sublayers"`
	Heads         int `toml:"heads" json:"heads" min:"1" max:"128" help:"attention heads"`
}

// Check reports sizes that do not fit together.
func (a Architecture) Check() error {
	if min(a.EncoderLayers, a.DecoderLayers, a.Width, a.FeedForward, a.Heads) < 1 ||
		max(a.EncoderLayers, a.DecoderLayers) > 64 || max(a.Width, a.FeedForward) > 32768 {
		return fmt.Errorf("a size is out of range in %+v", a)
	}
	if a.Width%2 != 0 || a.Width%a.Heads != 0 {
		return fmt.Errorf("a width of %d is not both even and a multiple of the %d heads", a.Width, a.Heads)
	}
	return nil
}

// VocabularyOptions are the settings of LearnVocabulary.
type VocabularyOptions struct {
	Size int `toml:"size" min:"257" max:"500000" help:"subword pieces, shared by both languages; a small corpus may yield fewer"`
}

// Options are the settings of training.
type Options struct {
	Architecture
	Vocabulary VocabularyOptions `toml:"vocab"`

	Dropout        float64 `toml:"dropout" min:"0" max:"0.95" help:"dropout on embeddings and sublayer outputs"`
	LabelSmoothing float64 `toml:"label_smoothing" min:"0" max:"1" help:"share of the target distribution that is uniform"`
	BatchTokens    int     `toml:"batch_tokens" min:"1" max:"1000000" help:"target pieces in an update"`
	MaxLength      int     `toml:"max_length" min:"1" max:"4096" help:"pairs with more pieces on a side are not trained on"`
	LearningRate   float64 `toml:"learning_rate" min:"0" max:"1" help:"Adam's peak rate, which then falls with the inverse square root of the update"`
	Warmup         int     `toml:"warmup" min:"1" max:"100000000" help:"updates over which the rate rises to its peak"`
	Averaging      float64 `toml:"averaging" min:"0" max:"0.5" help:"the model is a running average of the weights whose mean age is this share of the updates; 0 turns it off"`

	Epochs        int    `toml:"epochs" min:"1" max:"100000" help:"most passes over the corpus"`
	Validate      string `toml:"validate" choices:"bleu,loss" help:"what picks the model on the dev set; bleu uses greedy search"`
	ValidateEvery int    `toml:"validate_every" min:"1" max:"100000000" help:"updates between validations within an epoch; the end of an epoch has one too"`
	Patience      int    `toml:"patience" min:"1" max:"100000" help:"stop after this many validations without progress"`

	Seed    int64  `toml:"seed" help:"seed of the initial weights, the order of the data and dropout"`
	Kernels string `toml:"kernels" choices:"auto,avx512,avx2,portable" help:"instruction set; auto takes the fastest that the processor has"`
}

// Tiny returns the default settings, which suit tens to hundreds of thousands of pairs.
func Tiny() Options {
	return Options{
		Architecture: Architecture{EncoderLayers: 3, DecoderLayers: 3, Width: 256, FeedForward: 1024, Heads: 4},
		Vocabulary:   VocabularyOptions{Size: 8000},
		Dropout:      0.3, LabelSmoothing: 0.1, BatchTokens: 4096, MaxLength: 256,
		LearningRate: 2e-3, Warmup: 500, Averaging: 0.05,
		Epochs: 100, Validate: "bleu", ValidateEvery: 2000, Patience: 10,
		Seed: 1, Kernels: "auto",
	}
}

// Base returns the settings of a model the size of Vaswani et al.'s, for millions of pairs.
func Base() Options {
	o := Tiny()
	o.Architecture = Architecture{EncoderLayers: 6, DecoderLayers: 6, Width: 512, FeedForward: 2048, Heads: 8}
	o.Vocabulary.Size, o.Dropout, o.BatchTokens, o.LearningRate, o.Warmup = 32000, 0.1, 16384, 1e-3, 4000
	return o
}

// Micro returns the settings of a model that learns a toy language in seconds.
func Micro() Options {
	o := Tiny()
	o.Architecture = Architecture{EncoderLayers: 2, DecoderLayers: 2, Width: 64, FeedForward: 256, Heads: 4}
	o.Vocabulary.Size, o.Dropout, o.BatchTokens, o.LearningRate, o.Warmup, o.Epochs = 2000, 0.1, 1024, 8e-3, 200, 16
	return o
}

// MaxBeam is the widest search.
const MaxBeam = 1000

// DecodeOptions are the settings of translation.
type DecodeOptions struct {
	Beam           int     `toml:"beam" min:"1" max:"1000" help:"hypotheses kept at each step; 1 is greedy search"`
	LengthPenalty  float64 `toml:"length_penalty" min:"0" max:"10" help:"a hypothesis scores its log-probability divided by its length to this power"`
	MaxLengthRatio float64 `toml:"max_length_ratio" min:"0" max:"20" help:"a translation ends after this many pieces for each source piece, plus 10"`
	Precision      string  `toml:"precision" choices:"fp32" help:"type of the weights and the arithmetic"`
	Kernels        string  `toml:"kernels" choices:"auto,avx512,avx2,portable" help:"instruction set; auto takes the fastest that the processor has"`
}

// DefaultDecodeOptions returns the settings of an ordinary beam search.
func DefaultDecodeOptions() DecodeOptions {
	return DecodeOptions{Beam: 5, LengthPenalty: 1, MaxLengthRatio: 3, Precision: "fp32", Kernels: "auto"}
}

// maxLength is the most pieces, the end mark included, in the translation of a source of that many.
func (o DecodeOptions) maxLength(source int) int { return int(o.MaxLengthRatio*float64(source)) + 10 }
