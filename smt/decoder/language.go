package decoder

import (
	"math"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
)

// A LanguageModel is an n-gram model of a phrase table's target words, which decoders can share.
type LanguageModel struct {
	name  string
	model *lm.Model
	words []lm.Word // by id in the table
}

// NewLanguageModel joins a model to a target vocabulary. The name is that of its term.
func NewLanguageModel(name string, model *lm.Model, target *text.Vocab) *LanguageModel {
	words := make([]lm.Word, target.Len())
	for id := range words {
		words[id] = model.Word(target.Word(int32(id)))
	}
	return &LanguageModel{name, model, words}
}

// Feature returns the model's feature for one decoder.
func (m *LanguageModel) Feature() Feature {
	l := &language{name: m.name, words: m.words}
	l.model = m.model
	return l
}

// language is the feature of a LanguageModel. A State is the key of the model's.
type language struct {
	automaton
	name  string
	words []lm.Word
	rated []prefix // of the last option rated; a table lists translations with like beginnings together
}

// A prefix is the first words of a phrase, scored without a history.
type prefix struct {
	last  int32
	score float32
	state lm.State
}

func (l *language) Terms() []Term { return []Term{{Name: l.name, Weight: 0.1}} }

// Rate estimates the phrase's score without a history, and notes a copied word.
func (l *language) Rate(o *Option, s *Scores) uint32 {
	at := prefix{state: l.model.NullState()}
	if o.Unknown != "" {
		word := l.model.Word(o.Unknown)
		score, _ := l.model.Score(at.state, word)
		s.Estimate(0, score*math.Ln10)
		return uint32(word)
	}
	for i, id := range o.Target {
		if i == len(l.rated) || l.rated[i].last != id {
			score, state := l.model.Score(at.state, l.words[id])
			l.rated = append(l.rated[:i], prefix{id, at.score + score, state})
		}
		at = l.rated[i]
	}
	s.Estimate(0, at.score*math.Ln10)
	return 0
}

func (l *language) Start() (State, bool) {
	return State(l.model.BeginState().Key()), true
}

func (l *language) Extend(state State, step *Step, s *Scores) State {
	var sum float32
	at := lm.StateOf(uint64(state))
	for _, id := range step.Target {
		word := lm.Word(step.Note)
		if step.Unknown == "" {
			word = l.words[id]
		}
		t := l.follow(at, word)
		sum, at = sum+t.score, t.to
	}
	if step.Final {
		sum += l.follow(at, lm.End).score
	}
	s.Add(0, sum*math.Ln10)
	return State(at.Key())
}
