package nmt

// Section and equation numbers are those of Khayrallah's dissertation (2021).

import (
	"context"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/nmt/network"
)

// Term is a loss with its weight in the sum that training minimises. If all terms are penalties, or
// there is none, [NLL] joins them with the weight 1.
type Term struct {
	Loss   Loss
	Weight float64
}

// Loss is one of [NLL], [Regularized], [SMRT], [Anchor] and [Plugin].
type Loss interface {
	// join adds the loss to an objective.
	join(ctx context.Context, o *objective, weight float64) error
}

// NLL is the negative log-likelihood of the reference, with label smoothing.
type NLL struct{}

// Regularized is (1 - Alpha) NLL + Alpha times the cross-entropy from a frozen teacher's distribution
// to the model's (equation 4.3). That is also word-level distillation (Kim and Rush, 2016).
type Regularized struct {
	// Teacher has the model's target vocabulary. Its architecture and its source vocabulary may differ.
	Teacher *Model
	Alpha   float64
}

// SMRT is simulated multiple reference training (equation 3.2). Other terms see the paraphrases as references.
type SMRT struct {
	// Paraphraser rewrites the target language, and has the model's target vocabulary.
	Paraphraser *Model
	SMRTOptions
}

// SMRTOptions are the settings of SMRT. Sample and Distribution give the ablations of table 3.3.
type SMRTOptions struct {
	Probability  float64 `toml:"probability" min:"0" max:"1" help:"chance that a reference is paraphrased, each time that it is seen; otherwise its loss is NLL"`
	Sample       bool    `toml:"sample" help:"draw a fresh paraphrase each time; false takes the greedy one"`
	TopK         int     `toml:"top_k" min:"1" max:"1000" help:"draw each piece from this many likeliest"`
	Distribution bool    `toml:"distribution" help:"train towards the paraphraser's whole distribution; false takes the NLL of the paraphrase"`
}

// DefaultSMRTOptions returns the settings of section 3.3.2.
func DefaultSMRTOptions() SMRTOptions {
	return SMRTOptions{Probability: 0.5, Sample: true, TopK: 100, Distribution: true}
}

// Anchor is the penalty Lambda Σ F (θ - θ₀)² on leaving the parent's weights θ₀. Without a corpus F is 1.
// With one it is elastic weight consolidation (Kirkpatrick et al., 2017; Thompson et al., 2019): F is
// the mean, over batches of that corpus, of the squared gradient of the parent's NLL.
type Anchor struct {
	Lambda  float64
	Corpus  corpus.Parallel
	Batches int
}

// Plugin is a loss that the caller computes.
type Plugin struct {
	// Name identifies the loss and its settings in checkpoints.
	Name string
	// Penalty says that the loss adds to NLL. Otherwise it stands in for it: under label smoothing e it
	// counts 1 - e, and the cross-entropy to the uniform distribution e.
	Penalty bool
	Teacher *Model // if its chunks ask for a teacher's values
	// Start begins the loss, with the pieces of the target vocabulary and, if training resumes, its saved state.
	Start func(ctx context.Context, vocabulary []string, state []byte) (Session, error)
}

// Session is a running [Plugin].
type Session interface {
	network.Outside
	// State returns what a checkpoint must hold of the loss.
	State() ([]byte, error)
	Close()
}
