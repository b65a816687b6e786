package decoder

import (
	"slices"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// Cube pruning (Huang and Chiang 2007, "Forest Rescoring: Faster Decoding with Integrated Language
// Models") fills a stack without scoring every extension. Each cube is a grid of hypotheses by
// options, both sorted best first, and a queue explores all grids from their best corners.
type cubes struct {
	pending    [phrase.MaxLength + 1][]cube // by the number of words covered, as a ring
	candidates []candidate
	states     []State // by candidate, then by contextual feature
	queue      queue
}

type cube struct {
	before, covered Coverage // by the step
	future          float32  // of what is left after it
	first, size     int32    // the hypotheses, in graph.order
	previousEnd     int32
	choice          int32
	group           int32 // where its hypotheses go, once one has been made
}

// A candidate is a scored cell of a cube.
type candidate struct {
	score, estimate   float32
	cube, row, option int32
}

func (c *cubes) reset() {
	for i := range c.pending {
		c.pending[i] = c.pending[i][:0]
	}
}

func (c *cubes) leadingTo(covered int) *[]cube { return &c.pending[covered%len(c.pending)] }

// fill makes the stack of hypotheses that cover so many words.
func (d *Decoder) fill(covered int) {
	c, pending := &d.cubes, d.cubes.leadingTo(covered)
	d.stack.reset(len(d.graph.nodes))
	d.step.Final = covered == len(d.sentence.words)
	c.candidates, c.states, c.queue = c.candidates[:0], c.states[:0], c.queue[:0]
	if d.search.Plain {
		d.fillPlainly(*pending)
	} else {
		d.fillFromCorners(*pending)
	}
	*pending = (*pending)[:0]
}

func (d *Decoder) fillFromCorners(all []cube) {
	c := &d.cubes
	offer := func(id, row, option int32) {
		c.queue.push(d.score(&all[id], id, row, option), len(c.candidates)-1)
	}
	for id := range all {
		offer(int32(id), 0, 0)
	}
	for pops := 0; pops < d.search.Beam && len(c.queue) > 0; pops++ {
		id := c.queue.pop()
		best := c.candidates[id]
		cube := &all[best.cube]
		d.accept(cube, id)

		// Moving down only in the first column reaches each cell once.
		if int(best.option)+1 < len(d.sentence.choices[cube.choice].options) {
			offer(best.cube, best.row, best.option+1)
		}
		if best.option == 0 && best.row+1 < cube.size {
			offer(best.cube, best.row+1, 0)
		}
	}
}

// score appends a cell to the candidates, and returns its rank among all that cover as many words.
func (d *Decoder) score(cube *cube, id, row, option int32) float32 {
	c, g, step, width := &d.cubes, &d.graph, &d.step, len(d.contextual)
	choice := &d.sentence.choices[cube.choice]
	step.Option, step.Span = &choice.options[option], choice.Span
	step.PreviousEnd, step.Before, step.Covered = int(cube.previousEnd), cube.before, cube.covered

	from, n := int(g.order[cube.first+row]), len(c.states)
	c.states = slices.Grow(c.states, width)[:n+width]
	score, estimate := d.extend(g.states[from*width:][:width], c.states[n:])
	score += g.nodes[from].score
	c.candidates = append(c.candidates, candidate{score, estimate, id, row, option})
	return score + estimate + cube.future
}

// accept puts a candidate on the stack, and reports whether it is a new node there.
func (d *Decoder) accept(cube *cube, id int) bool {
	c, width := &d.cubes.candidates[id], len(d.contextual)
	if cube.group == none {
		cube.group = d.stack.groupOf(cube.covered, d.sentence.choices[cube.choice].End, cube.future)
	}
	from := d.graph.order[cube.first+c.row]
	return d.add(node{arc{c.score, from, cube.choice, c.option, none}, c.estimate, cube.group}, d.cubes.states[id*width:][:width])
}
