package decoder

import "github.com/tandem-mt/tandem/lm"

// An automaton numbers the states of an n-gram model within a sentence and remembers the transitions
// between them. A search asks for the same few again and again, within phrases above all, and the
// memory of them fits the processor's cache where the model does not.
type automaton struct {
	model    *lm.Model
	states   []lm.State // by number; 0 is not used
	stateIDs index
	memory   [1 << transitionBits]transition
}

const transitionBits = 14

type transition struct {
	key   uint64  // state and word
	score float32 // log10
	next  uint32
}

// begin forgets all states and returns that of the start of a sentence.
func (a *automaton) begin() uint32 {
	a.states = append(a.states[:0], lm.State{})
	a.stateIDs.reset()
	clear(a.memory[:])
	return a.number(a.model.BeginState())
}

func (a *automaton) follow(state uint32, word lm.Word) *transition {
	key := uint64(state)<<32 | uint64(word)
	t := &a.memory[key*golden>>(64-transitionBits)]
	if t.key != key {
		score, next := a.model.Score(a.states[state], word)
		*t = transition{key, score, a.number(next)}
	}
	return t
}

func (a *automaton) number(state lm.State) uint32 {
	id, added := a.stateIDs.add(state.Key(), int32(len(a.states)))
	if added {
		a.states = append(a.states, state)
	}
	return uint32(id)
}
