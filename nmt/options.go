// Package nmt trains neural translation models and translates with them.
//
// [LearnVocabularies] and [Train] turn raw parallel text into a self-contained model folder, which
// [Open] loads. A seed gives the same model, and a model the same translations, for any number of threads.
package nmt

import (
	"fmt"

	"github.com/tandem-mt/tandem/nmt/network"
)

// VocabularyOptions are the settings of LearnVocabularies.
type VocabularyOptions struct {
	Kind  string `toml:"kind" choices:"bpe,unigram" help:"kind of subword model"`
	Size  int    `toml:"size" min:"257" max:"500000" help:"pieces in a vocabulary; a small corpus may yield fewer"`
	Joint bool   `toml:"joint" help:"learn one vocabulary from both languages, not one from each"`
}

// Options are the settings of training.
type Options struct {
	network.Architecture
	Vocabulary VocabularyOptions `toml:"vocab"`

	Dropout        float64  `toml:"dropout" min:"0" max:"0.95" help:"dropout on embeddings and the layers' outputs"`
	WordDropout    float64  `toml:"word_dropout" min:"0" max:"0.95" help:"dropout of whole source and target embeddings"`
	LabelSmoothing float64  `toml:"label_smoothing" min:"0" max:"1" help:"share of the target distribution that is uniform"`
	Freeze         []string `toml:"freeze" help:"parts that keep their weights: embeddings, encoder, decoder, output, or a longer prefix of a tensor's name, such as encoder.0"`

	BatchTokens    int    `toml:"batch_tokens" min:"1" max:"10000000" help:"most target pieces in an update"`
	BatchSentences int    `toml:"batch_sentences" min:"0" max:"10000000" help:"most pairs in an update; 0 sets no limit"`
	Accumulate     int    `toml:"accumulate" min:"1" max:"10000" help:"add up an update's gradient from this many parts of its batch, to save memory"`
	Normalize      string `toml:"normalize" choices:"tokens,sentences" help:"what a batch's summed loss is divided by"`
	MaxLength      int    `toml:"max_length" min:"1" max:"4096" help:"pairs with more pieces on a side are not trained on"`

	Optimizer    string  `toml:"optimizer" choices:"adam,sgd" help:"Adam, or plain gradient descent"`
	LearningRate float64 `toml:"learning_rate" min:"0" max:"100" help:"the rate after the warm-up"`
	Warmup       int     `toml:"warmup" min:"1" max:"100000000" help:"updates over which the rate rises"`
	Schedule     string  `toml:"schedule" choices:"inverse-sqrt,constant,plateau" help:"the rate then falls with the inverse square root of the update, stays, or falls whenever the dev loss does not"`
	Decay        float64 `toml:"decay" min:"0" max:"1" help:"the factor of each fall under the plateau schedule"`
	Clip         float64 `toml:"clip" min:"0" max:"1000000" help:"largest norm of a gradient; 0 sets no limit"`
	Averaging    float64 `toml:"averaging" min:"0" max:"0.5" help:"the model is a running average of the weights whose mean age is this share of the updates; 0 turns it off"`

	Epochs          int    `toml:"epochs" min:"1" max:"100000" help:"most passes over the corpus"`
	Validate        string `toml:"validate" choices:"bleu,loss" help:"what picks the model on the dev set; bleu uses greedy search"`
	ValidateEvery   int    `toml:"validate_every" min:"1" max:"100000000" help:"updates between validations within an epoch; the end of an epoch has one too"`
	Patience        int    `toml:"patience" min:"1" max:"100000" help:"stop after this many validations without progress"`
	PatienceUpdates int    `toml:"patience_updates" min:"0" max:"100000000" help:"but not before this many updates without progress"`
	Keep            int    `toml:"keep" min:"1" max:"32" help:"make the model from this many of the best validated checkpoints, or of the last without a dev set"`
	Combine         string `toml:"combine" choices:"average,ensemble" help:"average those checkpoints' weights, or search with all of them"`
	Shortlist       bool   `toml:"shortlist" help:"also learn which pieces translate which, for decode.shortlist"`

	CheckpointSeconds float64 `toml:"checkpoint_seconds" min:"0" max:"86400" help:"time between the checkpoints that an interrupted training resumes from; it changes no result"`

	Seed      int64  `toml:"seed" help:"seed of the initial weights, the order of the data and dropout"`
	Precision string `toml:"precision" choices:"auto,fp32,bf16" help:"type of the operands of matrix products; auto is bf16 where the hardware has it"`
	Kernels   string `toml:"kernels" choices:"auto,avx512,avx2,neon,portable" help:"instruction set; auto takes the fastest that the processor has"`
}

// Check returns a *network.SettingError for a setting that does not fit the others or this processor.
func (o Options) Check() error { return o.check(false) }

// CheckOnDevice is Check for training on a kernel.Device.
func (o Options) CheckOnDevice() error { return o.check(true) }

func (o Options) check(onDevice bool) error {
	if err := o.Architecture.Check(); err != nil {
		return err
	}
	if o.Tie == "all" && !o.Vocabulary.Joint {
		return &network.SettingError{Key: "vocab.joint", Reason: `separate vocabularies need tie = "target" or "none"`}
	}
	for key, n := range map[string]int{
		"batch_tokens": o.BatchTokens, "accumulate": o.Accumulate, "max_length": o.MaxLength, "warmup": o.Warmup,
		"epochs": o.Epochs, "validate_every": o.ValidateEvery, "patience": o.Patience, "keep": o.Keep,
	} {
		if n < 1 {
			return &network.SettingError{Key: key, Reason: "must be at least 1"}
		}
	}
	if o.MaxLength > maxPieces {
		return &network.SettingError{Key: "max_length", Reason: fmt.Sprint("must be at most ", maxPieces)}
	}
	return checkHardware(onDevice, "", o.Kernels, o.Precision)
}

// Memory estimates the peak bytes of training: a dozen copies of the weights with their checkpoints, and
// the activations of one part of a batch. It is 0 for settings that make no model.
func (o Options) Memory() int64 {
	n, err := network.New(o.Architecture, o.Vocabulary.Size, o.Vocabulary.Size)
	if err != nil {
		return 0
	}
	perRow := 16*o.Width + 2*o.FeedForward
	if o.Kind == network.RNN {
		perRow = 40 * o.Hidden
	}
	rows := o.BatchTokens / max(1, o.Accumulate)
	if o.BatchSentences > 0 {
		rows = min(rows, 64*o.BatchSentences)
	}
	return 100<<20 + 4*(int64(14+o.Keep)*int64(n.Size())+int64(rows)*int64((o.EncoderLayers+o.DecoderLayers)*perRow))
}
