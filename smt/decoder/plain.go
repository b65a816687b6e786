package decoder

import "math"

// fillPlainly makes a stack as Pharaoh does (Koehn 2004): it scores every extension of every hypothesis.
// One that ranks below as many others as the stack may hold is dropped at once.
func (d *Decoder) fillPlainly(all []cube) {
	c := &d.cubes
	floor := float32(math.Inf(-1))
	for i := range all {
		cube := &all[i]
		for row := range cube.size {
			for option := range d.sentence.choices[cube.choice].options {
				c.candidates, c.states = c.candidates[:0], c.states[:0]
				rank := d.score(cube, int32(i), row, int32(option))
				if rank <= floor {
					continue
				}
				if d.accept(cube, 0) || d.step.Final {
					if c.queue.push(-rank, 0); len(c.queue) > d.search.StackSize {
						c.queue.pop()
						floor = -c.queue.top()
					}
				}
			}
		}
	}
}
