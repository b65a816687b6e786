package graph

// A recurrence is one node of the Gorgonia graph, whose compile time grows with the square of its
// size. Within it, the same ops are recorded on a tape for each time step, as batches come to need them.

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Step describes one time step of the sentences that have not yet ended.
type Step struct {
	Rows  *Input // [sentences x 1]: their rows in the packed batch
	Spans *Input // pairs each with its keys, if the Timeline has any
	carry *Input // their places in the step before; at the first, the sentences' numbers
}

// Timeline orders the rows of a packed batch by time step.
type Timeline struct {
	graph        *Graph
	steps        []*Step
	length, rows int
}

// Timeline adds an empty timeline.
func (g *Graph) Timeline() *Timeline { return &Timeline{graph: g} }

func (t *Timeline) step(i int) *Step {
	for len(t.steps) <= i {
		t.steps = append(t.steps, &Step{t.graph.Input(), t.graph.Input(), t.graph.Input()})
	}
	return t.steps[i]
}

// Set reads the queries of each span (see kernel.Attention) as a sentence, forwards or backwards.
func (t *Timeline) Set(spans []int32, backwards bool) {
	live := slices.Collect(slices.Chunk(spans, kernel.SpanCols))
	for t.length, t.rows = 0, 0; ; t.length++ {
		var rows, carry, stepSpans []int32
		time, going := int32(t.length), live[:0]
		for place, span := range live {
			if first, length := span[0], span[1]; time < length {
				row := first + time
				if backwards {
					row = first + length - 1 - time
				}
				stepSpans = append(stepSpans, int32(len(rows)), 1, span[2], span[3])
				rows, carry, going = append(rows, row), append(carry, int32(place)), append(going, span)
			}
		}
		if live = going; len(live) == 0 {
			return
		}
		step := t.step(t.length)
		step.Rows.SetInts(rows, 1)
		step.carry.SetInts(carry, 1)
		step.Spans.SetInts(stepSpans, kernel.SpanCols)
		t.rows += len(rows)
	}
}

// Recurrence defines a time step: it maps a state to an output and the next state.
type Recurrence func(step *Step, state []*Tensor) (output *Tensor, next []*Tensor)

type scan struct {
	*Graph
	timeline *Timeline
	body     Recurrence
	stream   uint32 // the first of its dropout streams

	tapes   []*tape
	state   []*Tensor // after the last tape
	inputs  []*Tensor // from outside
	weights map[*Tensor]*sharedWeight
}

type tape struct {
	forward, backward []func()
	output            *Tensor
}

// sharedWeight is a matrix that every step multiplies by. It is packed once a run, and its gradient
// is one product over all steps.
type sharedWeight struct {
	value         kernel.Matrix
	inputs, grads Cache
}

// Scan runs body along each sentence, from the initial states [sentences x any width].
// The result has a row of output for each row of the batch.
func (g *Graph) Scan(timeline *Timeline, initial []*Tensor, body Recurrence) *Tensor {
	g.streams++
	s := &scan{Graph: g, timeline: timeline, body: body, stream: g.streams << 22, state: initial, weights: map[*Tensor]*sharedWeight{}}
	s.extend() // which finds the inputs
	y := new(Tensor)
	forward := func() {
		for len(s.tapes) < timeline.length {
			s.extend()
		}
		for _, w := range s.weights {
			g.backend.Refresh(w.value)
		}
		g.flush() // the number of steps varies, so they are a run of their own
		for i, tape := range s.tapes[:timeline.length] {
			for _, run := range tape.forward {
				run()
			}
			if i == 0 {
				g.output(y, kernel.Float32, timeline.rows, tape.output.Value.Cols)
			}
			g.backend.Scatter(kernel.Gradient{Matrix: y.Value}, tape.output.Value, timeline.steps[i].Rows.Value)
		}
		g.flush()
	}
	backward := func() {
		g.flush()
		for i, tape := range slices.Backward(s.tapes[:timeline.length]) {
			d := g.borrow(kernel.Float32, tape.output.Value.Rows, y.Value.Cols)
			g.backend.Gather(d, y.grad, timeline.steps[i].Rows.Value)
			g.contribute(tape.output, &d)
			for _, run := range slices.Backward(tape.backward) {
				run()
			}
		}
		g.flush()
		for _, input := range s.inputs {
			if w := s.weights[input]; w != nil {
				g.addWeightGrad(input, w.inputs.all(), w.grads.all())
				w.inputs.Reset()
				w.grads.Reset()
			}
		}
	}
	return g.result(y, "scan", forward, backward, s.inputs...)
}

// extend records one more time step. Its dropout streams depend on its number alone.
func (s *scan) extend() {
	step, outside := s.timeline.step(len(s.tapes)), s.streams
	s.scan, s.streams = s, s.stream+uint32(len(s.tapes))<<8
	defer func() { s.scan, s.streams = nil, outside }()
	t := new(tape)
	s.tapes = append(s.tapes, t)
	state := make([]*Tensor, len(s.state))
	for i, before := range s.state {
		state[i] = s.Rows(before, step.carry)
	}
	t.output, s.state = s.body(step, state)
}

func (s *scan) record(forward, backward func(), inputs []*Tensor) {
	t := s.tapes[len(s.tapes)-1]
	t.forward, t.backward = append(t.forward, forward), append(t.backward, backward)
	for _, input := range inputs {
		if input.node != nil && !slices.Contains(s.inputs, input) {
			s.inputs = append(s.inputs, input)
		}
	}
}

func (s *scan) shared(weight *Tensor) *sharedWeight {
	if s.weights[weight] == nil {
		s.weights[weight] = &sharedWeight{value: s.backend.Constant(weight.Value)}
	}
	return s.weights[weight]
}

// At picks a step's rows of x, which has a row for each row of the batch and no other use. The steps
// then write each row of its gradient once, so that it need not be cleared.
func (g *Graph) At(x *Tensor, step *Step) *Tensor {
	y := new(Tensor)
	return g.result(y, "step's rows",
		func() {
			g.backend.Gather(g.output(y, kernel.Float32, step.Rows.Value.Rows, x.Value.Cols), x.Value, step.Rows.Value)
		},
		func() { g.backend.Scatter(kernel.Gradient{Matrix: g.gradient(x).Matrix}, y.grad, step.Rows.Value) },
		x)
}
