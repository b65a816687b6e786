package sdk

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Loss is a training objective of a neural engine. It may also be a [Starter] and [Stateful].
// One value serves a whole training run, and its calls never overlap.
type Loss interface {
	// Needs says what the chunks must hold. It may depend on the options alone.
	Needs() Needs
	// Compute sets chunk.Loss for every row, and the derivatives.
	Compute(ctx context.Context, chunk *Chunk) error
}

// Starter may be implemented by a [Loss], to see the vocabulary and its references before the first chunk.
type Starter interface {
	Start(ctx context.Context, training Training) error
}

// Training is what a loss learns once.
type Training struct {
	Languages Languages
	// Vocabulary gives the target piece of each token.
	Vocabulary []string
	// Inputs holds what the loss's references refer to, by their keys.
	Inputs map[string]Input
	Log    *slog.Logger
}

// Stateful is implemented by a [Loss] that remembers earlier chunks. Its state is saved with each checkpoint.
type Stateful interface {
	State() ([]byte, error)
	// Restore is called when training resumes, after [Starter.Start].
	Restore(state []byte) error
}

// NewLoss declares a loss, which a config chooses with loss.kind.
func NewLoss(name, help string, defaults Loss) Component {
	c := NewNativeLoss(name, help, defaults)
	c.native = false
	c.plan = func(loss any, request protocol.PlanRequest) (protocol.Plan, error) {
		plan, err := planOneStep("loss")(loss, request)
		plan.Needs = loss.(Loss).Needs()
		teacher := plan.Needs.Teacher
		switch option, _ := c.description.Option(teacher); {
		case teacher == "" && !plan.Needs.TeacherLogits:
		case option.Type != protocol.System || option.List:
			return plan, fmt.Errorf("loss %s needs the teacher %q, which is not the key of one of its system options", name, teacher)
		case !slices.Contains(request.Inputs, teacher):
			return plan, &OptionError{Key: teacher, Reason: "is required: the name of a system"}
		}
		return plan, err
	}
	return c
}

// NewNativeLoss declares a loss that an engine of the same plugin computes itself. defaults is a struct
// of options, which the engine gets as [LossUse.Native].
func NewNativeLoss(name, help string, defaults any) Component {
	c := newComponent(protocol.Loss, name, help, defaults)
	c.native = true
	c.plan = planOneStep(protocol.NativeLoss)
	for _, key := range []string{protocol.KindKey, protocol.WeightKey} {
		if _, taken := c.description.Option(key); taken {
			c.err = fmt.Errorf("option %s: the host reads this key of every loss", key)
		}
	}
	return c
}

func (s service) OpenLoss(ctx context.Context, request protocol.LossRequest) (protocol.Computer, error) {
	c, err := s.find(protocol.Loss, request.Component)
	if err != nil {
		return nil, err
	} else if c.native {
		return nil, fmt.Errorf("loss %s works only with an engine of its own plugin", request.Component)
	}
	loss, err := c.instance(request.Options, request.Inputs)
	if err != nil {
		return nil, err
	}
	if starter, ok := loss.(Starter); ok {
		if err := starter.Start(ctx, Training{request.Languages, request.Vocabulary, request.Inputs, orDiscard(request.Log)}); err != nil {
			return nil, err
		}
	}
	if stateful, ok := loss.(Stateful); ok && len(request.State) > 0 {
		if err := stateful.Restore(request.State); err != nil {
			return nil, fmt.Errorf("restoring its state: %w", err)
		}
	}
	return computer{loss.(Loss)}, nil
}

type computer struct{ loss Loss }

// Compute lets a loss put slices of its own in the place of the chunk's results.
func (c computer) Compute(ctx context.Context, chunk *Chunk) error {
	own := *chunk
	if err := c.loss.Compute(ctx, &own); err != nil {
		return err
	}
	for _, r := range []struct {
		name        string
		shared, own []float32
	}{{"Loss", chunk.Loss, own.Loss}, {"DLogProb", chunk.DLogProb, own.DLogProb}, {"DEntropy", chunk.DEntropy, own.DEntropy}, {"Logits", chunk.Logits, own.Logits}} {
		if len(r.own) != len(r.shared) {
			return fmt.Errorf("it returned %d values as %s, where the chunk's %d rows take %d", len(r.own), r.name, chunk.Rows, len(r.shared))
		} else if len(r.own) > 0 && &r.own[0] != &r.shared[0] {
			copy(r.shared, r.own)
		}
	}
	return nil
}

func (c computer) State(context.Context) ([]byte, error) {
	if stateful, ok := c.loss.(Stateful); ok {
		return stateful.State()
	}
	return nil, nil
}
