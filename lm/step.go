package lm

// The two steps of [Model.Score], for callers that remember the results for short histories.

// Backoff returns the log10 back-off weight of a state that is not empty, and the state without its first word.
func (m *Model) Backoff(s State) (float32, State) {
	l := &m.levels[s.length]
	return l.float(s.node, &l.backoff), State{l.suffixOf(s.node), s.length - 1}
}

// Lookup is Score if the model lists the n-gram of all the state's words and w. If it does not, it lists
// no longer n-gram that ends so either.
func (m *Model) Lookup(s State, w Word) (score float32, next State, listed bool) {
	match := State{uint32(w), s.length + 1}
	if s.length > 0 {
		if match.node = m.find(s, w); match.node == noNode {
			return 0, State{}, false
		}
	}
	l := &m.levels[match.length]
	return l.float(match.node, &l.prob), m.minimal(match), true
}
