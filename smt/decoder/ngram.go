package decoder

import "github.com/tandem-mt/tandem/lm"

// An automaton remembers recent transitions between the states of an n-gram model. A search asks for the
// same few again and again, within phrases above all, and the memory of them fits the processor's cache
// where the model does not.
type automaton struct {
	model  *lm.Model
	memory [1 << transitionBits]transition
}

const transitionBits = 14

type transition struct {
	from   lm.State
	word   lm.Word
	score  float32 // log10 p(word | from)
	to     lm.State
	filled bool
	listed bool // the model has the n-gram without backing off
}

// follow returns a transition, which is valid until the next call.
func (a *automaton) follow(from lm.State, word lm.Word) *transition {
	t := &a.memory[(from.Key()<<24^uint64(word))*golden>>(64-transitionBits)]
	if t.from != from || t.word != word || !t.filled {
		a.fill(t, from, word)
	}
	return t
}

// fill starts from the transition of the shorter history, which as a rule is remembered. If that backs
// off then so does this one, which spares most look-ups in the model.
func (a *automaton) fill(t *transition, from lm.State, word lm.Word) {
	found := transition{from: from, word: word, filled: true, listed: true}
	if from.Len() > 0 {
		weight, shorter := a.model.Backoff(from)
		below := a.follow(shorter, word)
		found.score, found.to, found.listed = weight+below.score, below.to, below.listed
	}
	if found.listed {
		score, to, listed := a.model.Lookup(from, word)
		if found.listed = listed; listed {
			found.score, found.to = score, to
		}
	}
	*t = found
}
