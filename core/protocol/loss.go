package protocol

import (
	"context"
	"log/slog"
)

// LossUse is one of the losses that a config gives to an engine's option of type [Losses].
//
// The host takes that option out of the engine's table. For its loss number i (from 0; a lone kind or
// table is number 0), the host
//
//  1. finds the component of kind [Loss] that [KindKey] names, and resolves the table's keys, but for
//     KindKey and [WeightKey], against it, with the system's seed;
//  2. links its references, and asks the loss's own plugin for a [Plan], with the system's languages and
//     those referents; an [OptionError] from this is about a key of the loss's own table;
//  3. puts [NewLossUse] of the answer into [PlanRequest.Losses], and makes each reference's input and
//     referent available to the engine under the name LossInput(key, i, name), in [PlanRequest.Referents] too.
//
// A step that reads the option has its key in [Step.Losses] and those names in [Step.Inputs]. The host puts
// [LossUse.Keyed] of each use into the step's key, and the whole use into [Task.Losses].
//
// An engine blames a loss with an OptionError whose key is "loss.1" or "loss.1.teacher". The host points at
// that item of the list, or drops the "0" if the config has no list.
type LossUse struct {
	Kind   string
	Weight float64
	// Options holds the resolved options, less the references.
	Options Values
	// Given lists the options that the config set.
	Given []string `json:",omitempty"`
	// Inputs names the references that are set, as the loss knows them: "teacher", or "teachers.0".
	Inputs []string
	Needs  Needs
	// Native is set if only an engine of the same plugin can compute the loss.
	Native bool
	// Identity is that of the plugin that provides the loss.
	Identity string
	// Program starts that plugin. If it is zero, the engine's own plugin must have the loss.
	Program Program `json:",omitzero"`
}

// The keys of a loss's table that the host reads. The weight is 1 unless it is given.
const (
	KindKey   = "kind"
	WeightKey = "weight"
)

// NativeLoss is the operation in the plan of a loss that only an engine of the same plugin can compute.
const NativeLoss = "native"

// NewLossUse makes a use from the plan that a loss's plugin gave for a request.
func NewLossUse(request PlanRequest, plan Plan, weight float64, identity string, program Program) LossUse {
	step := plan.Steps[0]
	return LossUse{Kind: request.Component, Weight: weight, Options: step.Options, Given: request.Given, Inputs: step.Inputs,
		Needs: plan.Needs, Native: step.Operation == NativeLoss, Identity: identity, Program: program}
}

// Keyed returns the use without what cannot change a result, such as where its plugin lies.
func (u LossUse) Keyed() LossUse {
	u.Given, u.Program = nil, Program{}
	return u
}

// LossInput returns the engine's name for an input of loss number i of its option key: "loss.0.teacher".
func LossInput(key string, i int, input string) string { return Item(key, i) + "." + input }

// Needs says what a loss reads, beside the values that every [Chunk] has, and how it is combined.
type Needs struct {
	// Entropy asks for the entropy of each row.
	Entropy bool
	// Logits asks for whole rows of logits, which the loss replaces with its derivatives.
	Logits bool
	// Teacher is the key of a system option of the loss. The engine runs that model on the same pairs.
	Teacher string
	// TeacherLogits asks for whole rows of the teacher's logits.
	TeacherLogits bool
	// Penalty is set by a term that is added as it is. Any other loss stands in for NLL: under label
	// smoothing e it counts 1-e, and the cross-entropy to the uniform distribution counts e.
	Penalty bool
}

// LossService is a [Service] whose losses can be computed.
type LossService interface {
	// OpenLoss prepares a loss for one training run, which ends with ctx.
	OpenLoss(ctx context.Context, request LossRequest) (Computer, error)
}

// LossRequest starts a loss.
type LossRequest struct {
	Component string
	Languages Languages
	Options   Values           // as in [LossUse]
	Inputs    map[string]Input // by the names in [LossUse.Inputs]
	Needs     Needs
	// Vocabulary gives the target piece of each token.
	Vocabulary []string
	// State is what [Computer.State] returned for the checkpoint that training resumes from, or empty.
	State []byte
	Log   *slog.Logger // may be nil
}

// Computer is a loss at work. It is not safe for concurrent use.
type Computer interface {
	// Compute fills in the chunk's results.
	Compute(ctx context.Context, chunk *Chunk) error
	// State returns what the loss has gathered so far. It is empty if the loss keeps nothing.
	State(ctx context.Context) ([]byte, error)
}
