package sdk

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/process"
)

// Losses is the type of an engine's option that takes losses. It is empty if the config gives none.
// A step that declares the option gets the inputs of all its losses, without naming them.
//
// In Train, an engine calls [LossUse.Start] for each loss that is not Native. Then, for each chunk of
// whole sentences, it calls [LossSession.Chunk], fills in the values, calls [LossSession.Compute] and
// reads the results. It saves [LossSession.State] with each checkpoint.
type Losses []LossUse

// LossUse is one of an engine's losses.
type LossUse struct {
	Kind   string
	Weight float64
	// Native points to the filled options of a loss that this plugin declared with [NewNativeLoss].
	// For any other loss it is nil. Its [Corpus] and [System] fields are empty: see [LossUse.Input].
	Native any
	// Needs is that of a loss that is not Native.
	Needs Needs
	// Given lists the loss's options that the config set. It is nil in Train.
	Given []string

	key     string // of the engine's option
	index   int
	use     protocol.LossUse
	service service
	// These are set in Train.
	languages Languages
	inputs    map[string]Input // by the loss's own names
	log       *slog.Logger
}

// Input returns the engine's name for one of the loss's options, such as "loss.0.teacher". It is the key in
// [Setup.Referents] and [Job.Inputs] of a reference that is set, and the key to blame in an [OptionError].
func (u LossUse) Input(key string) string { return protocol.LossInput(u.key, u.index, key) }

// Key returns the key that blames the whole loss in an [OptionError].
func (u LossUse) Key() string { return protocol.Item(u.key, u.index) }

// Start begins a session with a loss that is not Native, in the process of its own plugin. vocabulary gives
// the target piece of each token, and state is empty or what [LossSession.State] returned.
// The session lasts until it is closed or ctx ends. It works in Train alone.
func (u LossUse) Start(ctx context.Context, vocabulary []string, state []byte) (*LossSession, error) {
	return process.StartLoss(ctx, u.use.Program, u.service, protocol.LossRequest{Component: u.Kind, Languages: u.languages,
		Options: u.use.Options, Inputs: u.inputs, Needs: u.Needs, Vocabulary: vocabulary, State: state, Log: u.log})
}

// fillLosses sets the options of type [Losses] of an engine. job is nil while planning.
func (s service) fillLosses(c Component, engine any, losses map[string][]protocol.LossUse, job *Job) error {
	for key, uses := range losses {
		var filled Losses
		for i, use := range uses {
			u := LossUse{Kind: use.Kind, Weight: use.Weight, Needs: use.Needs, Given: use.Given, key: key, index: i, use: use, service: s}
			if job != nil {
				u.Given, u.languages, u.log, u.inputs = nil, job.Languages, job.Log, map[string]Input{}
				for _, name := range use.Inputs {
					u.inputs[name] = job.Inputs[u.Input(name)]
				}
			}
			if use.Native {
				loss, err := s.find(protocol.Loss, use.Kind)
				if err != nil || !loss.native {
					return &OptionError{Key: u.Key(), Reason: fmt.Sprintf("the loss %s works only with an engine of its own plugin", use.Kind)}
				}
				if u.Native, err = loss.instance(use.Options, u.inputs); err != nil {
					return err
				}
			}
			filled = append(filled, u)
		}
		c.options.setLosses(engine, key, filled)
	}
	return nil
}

// lossInputs returns the engine's names for the inputs of the losses of one option.
func lossInputs(key string, uses []protocol.LossUse) (names []string) {
	for i, use := range uses {
		for _, input := range use.Inputs {
			names = append(names, protocol.LossInput(key, i, input))
		}
	}
	return names
}

// union appends those of more that names lacks to a copy of names.
func union(names []string, more ...string) []string {
	names = slices.Clone(names)
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
