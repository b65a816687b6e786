package scheduler

import (
	"cmp"
	"slices"

	"github.com/tandem-mt/tandem/core/plan"
)

// turn is a step's place in the queues. Within a rank they follow the plan, so that one system is finished before the next begins.
type turn struct {
	rank
	// due is the index of the first step on a GPU that waits for this one, or else its own.
	due int
}

type rank int

const (
	// scoring comes first: scores against a baseline end the plan, and a variant is not finished without them.
	scoring rank = iota
	// The GPUs would idle if their steps, and those that prepare for them, queued behind all that needs only cores.
	usingGPU
	feedingGPU
	ordinary
)

func byTurn(a, b *job) int {
	return cmp.Or(cmp.Compare(a.turn.rank, b.turn.rank), a.turn.due-b.turn.due, a.step().Index-b.step().Index)
}

func (s *scheduler) lane(step *plan.Step) lane {
	switch {
	case s.Remote(step):
		return onCluster
	case step.Resources.GPUs > 0 && len(s.GPUs) > 0:
		return onGPUs
	}
	return onCores
}

// order returns the turn of each step.
func (s *scheduler) order(p *plan.Plan) []turn {
	none := len(p.Steps)
	turns, awaited := make([]turn, none), slices.Repeat([]int{none}, none)
	for i, step := range slices.Backward(p.Steps) {
		onGPU := s.lane(step) == onGPUs
		if onGPU {
			awaited[i] = i
		}
		for _, need := range step.Needs {
			awaited[need.Index] = min(awaited[need.Index], awaited[i])
		}
		switch {
		case step.Class() == plan.Scoring:
			turns[i] = turn{scoring, i}
		case onGPU:
			turns[i] = turn{usingGPU, i}
		case awaited[i] < none:
			turns[i] = turn{feedingGPU, awaited[i]}
		default:
			turns[i] = turn{ordinary, i}
		}
	}
	return turns
}
