package decoder

import (
	"math"
	"slices"

	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/osm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// operations is the feature of an operation sequence model (see package osm). As in Moses, so that weights
// carry over, its probability is a logarithm to base 10 and leaves out the end of the sentence.
//
// An option's memo holds its shape and then the model's words for its lexical operations. A State holds
// the cursor's position above the key of the model's state.
type operations struct {
	automaton
	name    string
	table   *phrase.Table
	support bool

	generator osm.Generator
	pair      osm.Pair
	spelling  []byte

	shapes    []shape
	shapeIDs  index
	scripts   []script
	scriptIDs index
}

// A shape is the lexical operations of an option, apart from its words.
type shape struct {
	lexical []osm.Operation
	alone   script // from the start of a sentence
}

// A script is all the operations by which a shape extends some coverage. Few differ, so they are kept.
type script struct {
	words  []lm.Word // with fromOption for each lexical operation
	counts [4]float32
	moves  int // where the cursor ends, from the start of the span
}

const (
	fromOption  lm.Word = math.MaxUint32
	cursorShift         = 40
	maxScripts          = 1 << 15
)

// Operations returns, for one decoder, the feature of a model of operation sequences. With support
// it has the four terms of [osm.Counts] as well.
func Operations(name string, model *lm.Model, table *phrase.Table, support bool) Feature {
	f := &operations{name: name, table: table, support: support}
	f.model = model
	f.shapeIDs.reset()
	f.scriptIDs.reset()
	return f
}

func (f *operations) Terms() []Term {
	terms := []Term{{Name: f.name + ".probability", Weight: 0.06}}
	if f.support {
		for _, name := range []string{".gap_width", ".gaps", ".open_gaps", ".deletions"} {
			terms = append(terms, Term{Name: f.name + name})
		}
	}
	return terms
}

func (*operations) costly() {}

// Rate estimates the score of the option as if it were a sentence without a history.
func (f *operations) Rate(o *Option, s *Scores) uint32 {
	lexical := []osm.Operation{{Kind: osm.Copy}}
	if o.Unknown == "" {
		f.pair = osm.Pair{
			Source: appendWords(f.pair.Source[:0], f.table.Source, o.Source),
			Target: appendWords(f.pair.Target[:0], f.table.Target, o.Target), Links: o.Links,
		}
		lexical = f.generator.Lexical(f.pair)
	}
	note, id := len(o.Memo), f.shapeOf(lexical)
	o.Memo = append(o.Memo, uint32(id))
	alone, state, next := &f.shapes[id].alone, f.model.NullState(), 0
	for _, word := range alone.words {
		if word == fromOption {
			word, next = f.word(lexical[next]), next+1
			o.Memo = append(o.Memo, uint32(word))
		}
		var score float32
		score, state = f.model.Score(state, word)
		s.Estimate(0, score)
	}
	if f.support {
		for i, count := range alone.counts {
			s.Estimate(1+i, count)
		}
	}
	return uint32(note)
}

func (f *operations) word(o osm.Operation) lm.Word {
	f.spelling = f.generator.AppendName(f.spelling[:0], o)
	return f.model.WordBytes(f.spelling)
}

func (f *operations) shapeOf(lexical []osm.Operation) int32 {
	var hash uint64
	for _, o := range lexical {
		hash = mix(hash, uint64(o.Kind)<<32|uint64(o.At))
	}
	id, added := f.shapeIDs.add(hash, int32(len(f.shapes)))
	if added {
		f.shapes = append(f.shapes, shape{slices.Clone(lexical), f.write(lexical, 0, 0, 0)})
	}
	return id
}

// write makes a script. Positions count from the first open word, and a cursor before that is at -1.
func (f *operations) write(lexical []osm.Operation, window uint64, at, start int) script {
	covered := [1 + 64]bool{true}
	for i := range 64 {
		covered[1+i] = window>>i&1 != 0
	}
	cursor := osm.Cursor{Covered: covered[:], At: 1 + at}
	var words []lm.Word
	for _, o := range cursor.Follow(nil, lexical, 1+start) {
		if o.Kind.Reorders() {
			words = append(words, f.word(o))
		} else {
			words = append(words, fromOption)
		}
	}
	counts := [4]float32{float32(cursor.GapWidth), float32(cursor.Gaps), float32(cursor.OpenGaps), float32(cursor.Deletions)}
	return script{words, counts, cursor.At - 1 - start}
}

func (f *operations) Start() (State, bool) {
	if len(f.scripts) > maxScripts {
		f.scripts = f.scripts[:0]
		f.scriptIDs.reset()
	}
	return State(f.model.BeginState().Key()), true
}

func (f *operations) Extend(state State, step *Step, s *Scores) State {
	memo, before := step.Memo[step.Note:], step.Before
	at, start := max(int(state>>cursorShift)-before.gap, -1), step.Start-before.gap
	id, added := f.scriptIDs.add(mix(before.window, uint64(memo[0])<<16|uint64(at+1)<<8|uint64(start)), int32(len(f.scripts)))
	if added {
		f.scripts = append(f.scripts, f.write(f.shapes[memo[0]].lexical, before.window, at, start))
	}
	script, history, next := &f.scripts[id], lm.StateOf(uint64(state&(1<<cursorShift-1))), 1
	var sum float32
	for _, word := range script.words {
		if word == fromOption {
			word, next = lm.Word(memo[next]), next+1
		}
		t := f.follow(history, word)
		sum, history = sum+t.score, t.to
	}
	s.Add(0, sum)
	if f.support {
		for i, count := range script.counts {
			s.Add(1+i, count)
		}
	}
	return State(step.Start+script.moves)<<cursorShift | State(history.Key())
}
