package scheduler

import "github.com/tandem-mt/tandem/core/plan"

const (
	processMemory = 64 << 20 // about what a plugin takes before it reads anything
	inputFactor   = 8        // the bytes of memory to assume for each byte of input
	largestGuess  = 4 << 30  // by that rule, since steps stream or map large inputs
)

// peaks holds, for each operation, the finished step that took the most memory.
type peaks map[string]peak

type peak struct{ memory, input int64 }

func operation(step *plan.Step) string { return step.Kinds()[2] }

func (p peaks) learn(state *plan.State, step *plan.Step) {
	if memory := state.Result(step).PeakMemory; !step.OnHost() && memory > p[operation(step)].memory {
		p[operation(step)] = peak{memory, max(1, state.InputSize(step))}
	}
}

// estimate returns the memory that a ready step is expected to take. A plugin's own figure is made without
// seeing the data, so a multiple of the inputs overrides it. If it gives none, earlier steps of the operation are a guide.
func (p peaks) estimate(state *plan.State, step *plan.Step) int64 {
	if step.OnHost() { // the host's steps stream
		return step.Resources.Memory
	}
	input := state.InputSize(step)
	memory := float64(min(inputFactor*input, largestGuess))
	if seen, ok := p[operation(step)]; ok && step.Resources.Memory == 0 {
		memory = max(memory, float64(seen.memory-processMemory)*float64(input)/float64(seen.input))
	}
	return max(step.Resources.Memory, processMemory+int64(min(memory, 1<<50)))
}
