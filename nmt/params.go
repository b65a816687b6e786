package nmt

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/graph"
	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// param is a weight matrix's place in the one vector that holds them all.
type param struct {
	name               string
	offset, rows, cols int
	initial            func(*rand.Rand) float64
}

func (p *param) of(all []float32) []float32 { return all[p.offset:][:p.rows*p.cols] }

// layout lists a model's parameters.
type layout struct {
	params []*param
	size   int
}

func (l *layout) add(name string, rows, cols int, initial func(*rand.Rand) float64) *param {
	const alignment = 16 // a cache line
	p := &param{name, l.size, rows, cols, initial}
	l.params = append(l.params, p)
	l.size += (rows*cols + alignment - 1) / alignment * alignment
	return p
}

func constant(value float64) func(*rand.Rand) float64 {
	return func(*rand.Rand) float64 { return value }
}

func normal(deviation float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return deviation * r.NormFloat64() }
}

// xavier is the uniform initialisation of Glorot and Bengio (2010).
func xavier(in, out int) func(*rand.Rand) float64 {
	limit := math.Sqrt(6 / float64(in+out))
	return func(r *rand.Rand) float64 { return limit * (2*r.Float64() - 1) }
}

func (l *layout) initialWeights(random *rand.Rand) []float32 {
	weights := make([]float32, l.size)
	for _, p := range l.params {
		values := p.of(weights)
		for i := range values {
			values[i] = float32(p.initial(random))
		}
	}
	return weights
}

// split names the parts of the weight vector.
func (l *layout) split(weights []float32) map[string]safetensors.Tensor {
	tensors := map[string]safetensors.Tensor{}
	for _, p := range l.params {
		tensors[p.name] = safetensors.Tensor{Shape: []int{p.rows, p.cols}, Data: p.of(weights)}
	}
	return tensors
}

// join undoes split, and refuses tensors that are missing, unknown, misshapen or not finite.
func (l *layout) join(tensors map[string]safetensors.Tensor) ([]float32, error) {
	for _, p := range l.params {
		t, ok := tensors[p.name]
		switch {
		case !ok:
			return nil, fmt.Errorf("the tensor %s is missing", p.name)
		case !slices.Equal(t.Shape, []int{p.rows, p.cols}):
			return nil, fmt.Errorf("the tensor %s has the shape %v, not [%d %d]", p.name, t.Shape, p.rows, p.cols)
		case slices.ContainsFunc(t.Data, func(v float32) bool { return !finite(float64(v)) }):
			return nil, fmt.Errorf("the tensor %s holds a value that is not finite", p.name)
		}
	}
	for name := range tensors {
		if !slices.ContainsFunc(l.params, func(p *param) bool { return p.name == name }) {
			return nil, fmt.Errorf("the tensor %s is unknown", name)
		}
	}
	weights := make([]float32, l.size)
	for _, p := range l.params {
		copy(p.of(weights), tensors[p.name].Data)
	}
	return weights, nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// weights are a model's parameters on a back end.
type weights map[*param]kernel.Matrix

// views cuts all [1 x size] into the parameters.
func (l *layout) views(all kernel.Matrix) weights {
	w := weights{}
	for _, p := range l.params {
		w[p] = all.Reshape(p.offset, p.rows, p.cols)
	}
	return w
}

// constants is views for weights that will not change.
func (l *layout) constants(backend kernel.Backend, all kernel.Matrix) weights {
	w := l.views(all)
	for p, m := range w {
		w[p] = backend.Constant(m)
	}
	return w
}

func upload(backend kernel.Backend, values []float32, cols int) kernel.Matrix {
	m := kernel.New(backend, kernel.Float32, len(values)/cols, cols)
	backend.WriteFloats(m, values)
	return m
}

func download(backend kernel.Backend, m kernel.Matrix) []float32 {
	values := make([]float32, m.Rows*m.Cols)
	backend.ReadFloats(values, m)
	return values
}

// network is a graph under construction, with the weights that it uses.
type network struct {
	*graph.Graph
	values, grads weights // grads is nil outside training
	encodings     kernel.Matrix
	dropout       float32
	tensors       map[*param]*graph.Tensor
}

// build compiles the graph that define describes with n's weights.
func (n network) build(backend kernel.Backend, define func(*network) (loss *graph.Tensor)) (*graph.Graph, error) {
	return graph.Build(backend, func(g *graph.Graph) *graph.Tensor {
		n.Graph, n.tensors = g, map[*param]*graph.Tensor{}
		return define(&n)
	})
}

// param returns p's one node in the graph.
func (n *network) param(p *param) *graph.Tensor {
	if n.tensors[p] == nil {
		n.tensors[p] = n.Param(n.values[p], n.grads[p])
	}
	return n.tensors[p]
}
