package decoder

import "github.com/tandem-mt/tandem/smt/phrase"

// A Feature is one or more terms of the model, which scores a translation by the weighted sum of
// all terms. Logarithms are natural. A Feature may keep tables, so each Decoder needs its own.
type Feature interface {
	// Terms names the values that the feature adds to Scores, and gives their untuned weights.
	Terms() []Term
	// Rate scores an option apart from any context. The decoder keeps the result across sentences,
	// with the returned note, which Extend finds in Step.Note.
	Rate(o *Option, s *Scores) (note uint32)
	// Start begins a sentence and returns the state of the empty translation, unless the feature
	// needs no context. States of earlier sentences are no longer used.
	Start() (state State, contextual bool)
	// Extend scores a step from a state and returns the state after it.
	Extend(state State, step *Step, s *Scores) State
}

// A Term is a named value with its weight.
type Term struct {
	Name   string
	Weight float32
	Sparse bool // its value is 0 for most translations
}

// Terms lists the terms of all features, in the order of weights and of Derivation.Values.
func Terms(features []Feature) []Term {
	var terms []Term
	for _, f := range features {
		terms = append(terms, f.Terms()...)
	}
	return terms
}

// A State is all that a feature needs to know of a partial translation, other than what a Step
// tells. Translations with equal states are recombined. A feature whose context is larger numbers
// the contexts that it meets.
type State uint64

// An Option is a way to translate a source phrase.
type Option struct {
	phrase.Entry
	// Source holds the ids of the source words; one that the table lacks is -1.
	Source []int32
	// Unknown is a source word that is copied for want of a translation, and otherwise empty.
	// Such an option has no scores, and its one target id may lie beyond the table's vocabulary.
	Unknown string
	// Memo is where Rate may append what does not fit in a note, which then says where that starts.
	Memo []uint32

	score  float32 // the weighted values that Rate added
	rank   float32 // the same with its estimates
	notes  []uint32
	values []value // those that Rate added, once a derivation has needed them
}

type value struct {
	term  int32
	value float32
}

// A Span is the source words from Start up to but not including End.
type Span struct{ Start, End int }

// A Step adds one phrase to a partial translation.
type Step struct {
	*Option
	Span
	Note        uint32
	PreviousEnd int // where the span of the step before ended; 0 at first
	Before      Coverage
	Covered     Coverage // after this step
	Final       bool     // the step completes the translation
}

// Scores receives the values of a feature, which numbers its own terms from 0.
type Scores struct {
	weights, values []float32 // values is nil during the search
	first           int       // the index of the feature's first term
	sum, estimate   float32
}

// Add adds to the value of a term.
func (s *Scores) Add(term int, value float32) {
	s.sum += s.weights[s.first+term] * value
	if s.values != nil {
		s.values[s.first+term] += value
	}
}

// Estimate guesses what later steps will add to a term. It guides the search and is no part of any score.
func (s *Scores) Estimate(term int, value float32) {
	s.estimate += s.weights[s.first+term] * value
}

// A costly feature takes long to rate an option, so it rates only those that the others rank high.
type costly interface{ costly() }

// contextFree is embedded by features that look at options alone.
type contextFree struct{}

func (contextFree) Start() (State, bool)               { return 0, false }
func (contextFree) Extend(State, *Step, *Scores) State { return 0 }
