// Package graph expresses neural models as Gorgonia graphs of coarse, fused ops. Gorgonia derives
// the backward pass and runs the tape; the arithmetic is done by a kernel.Backend.
package graph

import (
	"runtime"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Graph is a compiled computation that serves batches of any size, on one goroutine at a time.
type Graph struct {
	backend      kernel.Backend
	grain        kernel.Grain
	expr         *gorgonia.ExprGraph
	machine      gorgonia.VM
	handle       *handle
	salt, serial int
	order        []*op // as the machine last ran them
	replay       bool  // whether order is whole, and to be used
	failure      error // of an op in the machine

	trained gorgonia.Nodes        // the parameters that have a gradient
	spare   []kernel.Matrix       // gradient buffers between uses
	ranks   map[kernel.Buffer]int // of those buffers, in the order that they were made
	made    int
	scan    *scan // the one whose step is being defined

	// Seed holds the one number from which a run's dropout masks are drawn.
	Seed    *Input
	streams uint32
}

// Tensor is a matrix in a graph. An op's result is valid until the graph runs again.
type Tensor struct {
	Value    kernel.Matrix
	grad     kernel.Matrix // of a result: present from its first use in the backward pass to its last
	node     *gorgonia.Node
	weights  bool // Value and grad belong to the caller
	constant bool // it needs no gradient
}

// Build compiles the graph that define describes, and may call it more than once. If define returns
// a loss, each run also adds its gradient to the parameters' gradient buffers.
func Build(backend kernel.Backend, define func(g *Graph) (loss *Tensor)) (*Graph, error) {
	for salt := 0; ; salt++ {
		g := &Graph{backend: backend, grain: backend.Grain(), ranks: map[kernel.Buffer]int{}, expr: gorgonia.NewGraph(), handle: newHandle(), salt: salt}
		g.Seed = g.Input()
		if loss := define(g); loss != nil {
			if _, err := gorgonia.Backpropagate(gorgonia.Nodes{loss.node}, gorgonia.Nodes{g.leaf("one")}, g.trained); err != nil {
				return nil, err
			}
		}
		if !g.hashesCollide() {
			g.machine = gorgonia.NewTapeMachine(g.expr)
			// The machine reaches itself through the ops, and Go never frees a cycle that has a
			// finaliser. This one has nothing to do outside Gorgonia's own CUDA back end.
			runtime.SetFinalizer(g.machine, nil)
			return g, nil
		}
	}
}

// Run computes every op from the current inputs.
//
// Gorgonia's machine changes threads twice a run, which takes a third of a step of search. So a graph
// without a loss goes through it once, and then replays the ops in the order that it chose.
func (g *Graph) Run() error {
	err := g.run()
	if err == nil {
		g.flush()
	}
	return err
}

func (g *Graph) run() error {
	if !g.replay {
		g.order = g.order[:0]
		g.machine.Reset()
		err := g.machine.RunAll()
		if g.failure != nil { // the machine keeps only its text
			err, g.failure = g.failure, nil
		}
		g.replay = err == nil && len(g.trained) == 0
		return err
	}
	for _, o := range g.order {
		if err := o.call(); err != nil {
			return err
		}
	}
	return nil
}

// Param adds a weight matrix. grad is left out in a graph without a loss.
func (g *Graph) Param(value, grad kernel.Matrix) *Tensor {
	t := &Tensor{Value: value, grad: grad, node: g.leaf("parameter"), weights: true}
	if grad.Present() {
		g.trained = append(g.trained, t.node)
	}
	return t
}

// Input is a matrix that the caller fills before a run, and that has no gradient.
type Input struct {
	Value   kernel.Matrix
	backend kernel.Backend
}

// Input adds an input.
func (g *Graph) Input() *Input { return &Input{backend: g.backend} }

// SetInts fills the input with rows of cols integers.
func (in *Input) SetInts(values []int32, cols int) {
	in.Value.Resize(in.backend, kernel.Int32, len(values)/cols, cols)
	in.backend.WriteInts(in.Value, values)
}

// SetFloats fills the input with rows of cols numbers.
func (in *Input) SetFloats(values []float32, cols int) {
	in.Value.Resize(in.backend, kernel.Float32, len(values)/cols, cols)
	in.backend.WriteFloats(in.Value, values)
}

// result adds an op and returns y, its result. Nil inputs are left out.
func (g *Graph) result(y *Tensor, kind string, forward, backward func(), inputs ...*Tensor) *Tensor {
	inputs = slices.DeleteFunc(inputs, func(t *Tensor) bool { return t == nil })
	var pullBack func()
	if backward != nil {
		pullBack = func() {
			backward()
			g.release(&y.grad)
		}
	}
	if g.scan != nil {
		g.scan.record(forward, pullBack, inputs)
		return y
	}
	var nodes gorgonia.Nodes
	for _, input := range inputs {
		nodes = append(nodes, input.node)
	}
	y.node = g.apply(kind, forward, pullBack, nodes...)
	return y
}

// value is t.Value, or the absent matrix if t is nil.
func value(t *Tensor) kernel.Matrix {
	if t == nil {
		return kernel.Matrix{}
	}
	return t.Value
}

// weightGrad is the gradient of a parameter that may be nil.
func weightGrad(t *Tensor) kernel.Matrix {
	if t == nil {
		return kernel.Matrix{}
	}
	return t.grad
}

// dropout returns a function that describes a new, independent dropout in the current run.
func (g *Graph) dropout(rate float32) func() kernel.Dropout {
	g.streams++
	stream := g.streams
	return func() kernel.Dropout { return kernel.Dropout{Rate: rate, Seed: g.Seed.Value, Stream: stream} }
}
