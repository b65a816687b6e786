// Package decoder searches for the best translations of a sentence under a phrase-based model
// (Koehn, Och and Marcu 2003, "Statistical Phrase-Based Translation").
package decoder

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// Limits of the search.
const (
	MaxWords      = 1000 // in a sentence
	MaxBeam       = 10_000
	MaxDistortion = 48
)

// Search sets how widely a Decoder looks.
type Search struct {
	Beam            int  // hypotheses made for each number of covered words: the pop limit
	StackSize       int  // hypotheses kept for each number of covered words; 0 is as many as Beam
	Plain           bool // score every extension, without cube pruning
	DistortionLimit int  // source words that may be jumped over; 0 is monotone
	TableLimit      int  // translations of each source phrase
	NBest           int  // distinct translations to return
	// Wall, unless nil, picks the words that nothing is reordered across. A phrase may still span one.
	Wall func(word string) bool
}

// Validate returns an error for the first setting that is out of range.
func (s Search) Validate() error {
	switch {
	case s.Beam < 1 || s.Beam > MaxBeam:
		return fmt.Errorf("beam is %d, but must be from 1 to %d", s.Beam, MaxBeam)
	case s.StackSize < 0 || s.StackSize > MaxBeam:
		return fmt.Errorf("stack_size is %d, but must be from 0 to %d", s.StackSize, MaxBeam)
	case s.DistortionLimit < 0 || s.DistortionLimit > MaxDistortion:
		return fmt.Errorf("distortion_limit is %d, but must be from 0 to %d", s.DistortionLimit, MaxDistortion)
	case s.TableLimit < 1:
		return fmt.Errorf("table_limit is %d, but must be at least 1", s.TableLimit)
	case s.NBest < 1:
		return fmt.Errorf("nbest is %d, but must be at least 1", s.NBest)
	}
	return nil
}

// A Derivation is a translation with the way in which it was made.
type Derivation struct {
	Words  []string
	Spans  []Span    // the source of each phrase, in target order
	Values []float32 // by term
	Copied int       // source words that were passed through
	Score  float32   // the weighted sum of the values, less 100 for each copied word
}

// A Decoder translates one sentence at a time and reuses its memory. Its results do not depend on
// what it translated before.
type Decoder struct {
	table      *phrase.Table
	features   []placedFeature
	cheap      []placedFeature // all but the costly
	contextual []placedFeature
	scores     Scores
	cache      optionCache

	search   Search
	keepArcs bool // those that lose a recombination
	sentence sentence
	future   futureCosts
	graph    graph
	stack    stack
	cubes    cubes
	kbest    kbest
	step     Step
	spare    []float32 // by term
}

type placedFeature struct {
	Feature
	index, first int // of the feature, and of its first term
}

// New returns a decoder that owns the features. It panics unless each term has a weight.
func New(table *phrase.Table, features []Feature, weights []float32) *Decoder {
	d := &Decoder{table: table, scores: Scores{weights: weights}}
	terms := 0
	for i, f := range features {
		d.features = append(d.features, placedFeature{f, i, terms})
		if _, ok := f.(costly); !ok {
			d.cheap = append(d.cheap, d.features[i])
		}
		terms += len(f.Terms())
	}
	if terms != len(weights) {
		panic(fmt.Sprintf("decoder: %d weights for %d terms", len(weights), terms))
	}
	return d
}

// Decode returns distinct translations of a tokenised sentence, at least one and the best first.
func (d *Decoder) Decode(ctx context.Context, words []string, search Search) ([]Derivation, error) {
	if err := d.run(ctx, words, search, search.NBest > 1); err != nil {
		return nil, err
	}
	return d.derivations(search.NBest), nil
}

// run builds the search graph of a sentence.
func (d *Decoder) run(ctx context.Context, words []string, search Search, keepArcs bool) error {
	if err := search.Validate(); err != nil {
		return err
	}
	if len(words) > MaxWords {
		return fmt.Errorf("a sentence of %d words is over the limit of %d", len(words), MaxWords)
	}
	search.StackSize = cmp.Or(search.StackSize, search.Beam)
	d.search, d.keepArcs = search, keepArcs
	d.start()
	if err := d.collect(words, search.TableLimit); err != nil {
		return err
	}
	d.sentence.findWalls(search.Wall)
	d.future.compute(&d.sentence)
	for covered := range words {
		if err := ctx.Err(); err != nil {
			return err
		}
		d.expand(covered)
		d.fill(covered + 1)
	}
	return nil
}

// start leaves the empty translation as the only hypothesis.
func (d *Decoder) start() {
	g := &d.graph
	d.contextual, g.states = d.contextual[:0], g.states[:0]
	for _, f := range d.features {
		if state, contextual := f.Start(); contextual {
			d.contextual, g.states = append(d.contextual, f), append(g.states, state)
		}
	}
	g.nodes, g.arcs, g.order = append(g.nodes[:0], node{from: none, next: none}), g.arcs[:0], g.order[:0]
	d.stack.reset(0)
	d.stack.groups = append(d.stack.groups, group{size: 1})
	d.cubes.reset()
}

// extend scores d.step from the states in, and writes the states after it to out.
func (d *Decoder) extend(in, out []State) (score, estimate float32) {
	s, step := &d.scores, &d.step
	s.sum, s.estimate = step.score, 0
	for i := range d.contextual {
		f := &d.contextual[i]
		s.first, step.Note = f.first, step.notes[f.index]
		out[i] = f.Extend(in[i], step, s)
	}
	return s.sum, s.estimate
}
