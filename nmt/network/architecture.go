// Package network defines the neural models. Each is written once, as functions that add its ops to
// a graph; training, scoring and search build their graphs from the same functions.
package network

import (
	"fmt"
	"slices"
)

// Architecture is the shape of a model. Keys of the other kind of model are ignored.
type Architecture struct {
	Kind          string `toml:"architecture" json:"kind" choices:"transformer,rnn" help:"a Transformer, or a recurrent encoder and decoder with attention"`
	EncoderLayers int    `toml:"encoder_layers" json:"encoder_layers" min:"1" max:"64" help:"layers of the encoder"`
	DecoderLayers int    `toml:"decoder_layers" json:"decoder_layers" min:"1" max:"64" help:"layers of the decoder"`
	Width         int    `toml:"width" json:"width" min:"2" max:"32768" help:"size of embeddings, and of a Transformer's states; even"`
	Tie           string `toml:"tie" json:"tie" choices:"all,target,none" help:"share one table among both embeddings and the output layer (needs vocab.joint), the target's and the output layer, or none"`

	FeedForward int    `toml:"feed_forward" json:"feed_forward" min:"1" max:"32768" help:"Transformer: inner size of the feed-forward sublayers"`
	Heads       int    `toml:"heads" json:"heads" min:"1" max:"128" help:"Transformer: attention heads, which must divide width"`
	Norm        string `toml:"norm" json:"norm" choices:"pre,post" help:"Transformer: normalise before each sublayer, or after it"`
	Activation  string `toml:"activation" json:"activation" choices:"relu,gelu,swish" help:"Transformer: the feed-forward sublayers' activation"`

	Cell         string `toml:"cell" json:"cell" choices:"lstm,gru" help:"RNN: the recurrent unit"`
	Hidden       int    `toml:"hidden" json:"hidden" min:"2" max:"32768" help:"RNN: size of a layer's state; even, since each direction of the encoder has half"`
	Attention    string `toml:"attention" json:"attention" choices:"multiplicative,additive" help:"RNN: how a source word is scored"`
	InputFeeding bool   `toml:"input_feeding" json:"input_feeding" help:"RNN: feed each step's attentional state to the next"`

	// Imported Transformers may differ in these too. Zero values are Tandem's own choices.

	// Start is the decoder's first input. Unless it is the end of a sentence, 0, it is never produced.
	Start int32 `toml:"-" json:"start,omitempty"`
	// NormEpsilon is added to the variance in layer normalisation; 0 means 1e-5.
	NormEpsilon float32 `toml:"-" json:"norm_epsilon,omitempty"`
	// UnscaledEmbeddings leaves out the factor of the square root of Width.
	UnscaledEmbeddings bool `toml:"-" json:"unscaled_embeddings,omitempty"`
	// MarianFrequencies makes the lowest frequency of the position encodings exactly 1/10000.
	MarianFrequencies bool `toml:"-" json:"marian_frequencies,omitempty"`
}

// The kinds of model.
const (
	Transformer = "transformer"
	RNN         = "rnn"
)

// SettingError blames a setting, by its key in a config.
type SettingError struct{ Key, Reason string }

func (e *SettingError) Error() string { return e.Key + ": " + e.Reason }

// Check returns a *SettingError for the first setting that is out of range or does not fit the others.
func (a Architecture) Check() (err error) {
	require := func(ok bool, key, format string, args ...any) {
		if !ok && err == nil {
			err = &SettingError{key, fmt.Sprintf(format, args...)}
		}
	}
	size := func(key string, n, limit int) {
		require(n >= 1 && n <= limit, key, "%d is out of range, 1 to %d", n, limit)
	}
	choice := func(key, value string, choices ...string) {
		require(slices.Contains(choices, value), key, "%q is not one of %q", value, choices)
	}
	const maxLayers, maxSize = 64, 32768
	choice("architecture", a.Kind, Transformer, RNN)
	choice("tie", a.Tie, "all", "target", "none")
	size("encoder_layers", a.EncoderLayers, maxLayers)
	size("decoder_layers", a.DecoderLayers, maxLayers)
	size("width", a.Width, maxSize)
	require(a.Width%2 == 0, "width", "%d is odd", a.Width)
	if a.Kind == RNN {
		choice("cell", a.Cell, "lstm", "gru")
		choice("attention", a.Attention, "multiplicative", "additive")
		size("hidden", a.Hidden, maxSize)
		require(a.Hidden%2 == 0, "hidden", "%d is odd", a.Hidden)
		return err
	}
	choice("norm", a.Norm, "pre", "post")
	choice("activation", a.Activation, "relu", "gelu", "swish")
	size("feed_forward", a.FeedForward, maxSize)
	size("heads", a.Heads, a.Width)
	require(a.Width%max(1, a.Heads) == 0, "heads", "a width of %d is no multiple of the %d heads", a.Width, a.Heads)
	return err
}
