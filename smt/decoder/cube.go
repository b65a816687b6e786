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
	covered     Coverage // after the step
	future      float32  // of that coverage
	first, size int32    // the hypotheses, in graph.order
	previousEnd int32
	choice      int32
	group       int32 // where its hypotheses go, once one has been made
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
	all, width := *pending, len(d.contextual)
	d.stack.reset(len(d.graph.nodes))
	d.step.Final = covered == len(d.sentence.words)
	c.candidates, c.states, c.queue = c.candidates[:0], c.states[:0], c.queue[:0]
	for i := range all {
		d.offer(&all[i], int32(i), 0, 0)
	}
	for pops := 0; pops < d.search.Beam && len(c.queue) > 0; pops++ {
		id := c.queue.pop()
		best := c.candidates[id]
		cube := &all[best.cube]
		choice := &d.sentence.choices[cube.choice]
		if cube.group == none {
			cube.group = d.stack.groupOf(cube.covered, choice.End)
		}
		from := d.graph.order[cube.first+best.row]
		d.add(node{arc{best.score, from, cube.choice, best.option, none}, best.estimate, cube.group},
			c.states[id*width:][:width], d.step.Final)

		// Moving down only in the first column reaches each cell once.
		if int(best.option)+1 < len(choice.options) {
			d.offer(cube, best.cube, best.row, best.option+1)
		}
		if best.option == 0 && best.row+1 < cube.size {
			d.offer(cube, best.cube, best.row+1, 0)
		}
	}
	*pending = all[:0]
}

// offer scores a cell and queues it.
func (d *Decoder) offer(cube *cube, id, row, option int32) {
	c, g, step, width := &d.cubes, &d.graph, &d.step, len(d.contextual)
	choice := &d.sentence.choices[cube.choice]
	step.Option, step.Span = &choice.options[option], choice.Span
	step.PreviousEnd, step.Covered = int(cube.previousEnd), cube.covered

	from, n := int(g.order[cube.first+row]), len(c.states)
	c.states = slices.Grow(c.states, width)[:n+width]
	score, estimate := d.extend(g.states[from*width:][:width], c.states[n:])
	score += g.nodes[from].score
	c.queue.push(score+estimate+cube.future, len(c.candidates))
	c.candidates = append(c.candidates, candidate{score, estimate, id, row, option})
}
