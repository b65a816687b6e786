package nmt

// Section numbers are those of Khayrallah's dissertation (2021), whose systems three presets follow.

import "github.com/tandem-mt/tandem/nmt/network"

// Tiny returns the default settings: a Transformer for tens to hundreds of thousands of pairs.
func Tiny() Options {
	return Options{
		Architecture: network.Architecture{
			Kind: network.Transformer, EncoderLayers: 3, DecoderLayers: 3, Width: 256, Tie: "all",
			FeedForward: 1024, Heads: 4, Norm: "pre", Activation: "relu",
			Cell: "lstm", Hidden: 512, Attention: "multiplicative", InputFeeding: true,
		},
		Vocabulary: VocabularyOptions{Kind: "bpe", Size: 8000, Joint: true},
		Dropout:    0.3, LabelSmoothing: 0.1,
		BatchTokens: 4096, Accumulate: 1, Normalize: "tokens", MaxLength: 256,
		Optimizer: "adam", LearningRate: 2e-3, Warmup: 500, Schedule: "inverse-sqrt", Decay: 0.5, Averaging: 0.05,
		Epochs: 100, Validate: "bleu", ValidateEvery: 2000, Patience: 5, PatienceUpdates: 500, Keep: 1, Combine: "average",
		CheckpointSeconds: 60, Seed: 1, Precision: "auto", Kernels: "auto",
	}
}

// Continued returns the settings of continued training from a parent of the given architecture: a short
// warm-up to a constant rate, which is lower for wide models and for those that normalise after each layer.
func Continued(parent network.Architecture) Options {
	o := Tiny()
	o.Architecture, o.Dropout, o.Warmup, o.Schedule, o.PatienceUpdates = parent, 0.1, 50, "constant", 200
	narrowness := 256 / float64(parent.Width)
	o.LearningRate = min(2e-3, 1e-3*narrowness*narrowness)
	if parent.Kind == network.RNN {
		o.Clip = 1
	} else if parent.Norm == "post" {
		o.LearningRate *= 0.4
	}
	return o
}

// Micro returns the settings of a Transformer that learns a toy language in seconds.
func Micro() Options {
	o := Tiny()
	o.EncoderLayers, o.DecoderLayers, o.Width, o.FeedForward = 2, 2, 64, 256
	o.Vocabulary.Size, o.Dropout, o.BatchTokens, o.LearningRate, o.Warmup, o.Epochs = 2000, 0.1, 1024, 8e-3, 200, 16
	return o
}

// Base returns the settings of a Transformer the size of Vaswani et al.'s, for millions of pairs.
func Base() Options {
	o := Tiny()
	o.EncoderLayers, o.DecoderLayers, o.Width, o.FeedForward, o.Heads = 6, 6, 512, 2048, 8
	o.Vocabulary.Size, o.Dropout, o.BatchTokens, o.Accumulate, o.LearningRate, o.Warmup = 32000, 0.1, 16384, 4, 1e-3, 4000
	return o
}

// Flores returns the low-resource Transformer of section 3.3.2, after Guzmán et al. (2019).
func Flores() Options {
	o := Tiny()
	o.EncoderLayers, o.DecoderLayers, o.Width, o.FeedForward, o.Heads, o.Tie = 5, 5, 512, 2048, 2, "target"
	o.Vocabulary = VocabularyOptions{Kind: "unigram", Size: 4000}
	o.Dropout, o.LabelSmoothing, o.BatchTokens, o.Accumulate, o.LearningRate, o.Warmup = 0.4, 0.2, 16000, 4, 1e-3, 4000
	o.Averaging, o.Epochs, o.Patience, o.Validate = 0, 200, 200, "loss"
	return o
}

// RNNTiny returns the settings of a recurrent model for corpora that suit Tiny.
func RNNTiny() Options {
	o := Tiny()
	o.Kind, o.EncoderLayers, o.DecoderLayers = network.RNN, 1, 1
	o.WordDropout, o.BatchTokens, o.LearningRate, o.Warmup, o.Clip = 0.1, 2048, 4e-3, 400, 1
	return o
}

// RNNAdapt returns the domain adaptation system of section 4.3.2.
func RNNAdapt() Options {
	o := Tiny()
	o.Kind, o.EncoderLayers, o.DecoderLayers, o.Width, o.Hidden, o.Tie = network.RNN, 2, 2, 500, 1024, "none"
	o.Vocabulary = VocabularyOptions{Kind: "bpe", Size: 50000}
	o.LabelSmoothing, o.BatchTokens, o.BatchSentences, o.Normalize = 0, 16384, 64, "sentences"
	o.Optimizer, o.LearningRate, o.Warmup, o.Schedule, o.Clip, o.Averaging = "sgd", 1, 1, "plateau", 5, 0
	o.ValidateEvery = 100_000_000 // by epoch
	return o
}

// RNNNoise returns the system of the noise study, section 5.4.1.
func RNNNoise() Options {
	o := Tiny()
	o.Kind, o.EncoderLayers, o.DecoderLayers, o.Width, o.Hidden, o.Tie = network.RNN, 1, 1, 512, 1024, "none"
	o.Cell, o.Attention, o.Vocabulary.Size = "gru", "additive", 50000
	o.Dropout, o.WordDropout, o.LabelSmoothing = 0.2, 0.1, 0
	o.LearningRate, o.Warmup, o.Schedule, o.Clip, o.Averaging = 3e-4, 1, "constant", 1, 0
	o.Patience, o.Keep, o.Combine = 10, 4, "ensemble"
	return o
}
