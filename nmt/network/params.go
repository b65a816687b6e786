package network

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// Tensor is a named weight matrix's shape and values.
type Tensor = safetensors.Tensor

// param is a weight matrix's place in the one vector that holds them all.
type param struct {
	name               string
	offset, rows, cols int
	initial            initialiser
}

func (p *param) of(all []float32) []float32 { return all[p.offset:][:p.rows*p.cols] }

// layout lists a network's parameters.
type layout struct {
	params []*param
	size   int
}

// Size returns the length of the weight vector.
func (l *layout) Size() int { return l.size }

func (l *layout) add(name string, rows, cols int, initial initialiser) *param {
	const alignment = 16 // a cache line
	p := &param{name, l.size, rows, cols, initial}
	l.params = append(l.params, p)
	l.size += (rows*cols + alignment - 1) / alignment * alignment
	return p
}

// initialiser draws the first value of a weight in the given column.
type initialiser func(r *rand.Rand, col int) float64

func constant(value float64) initialiser {
	return func(*rand.Rand, int) float64 { return value }
}

func normal(deviation float64) initialiser {
	return func(r *rand.Rand, _ int) float64 { return deviation * r.NormFloat64() }
}

// xavier is the uniform initialisation of Glorot and Bengio (2010).
func xavier(in, out int) initialiser {
	limit := math.Sqrt(6 / float64(in+out))
	return func(r *rand.Rand, _ int) float64 { return limit * (2*r.Float64() - 1) }
}

// InitialWeights draws a weight vector.
func (l *layout) InitialWeights(random *rand.Rand) []float32 {
	weights := make([]float32, l.size)
	for _, p := range l.params {
		values := p.of(weights)
		for i := range values {
			values[i] = float32(p.initial(random, i%p.cols))
		}
	}
	return weights
}

// Split names the parts of a weight vector, without copying them.
func (l *layout) Split(weights []float32) map[string]Tensor {
	tensors := map[string]Tensor{}
	for _, p := range l.params {
		tensors[p.name] = Tensor{Shape: []int{p.rows, p.cols}, Data: p.of(weights)}
	}
	return tensors
}

// CheckTensors refuses tensors that are missing, unknown, misshapen or not finite.
func (l *layout) CheckTensors(tensors map[string]Tensor) error {
	for _, p := range l.params {
		t, ok := tensors[p.name]
		switch {
		case !ok:
			return fmt.Errorf("the tensor %s is missing", p.name)
		case !slices.Equal(t.Shape, []int{p.rows, p.cols}) || len(t.Data) != p.rows*p.cols:
			return fmt.Errorf("the tensor %s has the shape %v, not [%d %d]", p.name, t.Shape, p.rows, p.cols)
		case !Finite(t.Data):
			return fmt.Errorf("the tensor %s holds a value that is not finite", p.name)
		}
	}
	for name := range tensors {
		if !slices.ContainsFunc(l.params, func(p *param) bool { return p.name == name }) {
			return fmt.Errorf("the tensor %s is unknown", name)
		}
	}
	return nil
}

// Finite reports whether no value is infinite or NaN.
func Finite(values []float32) bool {
	const exponent = 0x7f800000
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}

// Upload makes a weight vector [1 x Size] of tensors that passed CheckTensors.
func (l *layout) Upload(backend kernel.Backend, tensors map[string]Tensor) kernel.Matrix {
	all := kernel.New(backend, kernel.Float32, 1, l.size)
	for p, m := range l.views(all) {
		backend.WriteFloats(m, tensors[p.name].Data)
	}
	return all
}

func (l *layout) views(all kernel.Matrix) map[*param]kernel.Matrix {
	views := map[*param]kernel.Matrix{}
	for _, p := range l.params {
		views[p] = all.Reshape(p.offset, p.rows, p.cols)
	}
	return views
}
