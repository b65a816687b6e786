package graph

// This file fits our ops into Gorgonia. It sees every value as a 2x2 matrix; the real data and
// shapes are in the Tensors, which only kernels touch. So one compiled graph serves every batch.

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	_ "go4.org/unsafe/assume-no-moving-gc" // pins a version that runs on current Go releases
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// handle is the value that flows along the edges of the graph.
type handle struct{ *tensor.Dense }

// Materialize keeps Gorgonia from unwrapping the handle.
func (h *handle) Materialize() tensor.Tensor { return h }

// engine does Gorgonia's additions of gradients. Backward kernels have already accumulated into
// the tensor's one gradient buffer, so an addition only orders the work.
type engine struct{ tensor.Engine }

func (engine) Add(a, _ tensor.Tensor, _ ...tensor.FuncOpt) (tensor.Tensor, error) { return a, nil }

func (engine) AddScalar(a tensor.Tensor, _ any, _ bool, _ ...tensor.FuncOpt) (tensor.Tensor, error) {
	return a, nil
}

func newHandle() *handle {
	return &handle{tensor.New(tensor.WithShape(2, 2), tensor.WithBacking(make([]float32, 4)),
		tensor.WithEngine(engine{tensor.StdEng{}}))}
}

// op is one fused operation, or its gradient.
type op struct {
	graph    *Graph
	name     string // unique, since Gorgonia merges equal ops
	arity    int
	run      func()
	backward func() // nil if the op has no gradient
}

// apply adds a node that calls run after its inputs have run.
func (g *Graph) apply(kind string, run, backward func(), inputs ...*gorgonia.Node) *gorgonia.Node {
	return gorgonia.Must(gorgonia.ApplyOp(&op{g, g.name(kind), len(inputs), run, backward}, inputs...))
}

// leaf adds a node without inputs.
func (g *Graph) leaf(kind string) *gorgonia.Node {
	return gorgonia.NewMatrix(g.expr, tensor.Float32, gorgonia.WithShape(2, 2),
		gorgonia.WithName(g.name(kind)), gorgonia.WithValue(g.handle))
}

func (g *Graph) name(kind string) string {
	g.serial++
	return fmt.Sprintf("%s %d.%d", kind, g.salt, g.serial)
}

// hashesCollide reports whether Gorgonia's compiler, which tells nodes apart by a 32-bit hash
// alone, would silently merge two of them.
func (g *Graph) hashesCollide() bool {
	var hashes []uint32
	for _, node := range g.expr.AllNodes() {
		hashes = append(hashes, node.Hashcode())
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) < len(hashes)
}

func (o *op) Do(...gorgonia.Value) (gorgonia.Value, error) {
	o.graph.order = append(o.graph.order, o)
	o.graph.failure = o.call()
	return o.graph.handle, o.graph.failure
}

// call may run on a goroutine of Gorgonia's, where a panic would end the process.
func (o *op) call() (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case kernel.Fault:
			err = cause
		default:
			err = fmt.Errorf("%s: %v", o.name, cause)
		}
	}()
	o.run()
	return nil
}

func (o *op) DiffWRT(inputs int) []bool { return slices.Repeat([]bool{o.backward != nil}, inputs) }

// SymDiff adds one node, which yields the gradients of all inputs.
func (o *op) SymDiff(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	node := o.graph.apply("gradient of "+o.name, o.backward, nil, output, grad)
	return slices.Repeat(gorgonia.Nodes{node}, len(inputs)), nil
}

func (o *op) Type() hm.Type {
	matrix := gorgonia.TensorType{Dims: 2, Of: tensor.Float32}
	return hm.NewFnType(slices.Repeat([]hm.Type{matrix}, o.arity+1)...)
}

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return tensor.Shape{2, 2}, nil }
func (o *op) WriteHash(h hash.Hash)                                 { h.Write([]byte(o.name)) }
func (o *op) Arity() int                                            { return o.arity }
func (o *op) ReturnsPtr() bool                                      { return false }
func (o *op) CallsExtern() bool                                     { return false }
func (o *op) OverwritesInput() int                                  { return -1 }
func (o *op) String() string                                        { return o.name }
